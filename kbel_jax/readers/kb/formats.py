"""Which reader a KB's file or folder needs."""

import dataclasses
import re
from collections.abc import Callable

from kbel_jax.errors import KbelError
from kbel_jax.readers import json_values, tables
from kbel_jax.readers.json_values import first_keys, looks_like_json
from kbel_jax.readers.kb import parquet, tac, zeshel
from kbel_jax.readers.kb.base import KbOptions, KnowledgeBase
from kbel_jax.readers.kb.blink import BlinkKb
from kbel_jax.readers.kb.cells import table_cells
from kbel_jax.readers.kb.objects import read_json, read_objects
from kbel_jax.readers.kb.obo import OboKb
from kbel_jax.readers.kb.rows import RowKb
from kbel_jax.readers.kb.wikidata import WikidataKb
from kbel_jax.readers.kb.wikidata.dump import looks_like_wikidata
from kbel_jax.readers.sources import Source, files_under, suffix_of
from kbel_jax.readers.stream import unknown_choice


def _read_table(source: Source, options: KbOptions) -> KnowledgeBase:
    table = tables.read_table(source, options)
    return RowKb(table.name, lambda skipped: table_cells(table, skipped), options, table.columns, table.notes)


def _read_tsv(source: Source, options: KbOptions) -> KnowledgeBase:
    return _read_table(source, dataclasses.replace(options, delimiter=options.delimiter or "\t"))


def _read_parquet(source: Source, options: KbOptions) -> KnowledgeBase:
    return read_objects(source.name, lambda: parquet.parquet_objects(source), options)


def _read_parts(source: Source, options: KbOptions) -> KnowledgeBase:
    """A folder of Parquet or JSON Lines files, as Spark and data warehouses export one table."""
    files = [path for path in files_under(source.path) if not path.name.startswith("_")]
    suffixes = {suffix_of(path) for path in files}
    if suffixes == {".parquet"}:
        read = parquet.parquet_objects
    elif suffixes and suffixes <= set(json_values.LINE_SUFFIXES):
        read = lambda source: json_values.json_values(source, numbers_as_typed=True)  # noqa: E731
    else:
        raise KbelError(
            f"{source.name}: this folder is not a KB. Name a file, or a folder that holds TAC's kb_part files, "
            "Zeshel's documents, or nothing but Parquet or JSON Lines parts. An index goes after --index."
        )
    return read_objects(source.name, lambda: (pair for path in files for pair in read(Source(path))), options)


_READERS: dict[str, Callable[[Source, KbOptions], KnowledgeBase]] = {
    "csv": _read_table,
    "tsv": _read_tsv,
    "xlsx": _read_table,
    "json": read_json,
    "jsonl": read_json,
    "parquet": _read_parquet,
    "obo": OboKb,
    "tac": tac.TacKb,
    "wikidata": WikidataKb,
    "zeshel": zeshel.ZeshelKb,
    "blink": BlinkKb,
}
FORMATS = tuple(_READERS)
_BLINK_KEYS = {"title", "text", "entity", "idx", "entity_id", "kb_idx"}
_RESEARCH_NAMES = {"tac": "TAC reference KB", "wikidata": "Wikidata dump", "zeshel": "Zeshel", "blink": "BLINK"}


def read_source(source: Source, options: KbOptions) -> KnowledgeBase:
    name = (options.format or "").lower() or (_detect_folder if source.is_folder else _detect_file)(source)
    if name and name not in _READERS:
        raise unknown_choice(source.name, "KB format", options.format, FORMATS, "--kb-format")
    if source.is_folder and name not in ("tac", "zeshel"):
        return _read_parts(source, options)
    kb = _READERS[name](source, options)
    if not options.format and name in _RESEARCH_NAMES:
        kb.notes.insert(0, f"Format: {_RESEARCH_NAMES[name]} (--kb-format).")
    return kb


def _detect_folder(source: Source) -> str:
    if tac.parts_in(source.path):
        return "tac"
    worlds = list(zeshel.world_files(source.path).values())
    return "zeshel" if worlds and _is_zeshel(Source(worlds[0])) else ""


def _is_zeshel(source: Source) -> bool:
    return first_keys(source) == set(zeshel.KEYS)


def _detect_file(source: Source) -> str:
    if source.suffix in tables.SUFFIXES:
        return "csv"
    if source.suffix == ".parquet" or source.head.startswith(parquet.MAGIC):
        return "parquet"
    if looks_like_json(source):
        if looks_like_wikidata(source):
            return "wikidata"
        if _is_zeshel(source):
            return "zeshel"
        return "blink" if {"title", "text"} < first_keys(source) <= _BLINK_KEYS else "json"
    if source.suffix == ".obo" or re.match(r"format-version:|\[Term\]", source.head):
        return "obo"
    if re.match(r"<[?!\w]", source.head):
        if "<knowledge_base" in source.head:
            return "tac"
        raise KbelError(f"{source.name}: the only XML KB that kbel reads is TAC's. Convert this to CSV, JSON or OBO.")
    if source.suffix in (".yaml", ".yml", ".toml", ".ttl", ".nt", ".sql"):
        raise KbelError(f"{source.name}: kbel does not read {source.suffix} files. Convert this to CSV, JSON or OBO.")
    return "csv"
