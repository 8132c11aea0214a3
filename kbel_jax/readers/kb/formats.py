"""Which reader a KB's file or folder needs."""

from kbel_jax.readers.json_values import looks_like_json
from kbel_jax.readers.kb.base import KbOptions, KnowledgeBase
from kbel_jax.readers.kb.cells import table_cells
from kbel_jax.readers.kb.objects import read_json
from kbel_jax.readers.kb.rows import RowKb
from kbel_jax.readers.sources import Source
from kbel_jax.readers.tables import read_table


def _read_table(source: Source, options: KbOptions) -> KnowledgeBase:
    table = read_table(source, options)
    return RowKb(table.name, lambda skipped: table_cells(table, skipped), options, table.columns, table.notes)


FORMATS = ()


def read_source(source: Source, options: KbOptions) -> KnowledgeBase:
    return read_json(source, options) if looks_like_json(source) else _read_table(source, options)
