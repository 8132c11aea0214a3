"""Which of a table's first rows is its header, given that titles and comments may stand above it."""

import re

Cells = list[str]

_NUMBER_OR_DATE = re.compile(r"[\W\d]*\d[\W\d]*")


def extent(cells: Cells) -> int:
    """The number of cells up to the last filled one."""
    return next((position for position in range(len(cells), 0, -1) if cells[position - 1].strip()), 0)


def is_comment(cells: Cells) -> bool:
    return (bool(cells) and cells[0].startswith(("# ", "##"))) or (cells[:1] == ["#"] and extent(cells) == 1)


def column_names(header: Cells) -> list[str]:
    names = [header[0].lstrip("#") if is_comment(header) else header[0], *header[1:]]
    return [" ".join(name.split()) or f"column {position}" for position, name in enumerate(names, 1)]


def find(rows: list[Cells]) -> tuple[int, bool]:
    """Where the table starts among rows that are not blank, and whether that row is a header."""
    start = next((position for position, row in enumerate(rows) if not is_comment(row)), len(rows) - 1)
    # A spreadsheet keeps the empty columns to the left of a table, which must not count towards its width.
    margin = min(next(position for position, cell in enumerate(row) if cell.strip()) for row in rows)
    rows = [row[margin:] for row in rows]
    extents = sorted(extent(row) for row in rows[start:])
    width = extents[len(extents) * 3 // 4]
    for position in reversed(range(start)):
        row = rows[position]
        # Exports of databases often name the columns in a comment. In prose, a space follows the comma.
        if width > 1 and _filled(row) == len(row) == len(rows[start]) and not any(cell[0] == " " for cell in row):
            return position, True
    while start + 1 < len(rows) and _is_title(rows[start], rows[start + 1], width, extents[-1]):
        start += 1
    return start, not _continues_like_data(rows[start:])


def _filled(cells: Cells) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _could_name_columns(cells: Cells) -> bool:
    return not any(_NUMBER_OR_DATE.fullmatch(cell) or cell.rstrip().endswith(":") for cell in cells)


def _is_title(row: Cells, below: Cells, width: int, widest: int) -> bool:
    if extent(row) == 1 and extent(below) == widest > 1 and width > 1:
        return True
    if extent(row) >= width or _filled(row) > max(2, width // 2):
        return False
    # A header that is narrower than its rows is still the header: those rows have a stray delimiter.
    return not (_filled(row) > 1 and _could_name_columns(row) and _filled(below) > 2 and not _could_name_columns(below))


def _continues_like_data(rows: list[Cells]) -> bool:
    """Whether the first cell is a number or a code of the same pattern as those below it, which no header is."""
    patterns = {re.sub(r"\d+", "0", row[0].strip()) for row in rows[:5]}
    return len(rows) > 1 and len(patterns) == 1 and "0" in patterns.pop()
