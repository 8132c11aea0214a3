"""Links as the rows of a table."""

import itertools
from collections.abc import Iterable, Iterator

from kbel_jax.linking.output import Streamed, linked_name
from kbel_jax.readers.corpus.table import ADDED_COLUMNS
from kbel_jax.readers.tables import Table
from kbel_jax.records import Link

Cell = str | int | float
Cells = list[Cell]


def _answer(link: Link) -> Cells:
    return [link.entity or "", linked_name(link), round(link.confidence, 4)]


def mention_rows(linked: Iterable[Streamed]) -> Iterator[Cells]:
    """A header, then a row for each mention."""
    yield ["document", "start", "end", "text", *ADDED_COLUMNS]
    for number, (document, links) in enumerate(linked, 1):
        for link in links:
            yield [str(number if document.id is None else document.id), link.start, link.end, link.text, *_answer(link)]


def added_cells(table: Table, linked: Iterable[Streamed]) -> Iterator[tuple[int, Cells]]:
    """What goes to the right of the header and of each row, by row number. Earlier answers keep their columns."""
    if table.header_row:
        suffixes = itertools.chain([""], (f"_{count}" for count in itertools.count(2)))
        suffix = next(s for s in suffixes if all(name + s not in table.columns for name in ADDED_COLUMNS))
        yield table.header_row, [name + suffix for name in ADDED_COLUMNS]
    for document, links in linked:
        link = next(iter(links), None)  # A row has one mention, or none.
        yield document.id, _answer(link) if link else [""] * len(ADDED_COLUMNS)


def extended_rows(table: Table, linked: Iterable[Streamed]) -> Iterator[Cells]:
    """Every row of the table as it was typed, with the answers to its right."""
    for row in table.preamble:
        yield [*row.cells]
    typed = itertools.chain([table.header] if table.header_row else [], (row.cells for row in table))
    for cells, (_, added) in zip(typed, added_cells(table, linked), strict=True):
        yield [*cells, *added]
