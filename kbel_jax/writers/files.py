"""The file that `--out` names, in the format that its extension does."""

import codecs
from collections.abc import Iterable
from pathlib import Path

from xopen import xopen

from kbel_jax.errors import KbelError
from kbel_jax.linking.output import Streamed
from kbel_jax.readers.corpus import Corpus
from kbel_jax.readers.corpus.table import TableCorpus
from kbel_jax.readers.json_values import LINE_SUFFIXES
from kbel_jax.readers.sources import suffix_of
from kbel_jax.readers.tables import XLSX_SUFFIXES
from kbel_jax.writers.delimited import write_delimited
from kbel_jax.writers.json_lines import write_json_array, write_json_lines
from kbel_jax.writers.rows import added_cells, extended_rows, mention_rows

REPORT_SUFFIXES = (".html", ".htm")
_STREAMED = (*LINE_SUFFIXES, ".json", ".csv", ".tsv")  # These may be compressed as well.


def check_format(path: Path, input_path: Path) -> None:
    is_device = path.exists() and not path.is_file() and not path.suffix  # Such as /dev/null: it gets JSON Lines.
    keeps_macros = path.suffix.lower() == input_path.suffix.lower() == ".xlsm"
    if not (
        is_device or keeps_macros or suffix_of(path) in _STREAMED or path.suffix.lower() in (".xlsx", *REPORT_SUFFIXES)
    ):
        raise KbelError(
            f"{path}: the extension of --out picks the format, and kbel does not write this one. "
            "End the name with .jsonl, .json, .csv, .tsv, .xlsx or .html."
        )


def write_file(linked: Iterable[Streamed], corpus: Corpus, path: Path, name: Path) -> None:
    """Writes to `path`, in the format of the file `name` that it is to become."""
    suffix = suffix_of(name)
    if suffix not in (".csv", ".tsv", *XLSX_SUFFIXES):
        with xopen(path, "wb", threads=0) as out:
            (write_json_array if suffix == ".json" else write_json_lines)(linked, out)
        return
    table = corpus.table if isinstance(corpus, TableCorpus) else None
    rows = extended_rows(table, linked) if table else mention_rows(linked)
    if suffix in XLSX_SUFFIXES:
        from kbel_jax.writers import xlsx  # openpyxl is slow to import.

        if isinstance(corpus, TableCorpus) and table and table.sheet is not None:
            xlsx.extend_workbook(corpus.source.read(), table.sheet, len(table.header), added_cells(table, linked), path)
        else:
            xlsx.write_workbook(rows, path)
        return
    delimiter = "\t" if suffix == ".tsv" else ";" if table and table.delimiter == ";" else ","
    with xopen(path, "wt", encoding=_encoding(corpus), errors="backslashreplace", newline="", threads=0) as text:
        write_delimited(rows, text, delimiter)


def _encoding(corpus: Corpus) -> str:
    """A table that Excel could read gets a byte-order mark, without which Excel does not recognise UTF-8."""
    if not isinstance(corpus, TableCorpus) or corpus.table.encoding is None:
        return "utf-8"
    is_plain = codecs.lookup(corpus.table.encoding).name in ("utf-8", "ascii")
    return "utf-8" if is_plain and corpus.source.read(3) != codecs.BOM_UTF8 else "utf-8-sig"
