"""Links as a table for a person at a terminal."""

import itertools
import re
from collections.abc import Iterable, Iterator

from rich.cells import cell_len, set_cell_size

from kbel_jax.linking.output import Streamed, linked_name

# Escape sequences can repaint a terminal, and direction marks can reorder a line.
_UNPRINTABLE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_HEADER = ("span", "mention", "id", "name", "confidence")
_SHRINKABLE = (0, 2, 4)  # A cut id would be a wrong one.
_MEASURED = 200  # Rows that set the widths, so that the rest can stream.


def printable(text: str) -> str:
    """Writes out control characters, except line feeds."""
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def _rows(linked: Iterable[Streamed]) -> Iterator[list[str]]:
    for number, (document, links) in enumerate(linked, 1):
        for link in links:
            label, answer = number if document.id is None else document.id, link.entity or "NIL"
            cells = (label, f"{link.start}-{link.end}", link.text, answer, linked_name(link), f"{link.confidence:.2f}")
            yield [printable(" ".join(str(cell).split())) for cell in cells]


def table_lines(linked: Iterable[Streamed], width: int, unit: str) -> Iterator[str]:
    header, rows = (unit, *_HEADER), _rows(linked)
    first = list(itertools.islice(rows, _MEASURED))
    if not first:
        return
    widths = [max(map(cell_len, column)) for column in zip(header, *first, strict=True)]
    while sum(widths) + 2 * len(widths) > width + 2 and widths[widest := max(_SHRINKABLE, key=widths.__getitem__)] > 12:
        widths[widest] -= 1

    def fitted(column: int, cell: str) -> str:
        room = widths[column] - cell_len(cell)
        return (
            set_cell_size(cell, widths[column] - 1) + "…" if room < 0 and column in _SHRINKABLE else cell + " " * room
        )

    for row in itertools.chain([header, ["-" * size for size in widths]], first, rows):
        yield "  ".join(itertools.starmap(fitted, enumerate(row))).rstrip()
