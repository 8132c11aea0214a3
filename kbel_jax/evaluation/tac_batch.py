"""Runs one or several models over a year of TAC-KBP queries, and writes their output and scores."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from kbel_jax import storage
from kbel_jax.errors import KbelError
from kbel_jax.evaluation import tac
from kbel_jax.linking.linker import Linker
from kbel_jax.models import bundle
from kbel_jax.readers.corpus.tac import read_tac
from kbel_jax.records import Document

log = logging.getLogger(__name__)


def _named(models: Sequence[Path]) -> dict[str, Path]:
    """By the part of its path that tells a model from the others."""
    paths = list(dict.fromkeys(Path(os.path.abspath(model)) for model in models))
    common = os.path.commonpath([path.parent for path in paths])
    named = {"-".join(path.relative_to(common).parts): path for path in paths}
    return named if len(named) == len(paths) else {f"{n}-{path.name}": path for n, path in enumerate(paths, 1)}


def _answers(linker: Linker, queries: Sequence[Document]) -> list[tac.Answer]:
    spans = [span for query in queries for span in query.spans or ()]
    links = [link for _, links in linker.link_documents(queries, top_k=tac.TOP_K) for link in links]
    answers = []
    for span, system, link in zip(spans, tac.system_ids(links), links, strict=True):
        answers.append(tac.Answer(span.fields["query_id"], system, span.fields["link"], span.fields["type"], link))
    return answers


def evaluate_tac(
    models: Sequence[Path], kb: Path, data: Path, year: int, out: Path, split: str = "eval"
) -> dict[str, dict[str, Any]]:
    """Writes `system.tab` and `metrics.json` to `out`, or for several models to a folder each, and returns the scores.

    With no `models` it runs the default one. The KB's index is cached under the retriever's fingerprint.
    """
    if out.exists() and not out.is_dir():
        raise KbelError(f"{out}: this is a file. Give --out a folder.")
    named = _named(models or [bundle.DEFAULT])
    for path in named.values():  # Before the hours that indexing may take.
        bundle.read_manifest(path)
    corpus = read_tac(data, year, split)
    queries = list(corpus)
    for reason, count in corpus.skipped.items():
        log.warning("%s: %s %s", data, f"{count:,}", reason)
    scores = {}
    for name, path in named.items():
        log.info("%s: linking %s queries", name, f"{len(queries):,}")
        linker = Linker.from_kb(kb, model=path)
        answers = _answers(linker, queries)
        absent = sum(not (a.gold is None or tac.is_nil(a.gold) or linker.entity(a.gold)) for a in answers)
        if absent:
            log.warning("%s: %s gold ids are not in this KB, and their queries count as wrong", kb, f"{absent:,}")
        reading = {"adjusted": corpus.adjusted, "skipped": corpus.skipped, "gold_ids_not_in_the_kb": absent}
        scores[name] = {"model": str(path), "year": year, "split": split, **tac.score(answers), "reading": reading}
        folder = out / name if len(named) > 1 else out
        with storage.replacing_file(folder / "system.tab") as temporary:
            temporary.write_text(tac.system_tab(answers), encoding="utf-8")
        storage.write_json(folder / "metrics.json", scores[name])
    if len(named) > 1:
        storage.write_json(out / "metrics.json", scores)
    return scores
