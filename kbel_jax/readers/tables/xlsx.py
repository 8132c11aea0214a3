"""Excel workbooks, with each cell as the text that the spreadsheet shows, short of rounding it."""

import datetime
import io
import re
import warnings
from collections.abc import Iterator
from typing import Any

from kbel_jax.errors import KbelError
from kbel_jax.readers.sources import Source
from kbel_jax.readers.stream import unknown_choice
from kbel_jax.readers.tables import header as headers
from kbel_jax.readers.tables.table import Row, Table, TableOptions
from kbel_jax.readers.values import as_text

SUFFIXES = (".xlsx", ".xlsm")
_DIGIT_MASK = re.compile(r"0[0 ()-]*0")  # Postal codes, part numbers and the like: 00000, 000-0000.


def read_xlsx(source: Source, options: TableOptions) -> Table:
    try:
        with warnings.catch_warnings(action="ignore"):  # They are about styles and extensions, which hold no cells.
            sheets = _read_sheets(source, options.sheet)
    except KbelError:
        raise
    except Exception as error:  # A damaged workbook fails in the zip, XML or openpyxl layer, each in many ways.
        raise KbelError(
            f"{source.name}: this is not a readable XLSX workbook ({error}). Save it again as XLSX or CSV."
        ) from None
    # A cover page or a legend is smaller than the data that it describes.
    sheet = max(sheets, key=lambda title: sum(bool(cell) for row in sheets[title] for cell in row.cells))
    rows = sheets[sheet]
    table = Table(source.name, lambda: iter(rows), options.header_row, sheet=sheet)
    others = ", ".join(f'"{title}"' for title in sheets if title != sheet and sheets[title])
    if others:
        table.notes.insert(0, f'Sheet: "{sheet}", the largest; not read: {others} (--sheet).')
    return table


def _read_sheets(source: Source, wanted: str | None) -> dict[str, list[Row]]:
    import openpyxl

    data = source.read()
    typed, computed = (
        openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=data_only) for data_only in (False, True)
    )
    titles = [sheet.title for sheet in typed.worksheets]
    if wanted is None:
        titles = [title for title in titles if typed[title].sheet_state == "visible"] or titles
    else:
        by_position = {str(position): title for position, title in enumerate(titles, 1)}
        title = (by_position | {title.casefold(): title for title in titles}).get(str(wanted).casefold())
        if title is None:
            raise unknown_choice(source.name, "sheet", wanted, titles, "--sheet")
        titles = [title]
    return {title: _sheet_rows(typed[title], computed[title]) for title in titles}


def _cells(sheet: Any) -> Iterator[tuple[int, Any]]:
    sheet.reset_dimensions()  # Some programs record a size that leaves rows out.
    return enumerate(sheet.iter_rows(), 1)


def _sheet_rows(typed: Any, computed: Any) -> list[Row]:
    results = _cells(computed)  # A second parse of the sheet, which goes only as far as the last formula.
    rows = []
    for number, cells in _cells(typed):
        if any(cell.data_type == "f" for cell in cells):
            saved = next(row for row_number, row in results if row_number == number)
            # A script writes formulas without results. The formula is then all that there is.
            cells = [
                formula if result.value is None and result.data_type == "n" else result
                for formula, result in zip(cells, saved, strict=True)
            ]
        texts = [_shown(cell) for cell in cells]
        rows.append(Row(number, texts[: headers.extent(texts)]))
    while rows and rows[-1].is_blank:
        rows.pop()
    return rows


def _shown(cell: Any) -> str:
    value = getattr(cell.value, "text", cell.value)  # An array formula is an object.
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, str):
        return re.sub(r"_x(00[01][0-9A-F])_", lambda escape: chr(int(escape[1], 16)), value)
    if isinstance(value, datetime.time):
        return value.isoformat("seconds" if value.second else "minutes")
    if not isinstance(value, int | float):
        return as_text(value)
    mask = re.sub(r'[\\"]', "", (cell.number_format or "").partition(";")[0])
    if mask.endswith("%"):
        return f"{value * 100:.15g}%"
    if _DIGIT_MASK.fullmatch(mask) and value >= 0 and value == int(value):
        digits = str(int(value)).zfill(mask.count("0"))
        surplus = len(digits) - mask.count("0")
        return digits[:surplus] + mask.replace("0", "{}").format(*digits[surplus:])
    if decimals := re.search(r"0\.(0+)(?![0Ee])", mask):
        fixed = f"{value:.{len(decimals[1])}f}"
        if float(fixed) == value:
            return fixed
    return as_text(value) if value == int(value) else f"{value:.15g}"  # Excel keeps 15 digits.
