"""Typed values, from JSON, Parquet, spreadsheets and DataFrames, as the text that a person would have typed."""

import datetime
import numbers
from typing import Any


def as_text(value: Any) -> str:
    """Gives "" for a missing value."""
    if isinstance(value, str):
        return value
    if value is None or type(value).__name__ in ("NAType", "NaTType"):  # pandas, which may not be installed.
        return ""
    if isinstance(value, bool) or type(value).__name__ == "bool":  # NumPy's too.
        return "true" if value else "false"
    if isinstance(value, numbers.Real) and not isinstance(value, numbers.Integral):
        # One missing value turns a column of integers into floats, and 7 should still read "7".
        return "" if value != value else str(value).removesuffix(".0")
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return str(value)
