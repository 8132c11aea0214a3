"""Rows of tables and nested objects in one shape: a flat mapping from column to text."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from kbel_jax.errors import KbelError
from kbel_jax.readers.tables import Table
from kbel_jax.readers.values import as_text

# No value is blank or padded. A tuple was a list in the source, and so is never split again.
Cells = dict[str, str | tuple[str, ...]]


def values_of(cell: str | tuple[str, ...]) -> tuple[str, ...]:
    return (cell,) if isinstance(cell, str) else cell


def table_cells(table: Table, skipped: Counter[str]) -> Iterator[tuple[str, Cells]]:
    columns, header = table.columns, table.header
    has_repeated_columns = len(set(columns)) < len(columns)
    previous = None  # One row is held back, because only the last can be a total.
    for number, row in table:
        cells: Cells = {}
        if has_repeated_columns:
            _add_all(cells, "", zip(columns, row, strict=True))
        else:
            cells = {column: text for column, cell in zip(columns, row, strict=True) if (text := cell.strip())}
        if not cells:
            continue
        if len(cells) == 1 and (row[0] == "```" or (table.has_comment_header and row[0].startswith("#"))):
            skipped["comment lines"] += 1
        elif row == header and len(header) > 1:
            skipped["repeats of the header"] += 1
        else:
            if previous:
                yield previous
            previous = table.place(number), cells
    if previous and _is_total(previous[1], len(columns)):
        skipped["rows of totals"] += 1
    elif previous:
        yield previous


def _is_total(cells: Cells, width: int) -> bool:
    """A company called Total has other text beside its name, or at least no gaps."""
    label, *others = (str(cell) for cell in cells.values())
    is_label = re.fullmatch(r"(grand )?(totals?|sum):?", label, re.IGNORECASE)
    return bool(is_label) and 0 < len(others) < width - 1 and all(re.fullmatch(r"[\W\d]+|=SU.+", n) for n in others)


def object_cells(record: Any, place: str) -> Cells:
    """Flattens `{"address": {"city": "Ely"}}` to `{"address.city": "Ely"}`. Keys under "attributes" get no prefix."""
    if not isinstance(record, Mapping):
        raise KbelError(
            f"{place}: found {type(record).__name__} where an entity should be. Write each entity as an object, such "
            'as {"id": "7", "name": "Acme"}.'
        )
    cells: Cells = {}
    nested = record.get("attributes")
    try:
        if isinstance(nested, Mapping):
            _add_all(cells, "", (item for item in record.items() if item[0] != "attributes"))
            # An attribute called "id" must not run together with the entity's own.
            _add_all(cells, "", ((f"attributes.{k}" if k == "id" and k in cells else k, v) for k, v in nested.items()))
        else:
            _add_all(cells, "", record.items())
    except RecursionError:
        raise KbelError(f"{place}: this is nested too deeply, or contains itself. Flatten it.") from None
    return cells


def _add_all(cells: Cells, prefix: str, items: Iterable[tuple[Any, Any]]) -> None:
    for key, value in items:
        _add(cells, prefix + str(key).strip(), value, in_list=False)


def _add(cells: Cells, column: str, value: Any, *, in_list: bool) -> None:
    if not isinstance(value, str):
        if isinstance(value, Mapping):
            _add_all(cells, f"{column}.", value.items())
            return
        if isinstance(value, list | tuple | set | frozenset) or getattr(value, "shape", None):
            items = sorted(value, key=str) if isinstance(value, set | frozenset) else value
            texts = []
            for item in items:
                if isinstance(item, str):
                    texts.append(item.strip())
                else:
                    _extend(cells, column, texts)
                    texts = []
                    _add(cells, column, item, in_list=True)
            _extend(cells, column, texts)
            return
        value = as_text(value)
    if in_list or column in cells:
        _extend(cells, column, [value.strip()])
    elif text := value.strip():
        cells[column] = text


def _extend(cells: Cells, column: str, texts: list[str]) -> None:
    if values := tuple(filter(None, texts)):
        cells[column] = values_of(cells.get(column, ())) + values
