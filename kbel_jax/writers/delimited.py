"""Rows as CSV or TSV that is safe to open in a spreadsheet."""

import csv
import logging
import re
from collections.abc import Iterable
from typing import IO

from kbel_jax.writers.rows import Cells

# A spreadsheet also computes what follows + - and @, but without a call or a link that does no harm, and "-5" and
# "+44 (20) 7946" must stay as typed.
_FORMULA = re.compile(r"\s*(?:=.|[-+@].*?(?:[^\W\d]\w*\(|\|.*!))", re.DOTALL)
_LOOKED_AT = 8192  # Characters. Excel takes no longer formula.

log = logging.getLogger(__name__)


def write_delimited(rows: Iterable[Cells], out: IO[str], delimiter: str) -> None:
    writer, guarded = csv.writer(out, delimiter=delimiter), 0
    for row in rows:
        formulas = [isinstance(cell, str) and bool(_FORMULA.match(cell, 0, _LOOKED_AT)) for cell in row]
        writer.writerow(f"'{cell}" if is_formula else cell for cell, is_formula in zip(row, formulas, strict=True))
        guarded += sum(formulas)
    if guarded:
        log.warning(
            "Cells that would open as formulas now start with an apostrophe (%s). XLSX output needs none.",
            f"{guarded:,}",
        )
