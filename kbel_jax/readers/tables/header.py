"""Which of a table's first rows is its header, given that titles and comments may stand above it."""

import itertools
import re

Cells = list[str]

_DIGIT = re.compile(r"\d")
_NUMBER_OR_DATE = re.compile(r"\W*\d[\W\d]*")


def extent(cells: Cells) -> int:
    """The number of cells up to the last filled one."""
    return next((position for position in range(len(cells), 0, -1) if cells[position - 1].strip()), 0)


def is_comment(cells: Cells) -> bool:
    return (bool(cells) and cells[0].startswith(("# ", "##"))) or (cells[:1] == ["#"] and extent(cells) == 1)


def column_names(header: Cells) -> list[str]:
    names = [header[0].lstrip("#") if is_comment(header) else header[0], *header[1:]]
    return [" ".join(name.split()) or f"column {position}" for position, name in enumerate(names, 1)]


def find(rows: list[Cells]) -> tuple[int, bool]:
    """Where the table starts, and whether that row is a header. At least one of the rows is not blank."""
    positions = [position for position, row in enumerate(rows) if extent(row)]
    # A spreadsheet keeps the empty columns to the left of a table, which must not count towards its width.
    margin = min(next(column for column, cell in enumerate(rows[at]) if cell.strip()) for at in positions)
    filled = [rows[position][margin:] for position in positions]
    start = next((index for index, row in enumerate(filled) if not is_comment(row)), len(filled) - 1)
    for index in reversed(range(start)):
        row = filled[index]
        # Exports of databases often name the columns in a comment. In prose, a space follows the comma.
        if 1 < _count_filled(row) == len(row) == len(filled[start]) and not any(cell[0] == " " for cell in row):
            return positions[index], True
    wide = start + _first_wide_row(filled[start:])
    gaps = [later - earlier for earlier, later in itertools.pairwise(positions[max(wide - 1, 0) : wide + 2])]
    is_set_apart = len(gaps) == 2 and gaps[0] > gaps[1]
    if is_set_apart or _heads_numbers(filled[wide:]) or _are_titles(filled[start:wide], filled[wide + 1 :]):
        start = wide
    return positions[start], not _continues_like_data(filled[start:])


def _count_filled(cells: Cells) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _first_wide_row(rows: list[Cells]) -> int:
    extents = sorted(map(extent, rows))
    width = max(extents[len(extents) * 3 // 4], min(2, extents[-1]))
    return next(at for at, row in enumerate(rows) if extent(row) >= width or _count_filled(row) > max(2, width // 2))


def _heads_numbers(rows: list[Cells]) -> bool:
    """Whether a row with no digits stands above a column that has them throughout."""
    below = rows[1:6]
    if not below or any(len(row) < 2 for row in below) or _DIGIT.search("".join(rows[0])):
        return False
    return any(all(map(_DIGIT.search, column)) for column in zip(*below, strict=False))


def _are_titles(above: list[Cells], data: list[Cells]) -> bool:
    """False if a narrow row may be the header, with the wider rows owed to a stray delimiter or an unnamed column."""
    if sum(len(row) > 1 for row in data) * 2 <= len(data):
        return False
    return not any(
        _count_filled(row) > 1 and not any(_NUMBER_OR_DATE.fullmatch(cell) or cell.endswith(":") for cell in row)
        for row in above
    )


def _continues_like_data(rows: list[Cells]) -> bool:
    """Whether the first cell is a number or a code of the same pattern as those below it, which no header is."""
    patterns = {re.sub(r"\d+", "0", row[0].strip()) for row in rows[:5]}
    return len(rows) > 1 and len(patterns) == 1 and "0" in patterns.pop()
