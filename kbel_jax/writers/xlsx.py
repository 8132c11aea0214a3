"""Rows as an Excel workbook, in which text is always text."""

import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Iterable
from copy import copy
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

import openpyxl
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell
from openpyxl.utils.datetime import to_excel
from openpyxl.worksheet.cell_range import CellRange
from openpyxl.worksheet.table import TableColumn

from kbel_jax.errors import KbelError
from kbel_jax.writers.rows import Cell, Cells

_MOST_ROWS, _MOST_COLUMNS, _LONGEST_CELL = 1_048_576, 16_384, 32_767
_FORMULA_CELL = re.compile(r'<c r="(\w+)"([^>]*)>(<f[^>]*/>|<f[^>]*>[^<]*</f>)<v ?(?:/>|></v>)')


def _put(cell: Any, value: Cell, row: int) -> Any:
    if not isinstance(value, str):
        cell.value = value
    elif value:
        text = ILLEGAL_CHARACTERS_RE.sub(lambda control: f"_x{ord(control[0]):04X}_", value)
        if len(text) > _LONGEST_CELL:  # openpyxl would cut it without a word.
            raise KbelError(
                f"--out, row {row}: Excel holds {_LONGEST_CELL:,} characters in a cell. Write .csv instead."
            )
        cell.value = text
        cell.data_type = "s"  # openpyxl takes "=1+1" for a formula and "#N/A" for an error.
        cell.quotePrefix = value[0] in "=+-@"  # So that it stays text when someone edits it.
    return cell


def write_workbook(rows: Iterable[Cells], path: Path) -> None:
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("linked")
    try:
        for number, row in enumerate(rows, 1):
            if number > _MOST_ROWS or len(row) > _MOST_COLUMNS:
                raise KbelError(
                    f"--out, row {number}: a sheet holds {_MOST_ROWS:,} rows of {_MOST_COLUMNS:,} cells. Write .csv."
                )
            sheet.append([_put(WriteOnlyCell(sheet), value, number) for value in row])
    except BaseException:
        sheet.close()  # Otherwise its half-written stream complains when it is collected.
        raise
    book.save(path)


def extend_workbook(original: bytes, title: str, width: int, added: Iterable[tuple[int, Cells]], path: Path) -> None:
    """Copies a workbook with its types, styles, formulas and other sheets, adding cells after column `width`."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # They are about extensions, which hold no cells.
        book = openpyxl.load_workbook(io.BytesIO(original), rich_text=True, keep_vba=path.suffix.lower() == ".xlsm")
        sheet = book[title]
        edge = max([width, *(merged.max_col for merged in sheet.merged_cells.ranges)])
        for place, (row, cells) in enumerate(added):
            written = [_put(sheet.cell(row, column), value, row) for column, value in enumerate(cells, edge + 1)]
            if place == 0:
                _format_header(sheet, written, like=sheet.cell(row, width))
                _widen_filters(sheet, written)
        book.save(saved := io.BytesIO())
        _copy_with_results(saved, book, original, path)


def _format_header(sheet: Any, header: list[Any], like: Any) -> None:
    # One width may span many columns, and Excel calls a file damaged if another overlaps it.
    sized = max((dimension.max or 0 for dimension in sheet.column_dimensions.values()), default=0)
    for cell in header:
        for part in ("font", "fill", "border", "alignment"):
            setattr(cell, part, copy(getattr(like, part)))
        if cell.column > sized:
            sheet.column_dimensions[cell.column_letter].width = 24


def _widen_filters(sheet: Any, header: list[Any]) -> None:
    """Sorting a filter or a table moves only its own columns, which would part the answers from their rows."""

    def widened(holder: Any) -> bool:
        area = CellRange(holder.ref) if holder is not None and holder.ref else None
        if area is None or (area.min_row, area.max_col) != (header[0].row, header[0].column - 1):
            return False
        area.expand(right=len(header))
        holder.ref = area.coord
        return True

    widened(sheet.auto_filter)
    for table in sheet.tables.values():
        if table.headerRowCount and widened(table):
            widened(table.autoFilter)
            last = max(column.id for column in table.tableColumns)
            table.tableColumns += [TableColumn(id=n, name=str(cell.value)) for n, cell in enumerate(header, last + 1)]


def _copy_with_results(saved: io.BytesIO, book: Any, original: bytes, path: Path) -> None:
    """openpyxl saves formulas without their results, which pandas, previews and kbel itself would read as blanks."""
    titles, results = {sheet.path.lstrip("/"): sheet.title for sheet in book.worksheets}, None
    with zipfile.ZipFile(saved) as source, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as target:
        for name in source.namelist():
            content = source.read(name)
            if name in titles and _FORMULA_CELL.search(xml := content.decode()):
                results = results or openpyxl.load_workbook(io.BytesIO(original), data_only=True)
                content = _with_results(xml, results[titles[name]]).encode()
            target.writestr(name, content)


def _with_results(xml: str, results: Any) -> str:
    def filled(found: re.Match[str]) -> str:
        cell = results[found[1]]
        value = cell.value
        if value is None:
            return found[0]
        if isinstance(value, datetime.date | datetime.time | datetime.timedelta):
            value = to_excel(value, results.parent.epoch)
        kind = {"s": "str", "b": "b", "e": "e"}.get(cell.data_type, "n")
        attributes = re.sub(r' t="\w+"', "", found[2])
        text = escape(str(int(value) if kind == "b" else value))
        return f'<c r="{found[1]}"{attributes} t="{kind}">{found[3]}<v>{text}</v>'

    return _FORMULA_CELL.sub(filled, xml)
