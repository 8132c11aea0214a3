"""Which reader a corpus's file or folder needs."""

import re

from kbel_jax.errors import KbelError
from kbel_jax.readers import tables
from kbel_jax.readers.corpus import aida, blink, pubtator, tac, text, zeshel
from kbel_jax.readers.corpus.base import Corpus, CorpusOptions, FileCorpus
from kbel_jax.readers.corpus.documents import JsonCorpus
from kbel_jax.readers.json_values import first_keys, looks_like_json
from kbel_jax.readers.kb.zeshel import files_by_stem
from kbel_jax.readers.sources import Source
from kbel_jax.readers.stream import unknown_choice

_READERS: dict[str, type[FileCorpus]] = {
    "jsonl": JsonCorpus,
    "json": JsonCorpus,
    "text": text.TextCorpus,
    "pubtator": pubtator.PubTatorCorpus,
    "aida": aida.AidaCorpus,
    "tac": tac.TacCorpus,
    "zeshel": zeshel.ZeshelCorpus,
    "blink": blink.BlinkCorpus,
}
FORMATS = tuple(_READERS)
_RESEARCH_NAMES = {"pubtator": "PubTator", "aida": "AIDA", "tac": "TAC-KBP", "zeshel": "Zeshel", "blink": "BLINK"}


def read_source(source: Source, options: CorpusOptions) -> Corpus:
    name = (options.format or "").lower() or (_detect_folder if source.is_folder else _detect_file)(source)
    if name and name not in _READERS:
        raise unknown_choice(source.name, "format", options.format, FORMATS, "--input-format")
    if options.split and name not in ("aida", "tac", "zeshel"):
        raise KbelError(f"{source.name}: only AIDA, TAC and Zeshel have splits. Leave out --split.")
    is_plain_folder = source.is_folder and name in ("", "text", "json", "jsonl")
    corpus = (text.FolderCorpus if is_plain_folder else _READERS[name])(source, options)
    if not options.format and name in _RESEARCH_NAMES:
        corpus.notes.insert(0, f"Format: {_RESEARCH_NAMES[name]} (--input-format).")
    if name == "aida" and not (options.wikidata or options.mapping):
        corpus.notes.append("Labels: Wikipedia titles. For Wikidata ids, give --wikidata or --mapping.")
    return corpus


def _detect_folder(source: Source) -> str:
    if any(first_keys(Source(path)) >= set(zeshel.KEYS) for path in files_by_stem(source.path / "mentions").values()):
        return "zeshel"
    return "tac" if any("<kbpentlink" in Source(path).head for path in tac.queries.files_in(source.path)) else ""


def _detect_file(source: Source) -> str:
    if source.head.startswith(aida.DOCUMENT_START):
        return "aida"
    if re.match(r"[^|\s]+\|t\|.*[\r\n][^|\s]+(\|a\||\t)", source.head):
        return "pubtator"
    if source.suffix in text.SUFFIXES:
        return "text"
    if looks_like_json(source):
        keys = first_keys(source)
        if keys >= set(blink.KEYS) and "text" not in keys:
            return "blink"
        return "zeshel" if keys >= set(zeshel.KEYS) else "jsonl"
    if source.head.startswith("<") and "<kbpentlink" in source.head:
        return "tac"
    if source.suffix in (*tables.SUFFIXES, ".parquet"):
        raise KbelError(
            f"{source.name}: this is a table. Name the column to link with --column, or give --input-format text."
        )
    return "text"
