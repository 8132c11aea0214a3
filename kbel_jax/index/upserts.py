"""Reading new entities as the index's KB was read, because a few rows are too few to infer from."""

import dataclasses
import itertools
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from kbel_jax.errors import KbelError
from kbel_jax.index.index import Index
from kbel_jax.readers.kb import KbOptions, KnowledgeBase, read_kb
from kbel_jax.readers.kb.rows import RowKb
from kbel_jax.records import Entity


def last_row_number(index: Index, more_ids: Iterable[str] = ()) -> int | None:
    """The highest id ever given in a KB whose ids are row numbers, so that a deleted one is not given again."""
    source = index.manifest["source"]
    if "rows" not in source or source["rows"]["id_column"] is not None:
        return None
    numbers = (int(key) for key in more_ids if key.isdecimal() and len(key) < 19)
    return max([source.get("last_row_number", len(index.entities)), *numbers])


def read_upserts(source: Any, index: Index, options: KbOptions) -> list[Entity]:
    if isinstance(source, Mapping | Entity):
        source = [source]
    elif isinstance(source, Iterable) and not isinstance(source, str | os.PathLike) and iter(source) is source:
        source = list(source)  # It is read twice.
    if isinstance(source, list | tuple) and not source:
        return []
    kb = read_kb(source, options)
    entities = _from_rows(source, kb, index, options) if isinstance(kb, RowKb) else list(kb)
    filled = {attribute for entity in entities for attribute in entity.attributes}
    if index.naming.columns and all(map(filled.isdisjoint, _shown_columns(index))):
        raise KbelError(
            f'{kb.name}: no row has a name in "{index.naming.labels[0]}". An upsert replaces the whole entity, so '
            "give it all of the KB's columns."
        )
    return entities


def _shown_columns(index: Index) -> Iterator[tuple[str, ...]]:
    """The main column of names, and then each that some row is shown by, as in a KB of several kinds of row."""
    columns = index.naming.columns
    yield columns[0]
    for entity in index.entities:
        yield next((column for column in columns if not entity.attributes.keys().isdisjoint(column)), ())


def _from_rows(source: Any, kb: RowKb, index: Index, options: KbOptions) -> list[Entity]:
    rows = index.manifest["source"].get("rows")
    numbered = (last := last_row_number(index)) is not None
    their_id = (rows or {}).get("id_column")
    id_column = options.id_column or _id_column(kb, their_id, index, numbered)
    if id_column == "none" and not numbered:
        raise KbelError(f'{kb.name}: there is no column "{their_id or "id"}". Add it, or name it with --id-column.')
    kb = _as_rows(read_kb(source, dataclasses.replace(options, id_column=id_column)))
    known = {attribute.casefold(): attribute for attribute in index.schema}
    spelled = {name: name if name in index.schema else known.get(name.casefold(), name) for name in kb.columns}
    if rows and options.list_columns is None and options.list_separator is None:
        kb.separators = _separators(kb, spelled, rows["separators"], index)
    entities = []
    for entity in kb:
        attributes = {spelled[name]: values for name, values in entity.attributes.items() if name != kb.id_column}
        if (their_id or kb.id_column) in index.schema and kb.id_column:  # The KB's ids are also names.
            attributes[their_id or kb.id_column] = (entity.id,)
        entities.append(Entity(entity.id, attributes or entity.attributes))
    return entities if last is None or kb.id_column else _numbered(entities, index, last)


def _as_rows(kb: KnowledgeBase) -> RowKb:
    assert isinstance(kb, RowKb)
    return kb


def _id_column(kb: RowKb, their_id: str | None, index: Index, numbered: bool) -> str:
    wanted = (their_id or "id").casefold()
    for column in kb.columns:
        if column.casefold() == wanted and not (numbered and column in index.schema):
            return column
    return "none"


def _separators(kb: RowKb, spelled: Mapping[str, str], theirs: Mapping[str, str], index: Index) -> dict[str, str]:
    """The KB's own, and what was inferred for a new column or for "a|b" where the KB never had a bar."""
    separators = {name: theirs[spelling] for name, spelling in spelled.items() if spelling in theirs}
    shown = {part for column in index.naming.columns[:1] for part in column}
    chosen = index.manifest["source"]["options"]["list_columns"] is not None
    for name, separator in kb.separators.items():
        attribute = spelled[name]
        values = (value for entity in index.entities for value in entity.attributes.get(attribute, ()))
        is_first_list = separator == "|" and attribute not in shown and not any("|" in value for value in values)
        if name not in separators and (attribute not in index.schema or (is_first_list and not chosen)):
            separators[name] = separator
    return separators


def _numbered(entities: list[Entity], index: Index, last: int) -> list[Entity]:
    """Rows without ids are new, unless the index has the very same row: an upsert can then be run twice."""

    def content(entity: Entity) -> frozenset[tuple[str, tuple[str, ...]]]:
        return frozenset(entity.attributes.items())

    wanted = set(map(content, entities))
    present = {content(entity): entity.id for entity in index.entities if content(entity) in wanted}
    numbers = map(str, itertools.count(last + 1))
    return [Entity(present.get(content(entity)) or next(numbers), entity.attributes) for entity in entities]
