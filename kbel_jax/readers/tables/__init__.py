"""Delimited text and XLSX as a header and rows of strings, for KBs and for tables of mentions alike."""

from kbel_jax.readers.sources import PathLike, Source
from kbel_jax.readers.tables.delimited import read_delimited
from kbel_jax.readers.tables.table import Row, Table, TableOptions
from kbel_jax.readers.tables.xlsx import SUFFIXES as XLSX_SUFFIXES
from kbel_jax.readers.tables.xlsx import read_xlsx

__all__ = ["SUFFIXES", "Row", "Table", "TableOptions", "read_table"]

SUFFIXES = (".csv", ".tsv", ".tab", ".psv", *XLSX_SUFFIXES)


def read_table(path: PathLike | Source, options: TableOptions = TableOptions()) -> Table:  # noqa: B008
    source = path if isinstance(path, Source) else Source(path)
    if source.head.startswith("PK\x03\x04") and source.suffix in (*SUFFIXES, ""):
        return read_xlsx(source, options)
    source.require_text("Unpack it, or save it as CSV, or as XLSX without a password.")
    return read_delimited(source, options)
