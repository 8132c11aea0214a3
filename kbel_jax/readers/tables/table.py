"""A table, whichever kind of file holds it."""

import dataclasses
import itertools
from collections.abc import Callable, Iterator
from typing import NamedTuple

from kbel_jax.errors import KbelError
from kbel_jax.readers.stream import unknown_choice
from kbel_jax.readers.tables import header as headers

SAMPLE_ROWS = 500


@dataclasses.dataclass(frozen=True, kw_only=True)
class TableOptions:
    """None means "infer it"."""

    sheet: str | None = None  # A name, or a position from 1.
    header_row: int | None = None  # From 1, as an editor or spreadsheet shows it. 0: there is no header.
    delimiter: str | None = None
    encoding: str | None = None


class Row(NamedTuple):
    number: int  # The line on which it starts, or its row in the sheet, from 1.
    cells: list[str]  # As typed: nothing is stripped.

    @property
    def is_blank(self) -> bool:
        return not "".join(self.cells).strip()


class Table:
    """`preamble`, `header` and the iterated rows together are every row of the file, in order.

    Rows are streamed, may be read more than once, include blank ones, and have exactly one cell for each column.
    """

    def __init__(
        self,
        name: str,
        read: Callable[[], Iterator[Row]],
        header_row: int | None,
        *,
        delimiter: str | None = None,
        encoding: str | None = None,
        sheet: str | None = None,
    ) -> None:
        self.name = name if sheet is None else f'{name}, sheet "{sheet}"'
        self.delimiter, self.encoding, self.sheet = delimiter, encoding, sheet  # None where they do not apply.
        self.notes: list[str] = []
        self._read = read
        self._unit = "line" if sheet is None else "row"
        rows = itertools.dropwhile(lambda row: row.number < (header_row or 0) or row.is_blank, read())
        sample = list(itertools.islice(rows, SAMPLE_ROWS))
        if header_row and not (sample and sample[0].number == header_row):
            raise KbelError(f"{self.place(header_row)}: there is no header here. Correct --header-row.")
        if not sample:
            raise KbelError(f"{self.name}: the table is empty. It needs a header and at least one row.")
        start, has_header = (0, header_row > 0) if header_row is not None else headers.find([r.cells for r in sample])
        self._first_row = sample[start].number + has_header
        self.header_row = sample[start].number if has_header else 0
        self.preamble = list(itertools.takewhile(lambda row: row.number < sample[start].number, read()))
        # A sheet cannot have a stray delimiter, so whatever lies beyond its header is a column without a name.
        widest = len(sample[start].cells) if has_header and sheet is None else max(len(r.cells) for r in read())
        self.header = _fitted(sample[start].cells if has_header else [], widest)  # As typed.
        self.columns = headers.column_names(self.header)  # Stripped, and never blank.
        self.has_comment_header = has_header and headers.is_comment(self.header)
        if header_row is None and not has_header:
            self.notes.append("Header: none, as the first row looks like data (--header-row).")
        elif header_row is None and (start or widest == 1):
            self.notes.append(f'Header: {self._unit} {self.header_row}, from "{self.columns[0]}" (--header-row).')

    def place(self, number: int) -> str:
        return f"{self.name}, {self._unit} {number}"

    def position(self, column: str, flag: str) -> int:
        """The position of the column that the user named with `flag`."""
        return self.columns.index(match_column(column, self.columns, self.name, flag))

    def __iter__(self) -> Iterator[Row]:
        width = len(self.header)
        for row in self._read():
            if row.number < self._first_row:
                continue
            if len(row.cells) != width:
                if headers.extent(row.cells) > width:
                    raise KbelError(
                        f"{self.place(row.number)}: this row has {headers.extent(row.cells)} cells, but the header on "
                        f"{self._unit} {self.header_row} has {width}. Put quotes around cells that hold "
                        f"{self.delimiter!r}, or set --delimiter or --header-row."
                    )
                row = Row(row.number, _fitted(row.cells, width))
            yield row


def match_column(wanted: str, columns: list[str], name: str, flag: str) -> str:
    """Finds a column by its exact name, or else whatever its case."""
    if wanted in columns:
        return wanted
    for column in columns:
        if column.casefold() == wanted.strip().casefold():
            return column
    raise unknown_choice(name, "column", wanted, columns[:50], flag)


def _fitted(cells: list[str], width: int) -> list[str]:
    return cells[:width] + [""] * (width - len(cells))
