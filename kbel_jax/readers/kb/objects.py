"""KBs whose entities are objects: JSON, JSON Lines, and Python's dicts, Entity records and DataFrames."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from kbel_jax.errors import KbelError
from kbel_jax.readers.json_values import LINE_SUFFIXES, check_characters, json_values
from kbel_jax.readers.kb.base import KbOptions, KnowledgeBase
from kbel_jax.readers.kb.cells import object_cells, values_of
from kbel_jax.readers.kb.rows import RowKb
from kbel_jax.readers.sources import Source
from kbel_jax.records import Entity

ReadObjects = Callable[[], Iterator[tuple[str, Any]]]  # (place, object) pairs.


class NestedKb(KnowledgeBase):
    """`{"id", "attributes"}` objects say what their id and their lists are, so they are read in one pass."""

    def __init__(self, name: str, read: ReadObjects) -> None:
        super().__init__(name)
        self._read = read

    def placed_entities(self) -> Iterator[tuple[str, Entity]]:
        for place, record in self._read():
            yield place, _plain_entity(record) or _any_entity(record, place)


def _plain_entity(record: Any) -> Entity | None:
    """The fast path, for a record that has only strings and lists of strings, none of them blank."""
    try:
        entity_id = record["id"].strip()
        attributes = {}
        for name, value in record["attributes"].items():
            if type(value) is str:
                values: tuple[str, ...] = (value.strip(),)
            elif type(value) is list and value:
                values = tuple(map(str.strip, value))
            else:
                return None
            if "" in values:
                return None
            attributes[name] = values
    except (TypeError, KeyError, AttributeError, IndexError):
        return None
    return Entity(entity_id, attributes) if entity_id and attributes and len(record) == 2 else None


def _any_entity(record: Any, place: str) -> Entity:
    is_entity = isinstance(record, Entity)
    cells = object_cells(_as_object(record), place)
    entity_id = cells.pop("id", None)
    if not isinstance(entity_id, str):
        raise KbelError(f'{place}: "id" is missing, empty or a list. Give each entity one id.')
    attributes = {"id" if name == "attributes.id" else name: values_of(cell) for name, cell in cells.items()}
    return Entity(entity_id, attributes or {"id": (entity_id,)}, record.former_ids if is_entity else ())


def _as_object(record: Any) -> Any:
    return {"id": record.id, "attributes": record.attributes} if isinstance(record, Entity) else record


def _is_nested(record: Any) -> bool:
    record = _as_object(record)
    return isinstance(record, Mapping) and "id" in record and isinstance(record.get("attributes"), Mapping)


def read_objects(name: str, read: ReadObjects, options: KbOptions, header: Iterable[str] = ()) -> KnowledgeBase:
    _, first = next(read(), ("", None))
    if _is_nested(first) and options.id_column in (None, "id") and not (options.list_columns or options.list_separator):
        return NestedKb(name, read)
    return RowKb(
        name, lambda _: ((place, object_cells(_as_object(item), place)) for place, item in read()), options, [*header]
    )


def read_json(source: Source, options: KbOptions) -> KnowledgeBase:
    opening = list(itertools.islice(json_values(source, numbers_as_typed=True), 2))
    if len(opening) == 1 and source.suffix not in LINE_SUFFIXES and (inner := _unwrap(opening[0][1], source.name)):
        items, note = inner
        kb = read_objects(source.name, lambda: iter(items), options)
        kb.notes.insert(0, note)
        return kb
    return read_objects(source.name, lambda: json_values(source, numbers_as_typed=True), options)


def _unwrap(whole: Any, name: str) -> tuple[list[tuple[str, Any]], str] | None:
    """The entities of a file that is one object: `{"items": [{...}, ...]}`, or `{"Q1": {...}, ...}`."""
    if not isinstance(whole, dict) or not whole or _is_nested(whole):
        return None
    lists = {key: value for key, value in whole.items() if isinstance(value, list) and value}
    lists = {key: value for key, value in lists.items() if all(isinstance(item, dict) for item in value)}
    if lists:
        key = max(lists, key=lambda key: len(lists[key]))
        items = [(f'{name}, item {number} of "{key}"', item) for number, item in enumerate(lists[key], 1)]
        return items, f'Entities: the list under "{key}".'
    if all(isinstance(value, dict) for value in whole.values()):
        if len(whole) == 1 and (inner := _unwrap(next(iter(whole.values())), name)):
            return inner
        items = [(f'{name}, key "{key}"', {"id": key} | value) for key, value in whole.items()]
        return items, "Entities: one for each key of the object."
    return None


def read_in_memory(source: Any, options: KbOptions) -> KnowledgeBase:
    name = "the KB"
    if hasattr(source, "itertuples"):  # pandas. An index with a name is a column that was set aside.
        labelled = any(source.index.names) or source.index.inferred_type == "string"
        frame = source.reset_index(allow_duplicates=True) if labelled else source
        # Unlike `itertuples`, the arrays keep a float32 as it is, so that 0.1 still reads "0.1".
        rows = zip(*(column.array for _, column in frame.items()), strict=True)
        records = [_zipped(frame.columns, row) for row in rows]
    elif hasattr(source, "to_dicts"):  # Polars.
        records = source.to_dicts()
    elif hasattr(source, "to_pylist"):  # Arrow.
        records = source.to_pylist()
    elif isinstance(source, Iterable) and not isinstance(source, Mapping | bytes):
        records = list(source)
    else:
        raise KbelError(f"{name}: cannot read a {type(source).__name__}. Pass a path, a list of dicts or a DataFrame.")

    def read() -> Iterator[tuple[str, Any]]:
        return ((f"{name}, row {number}", record) for number, record in enumerate(records, 1))

    for place, record in read():
        check_characters(object_cells(_as_object(record), place), place)
    return read_objects(name, read, options)


def _zipped(columns: Iterable[Any], row: Iterable[Any]) -> dict[Any, Any]:
    record: dict[Any, Any] = {}
    for column, value in zip(columns, row, strict=True):
        record[column] = [record[column], value] if column in record else value
    return record
