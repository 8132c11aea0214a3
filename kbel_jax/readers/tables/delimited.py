"""CSV, TSV and their relatives."""

import contextlib
import csv
import functools
import itertools
from collections.abc import Iterable, Iterator
from typing import Any

from kbel_jax.errors import KbelError
from kbel_jax.readers.sources import MAX_CHARACTERS, Source
from kbel_jax.readers.tables import header as headers
from kbel_jax.readers.tables.table import SAMPLE_ROWS, Row, Table, TableOptions

_DELIMITERS = ("\t", ",", ";", "|")  # The earlier one wins a tie.


def read_delimited(source: Source, options: TableOptions) -> Table:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CHARACTERS))
    encoding = options.encoding or source.guess_encoding()
    lines = functools.partial(source.lines, encoding, any_ending=True)
    first = max((options.header_row or 1) - 1, 0)
    sample = list(itertools.islice(lines(), first, first + SAMPLE_ROWS))
    delimiter = {"\\t": "\t", "tab": "\t"}.get(options.delimiter or "", options.delimiter) or _infer_delimiter(sample)
    if len(delimiter) != 1 or delimiter in '"\r\n':
        raise KbelError(f"{source.name}: {delimiter!r} cannot separate cells. Give --delimiter one character.")
    # People who type a space after each comma type it before a quoted cell too.
    dialect: dict[str, Any] = {"delimiter": delimiter, "skipinitialspace": _is_spaced(sample, delimiter)}
    if delimiter in "\t|" and not _quotes_are_sound(lines(), dialect):
        dialect["quoting"] = csv.QUOTE_NONE  # Databases export these with no quoting, so a quote is just text.
    table = Table(
        source.name,
        lambda: _rows(lines(), dialect, source.name),
        options.header_row,
        delimiter=delimiter,
        encoding=encoding,
    )
    if not options.delimiter and len(table.header) > 1 and delimiter not in ",\t":
        table.notes.append(f'Delimiter: "{delimiter}" (--delimiter).')
    if not options.encoding and encoding == "cp1252":
        table.notes.append("Encoding: Windows-1252 (--encoding).")
    return table


def _rows(lines: Iterable[str], dialect: dict[str, Any], name: str) -> Iterator[Row]:
    # Fixed-width exports pad cells with NULs.
    reader = csv.reader((line.replace("\0", "") for line in lines), strict=True, **dialect)
    number = 1
    try:
        for cells in reader:
            yield Row(number, cells)
            number = reader.line_num + 1
    except csv.Error as error:
        raise KbelError(
            f"{name}, line {number}: a quote is never closed or stands inside a cell, or a cell is too long ({error}). "
            'Put quotes around the whole cell, and write a quote inside it as "".'
        ) from None


def _quotes_are_sound(lines: Iterable[str], dialect: dict[str, Any]) -> bool:
    try:
        for _ in csv.reader(lines, strict=True, **dialect):
            pass
    except csv.Error:
        return False
    return True


def _split(sample: list[str], delimiter: str, *, keep_spaces: bool = False) -> list[list[str]]:
    rows: list[list[str]] = []
    with contextlib.suppress(csv.Error):  # Reading the file itself reports it, with the line.
        rows.extend(csv.reader(sample, delimiter=delimiter, skipinitialspace=not keep_spaces))
    return rows


def _is_spaced(sample: list[str], delimiter: str) -> bool:
    rows = _split(sample, delimiter, keep_spaces=True)
    return all(row[1].startswith(" ") for row in rows if len(row) > 1 and row[1])


def _infer_delimiter(sample: list[str]) -> str:
    """The delimiter under which most rows fit the header. A table of one column gets one that splits nothing."""
    fits = {delimiter: _fit(sample, delimiter) for delimiter in _DELIMITERS}
    return max(_DELIMITERS, key=fits.__getitem__)


def _fit(sample: list[str], delimiter: str) -> tuple[float, int]:
    rows = _split(sample, delimiter)
    if not any(map(headers.extent, rows)):
        return 1, 0  # Nothing but delimiters, which is an empty table.
    start, _ = headers.find(rows)
    width = len(rows[start])
    above, body = (
        [row for row in part if headers.extent(row) and not headers.is_comment(row)]
        for part in (rows[:start], rows[start:])
    )
    # "city" above "Paris, France" is a header above data, not a title above a header.
    under_a_header = start == 1 and [len(row) for row in above] == [1] and len(above[0][0].split()) <= 2
    if width == 1 or not body or (under_a_header and _is_spaced(sample, delimiter)):
        return 0, -sum(len(row) > 1 for row in rows)
    # Some programs leave out the empty cells at the end of a row, but none adds filled ones.
    agreement = sum(1 if len(row) == width else 0.5 * (headers.extent(row) <= width) for row in body) / len(body)
    # A delimiter that lies inside the cells may fit the data rows too, but only by passing over the true header.
    return agreement * (0.8 if above else 1), width
