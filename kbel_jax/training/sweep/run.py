"""A table of the paper: every row under every seed, with one retriever and one set of candidates (paper, 5.2 and 6).

retriever/            the retriever's workdir
<row>/seed-<n>/       a reranker's workdir, with its exported `model` and its `scores.json`
<table>.json          the accuracy of each run on each test set

Tables that share a workdir share the retriever, and every row that has the same name.
"""

import dataclasses
import json
import logging
import statistics
from collections import defaultdict
from pathlib import Path
from typing import Any, Literal

from kbel_jax import storage
from kbel_jax.cluster.hosts import on_first_host
from kbel_jax.config import from_dict
from kbel_jax.errors import KbelError
from kbel_jax.evaluation.metrics import Metrics
from kbel_jax.inputs.tokens import FIRST_SEPARATOR
from kbel_jax.linking.linker import Linker
from kbel_jax.models.bundle import Model
from kbel_jax.training import recipe
from kbel_jax.training.config import CorpusConfig, DatasetConfig, KbConfig, RerankerTraining, TrainConfig, check
from kbel_jax.training.data.datasets import sampled
from kbel_jax.training.data.prepared import Prepared, key_of
from kbel_jax.training.export import export

log = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True, kw_only=True)
class Row:
    name: str  # Of its folder.
    variant: str  # As the results call it.
    share: float | None = None  # Of the training documents of the datasets that its reranker reads.
    changes: dict[str, Any] = dataclasses.field(default_factory=dict)  # To the base's `reranker`, as nested dicts.
    start: str = ""  # The name of an earlier row, whose model of the same seed this one continues from.


@dataclasses.dataclass(frozen=True, kw_only=True)
class TestSet:
    __test__ = False  # Not a case for pytest.

    kb: KbConfig
    corpus: CorpusConfig


@dataclasses.dataclass(frozen=True, kw_only=True)
class SweepConfig:
    kind: Literal["sweep"] = "sweep"
    name: str
    base: TrainConfig
    rows: tuple[Row, ...]
    tests: dict[str, TestSet]
    seeds: tuple[int, ...] = (0, 1, 2, 3, 4)


