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
    lines = functools.partial(source.lines, encoding, newline="")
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
    reader = csv.reader(lines, strict=True, **dialect)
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
        reader = csv.reader(sample, delimiter=delimiter, skipinitialspace=not keep_spaces)
        rows.extend(row for row in reader if headers.extent(row))
    return rows


def _is_spaced(sample: list[str], delimiter: str) -> bool:
    rows = _split(sample, delimiter, keep_spaces=True)
    return bool(rows) and all(row[1].startswith(" ") for row in rows if len(row) > 1 and row[1])


def _infer_delimiter(sample: list[str]) -> str:
    """The delimiter under which most rows fit the header. A table of one column gets one that splits nothing."""
    fits = {delimiter: _fit(sample, delimiter) for delimiter in _DELIMITERS}
    return max(_DELIMITERS, key=fits.__getitem__)


def _fit(sample: list[str], delimiter: str) -> tuple[float, int]:
    rows = _split(sample, delimiter)
    if not rows:
        return 0, 0
    start, _ = headers.find(rows)
    width = len(rows[start])
    if width == 1:
        return 0, -sum(len(row) > 1 for row in rows)
    # "city" above "Paris, France" is a header above data, not a title above a header.
    if start == 1 and len(rows[0]) == 1 and _is_spaced(sample, delimiter) and len(rows[0][0].split()) <= 2:
        return 0, -len(rows)
    body = [row for row in rows[start:] if not headers.is_comment(row)] or rows[start:]
    # Some programs leave out the empty cells at the end of a row, but none adds filled ones.
    agreement = sum(1 if len(row) == width else 0.5 * (headers.extent(row) <= width) for row in body) / len(body)
    # A delimiter that also lies inside the cells fits the data rows, but only by passing over the true header.
    passed_over = sum(not headers.is_comment(row) for row in rows[:start])
    return agreement / (1 + passed_over), width
