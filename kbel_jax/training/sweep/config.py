"""The settings of a table, and of each run in it."""

import dataclasses
from pathlib import Path
from typing import Any, Literal

from kbel_jax.config import from_dict
from kbel_jax.errors import KbelError
from kbel_jax.training.config import CorpusConfig, KbConfig, RerankerTraining, TrainConfig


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
    candidates: int = 0  # That the reranker reads; 0 means as many as in training.


@dataclasses.dataclass(frozen=True, kw_only=True)
class SweepConfig:
    kind: Literal["sweep"] = "sweep"
    name: str
    base: TrainConfig
    rows: tuple[Row, ...]
    tests: dict[str, TestSet]
    seeds: tuple[int, ...] = (0, 1, 2, 3, 4)


def run_folder(workdir: Path, row_name: str, seed: int) -> Path:
    return workdir / row_name / f"seed-{seed}"


def retriever_config(base: TrainConfig) -> TrainConfig:
    return dataclasses.replace(base, datasets=base.datasets_of(base.retriever), reranker=RerankerTraining(epochs=0.0))


def merged(values: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    return values | {k: merged(values.get(k, {}), v) if isinstance(v, dict) else v for k, v in changes.items()}


def row_config(base: TrainConfig, row: Row, seed: int, workdir: Path) -> TrainConfig:
    settings = merged(dataclasses.asdict(base.reranker), row.changes)
    if row.start:
        settings["init"] = str(run_folder(workdir, row.start, seed) / "model")
    reranker = from_dict(RerankerTraining, settings, f"the row {row.name!r}: reranker")
    if unknown := set(reranker.datasets) - set(base.datasets):
        raise KbelError(f"the row {row.name!r}: there is no dataset {min(unknown)!r}. Add it to config.base.datasets.")
    datasets = base.datasets_of(reranker)
    if row.share:
        datasets = {name: dataclasses.replace(dataset, share=row.share) for name, dataset in datasets.items()}
    fixed = str(workdir / "retriever" / "model")
    retriever = dataclasses.replace(base.retriever, init=fixed, epochs=0.0, hard_negatives=0, datasets=())
    return dataclasses.replace(base, seed=seed, datasets=datasets, retriever=retriever, reranker=reranker)