def _merged(values: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    return values | {k: _merged(values.get(k, {}), v) if isinstance(v, dict) else v for k, v in changes.items()}


def row_config(base: TrainConfig, row: Row, seed: int, workdir: Path) -> TrainConfig:
    settings = _merged(dataclasses.asdict(base.reranker), row.changes)
    if row.start:
        settings["init"] = str(workdir / row.start / f"seed-{seed}" / "model")
    reranker = from_dict(RerankerTraining, settings, f"the row {row.name!r}: reranker")
    if unknown := set(reranker.datasets) - set(base.datasets):
        raise KbelError(f"the row {row.name!r}: there is no dataset {min(unknown)!r}. Add it to config.base.datasets.")
    datasets: dict[str, DatasetConfig] = base.datasets_of(reranker)
    if row.share:
        datasets = {name: dataclasses.replace(dataset, share=row.share) for name, dataset in datasets.items()}
    fixed = {"init": str(workdir / "retriever" / "model"), "epochs": 0.0, "hard_negatives": 0, "datasets": ()}
    retriever = dataclasses.replace(base.retriever, **fixed)  # type: ignore[arg-type]
    return dataclasses.replace(base, seed=seed, datasets=datasets, retriever=retriever, reranker=reranker)


def _train_and_export(config: TrainConfig, workdir: Path) -> Path:
    recipe.run(config, workdir)  # Even when it is finished, so that a changed config is refused.
    model = workdir / "model"
    on_first_host(lambda: None if storage.holds(model, "model") else export(workdir, model))
    return model


def _score(model: Model, test: TestSet, prepared: Prepared) -> dict[str, Any]:
    """In-KB accuracy, as in the paper. A gold id that the KB lacks counts as a miss."""
    documents, kb = prepared.documents(test.corpus), prepared.kb(test.kb)
    linker, depth = Linker(prepared.index(kb, model), model), model.linking.rerank_depth

    def score() -> dict[str, Any]:
        wanted, metrics = set(sampled((d.id for d in documents), 0, test.corpus.max_documents)), Metrics(depth)
        in_kb = (
            dataclasses.replace(document, spans=tuple(span for span in document.spans or () if span.gold))
            for document in documents
            if document.id in wanted
        )
        for document, links in linker.link_documents(in_kb, top_k=depth):
            for span, link in zip(document.spans or (), links, strict=True):
                metrics.add(link, span.gold or ())
        if not metrics.in_kb.count:
            raise KbelError(f"{test.corpus.path}: no mention has a gold entity. Choose a labelled test set.")
        separators = model.reranker.entity_text(kb.schema).separators.values() if model.reranker else ()
        return {
            "accuracy": metrics.in_kb.value,
            "recall": metrics.recall[depth].value,
            "mentions": metrics.in_kb.count,
            "attributes_with_a_separator": sum(token >= FIRST_SEPARATOR for token in separators),
        }

    return on_first_host(score)


def _scores(model: Path, tests: dict[str, TestSet], prepared: Prepared) -> dict[str, dict[str, Any]]:
    path = model.with_name("scores.json")
    scores = on_first_host(lambda: json.loads(path.read_bytes()) if path.exists() else {})
    keys = {name: key_of(dataclasses.asdict(test)) for name, test in tests.items()}
    if missing := [name for name in tests if scores.get(name, {}).get("settings") != keys[name]]:
        loaded = Model.load(model)
        scores |= {name: _score(loaded, tests[name], prepared) | {"settings": keys[name]} for name in missing}
        on_first_host(lambda: storage.write_json(path, scores))
    return {name: scores[name] for name in tests}


def _check(config: SweepConfig, workdir: Path, prepared: Prepared) -> None:
    """Days of training should not end at a mistake that could be seen at the start."""
    if not (config.rows and config.seeds and config.tests):
        raise KbelError("a sweep needs rows, seeds and tests. Give config at least one of each.")
    earlier = set()
    for row in config.rows:
        if row.name in earlier | {"retriever", "data"}:
            raise KbelError(f"config.rows: the name {row.name!r} is taken. Choose another.")
        if row.start and row.start not in earlier:
            raise KbelError(f"config.rows: {row.name!r} starts from {row.start!r}. List that row before it.")
        earlier.add(row.name)
        run = row_config(config.base, row, config.seeds[0], workdir)
        check(run)
        for dataset in run.datasets.values():
            prepared.existing(dataset.kb.path)
            prepared.reading(dataset.train)
    for test in config.tests.values():
        prepared.existing(test.kb.path)
        prepared.reading(test.corpus)


def run_sweep(config: SweepConfig, workdir: Path) -> list[dict[str, Any]]:
    """Returns a result for each row, seed and test set. Finished runs are neither trained nor scored again."""
    check(config.base)
    prepared = Prepared(config.base.folders, workdir)
    _check(config, workdir, prepared)
    base = dataclasses.replace(config.base, folders=dataclasses.replace(prepared.folders, prepared=str(prepared.root)))
    alone = dataclasses.replace(base, datasets=base.datasets_of(base.retriever), reranker=RerankerTraining(epochs=0.0))
    _train_and_export(alone, workdir / "retriever")
    results = []
    for row in config.rows:
        for seed in dict.fromkeys(config.seeds):
            log.info("%s, seed %d", row.name, seed)
            model = _train_and_export(row_config(base, row, seed, workdir), workdir / row.name / f"seed-{seed}")
            for name, scores in _scores(model, config.tests, prepared).items():
                share = {} if row.share is None else {"share": row.share}
                results.append({"variant": row.variant, "seed": seed, "test_set": name, **share, **scores})
    keys = ("variant", "seed", "test_set", "accuracy", "share")
    brief = [{key: result[key] for key in keys if key in result} for result in results]
    on_first_host(lambda: storage.write_json(workdir / f"{config.name}.json", brief))
    return results


def as_table(results: list[dict[str, Any]]) -> str:
    """Accuracy in percent, as the mean ± the sample standard deviation over seeds."""
    groups = defaultdict(list)
    for result in results:
        groups[result["test_set"], result["variant"], result.get("share")].append(result)
    lines = [("test set", "variant", "share", "accuracy", "seeds", "recall", "separators")]
    for (test_set, variant, share), runs in sorted(groups.items(), key=lambda item: item[0][0]):
        accuracies = [100 * run["accuracy"] for run in runs]
        spread = f"{statistics.stdev(accuracies):.1f}" if len(runs) > 1 else "-"
        accuracy, portion = f"{statistics.fmean(accuracies):.1f} ± {spread}", "-" if share is None else f"{share:.0%}"
        recall, separators = f"{100 * runs[0]['recall']:.1f}", str(runs[0]["attributes_with_a_separator"])
        lines.append((test_set, variant, portion, accuracy, str(len(runs)), recall, separators))
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
