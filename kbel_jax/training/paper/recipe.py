"""The paper's recipe: train the retriever, mine candidates with it, and train the reranker on them."""

import dataclasses
import functools
import logging
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jax

from kbel_jax.errors import KbelError
from kbel_jax.inputs.entities import Schema, by_frequency
from kbel_jax.models.bundle import Model
from kbel_jax.models.weights import digest_of, weights_of
from kbel_jax.training.config import StageTraining, TrainConfig, check
from kbel_jax.training.data.candidates import Miner
from kbel_jax.training.data.datasets import Dataset, load_dataset
from kbel_jax.training.data.prepared import Prepared
from kbel_jax.training.paper import starts
from kbel_jax.training.paper.objective import Objective
from kbel_jax.training.paper.reranker import Mined, RerankerObjective
from kbel_jax.training.paper.retriever import RetrieverObjective
from kbel_jax.training.paper.starts import HARD_NEGATIVES, RERANKER, RETRIEVER
from kbel_jax.training.workdir import claimed, record_start

STAGES = ("data", "retriever", "candidates", "reranker")

log = logging.getLogger(__name__)


def run(config: TrainConfig, workdir: Path, stage: str | None = None, prepared: Prepared | None = None) -> None:
    """Runs the stages in order, or only `stage`. What is finished is skipped, and what was cut short resumes."""
    if stage not in (None, *STAGES):
        raise KbelError(f"there is no stage {stage!r}. Give --stage one of {', '.join(STAGES)}.")
    check(config)
    config = _with_absolute_paths(config)
    with claimed(workdir, config):
        config = starts.with_recorded_revisions(config, workdir)
        job = _Job(config, workdir, prepared or Prepared(config.folders, workdir))
        if stage == "data":
            job.datasets(config.retriever)
            job.datasets(config.reranker)
        if stage in (None, "retriever"):
            job.train_retriever()
        if stage == "candidates":
            job.mine()
        if stage in (None, "reranker"):
            job.train_reranker()


def step_memory(config: TrainConfig) -> dict[str, int]:
    """The bytes that each stage's compiled step needs on one device. It reads no data and takes no step."""
    check(config)
    mined: list[Any] | None = [] if config.retriever.hard_negatives else None
    objectives: dict[str, Any] = {
        RETRIEVER: lambda: RetrieverObjective(starts.first_stage(config, ()).bi_encoder, config, [], mined),
        RERANKER: lambda: RerankerObjective(starts.second_stage(config, ()), config, [], []),
    }
    made = ((name, make()) for name, make in objectives.items())
    return {name: objective.step().memory(objective.largest_batch()) for name, objective in made}


def training_schema(datasets: Sequence[Dataset]) -> Schema:
    """Attributes are counted over all the KBs, and over each of them once."""
    kbs = {dataset.kb.digest: dataset.kb for dataset in datasets}
    return by_frequency(sum((Counter(kb.attributes) for kb in kbs.values()), Counter[str]()))


def _with_absolute_paths(config: TrainConfig) -> TrainConfig:
    """So that the run can be exported from any folder."""

    def absolute(stage: Any) -> Any:
        backbone = Path(stage.model.backbone).expanduser()
        model = dataclasses.replace(stage.model, backbone=str(backbone.resolve())) if backbone.is_dir() else stage.model
        return dataclasses.replace(stage, model=model, init=stage.init and str(Path(stage.init).expanduser().resolve()))

    return dataclasses.replace(config, retriever=absolute(config.retriever), reranker=absolute(config.reranker))


class _Job:
    def __init__(self, config: TrainConfig, workdir: Path, prepared: Prepared) -> None:
        self._config, self._workdir, self._prepared = config, workdir, prepared
        self._dataset = functools.cache(lambda name: load_dataset(name, config.datasets[name], self._prepared))

    def datasets(self, stage: StageTraining) -> list[Dataset]:
        return [self._dataset(name) for name in self._config.datasets_of(stage)]

    def _is_finished(self, stage: str) -> bool:
        progress = starts.progress_of(self._workdir, stage)
        return bool(progress and progress.finished)

    def _fit(self, objective: Objective, stage: str, inputs: dict[str, str], counts: dict[str, Any]) -> None:
        inputs |= {f"the dataset {dataset.name}": dataset.digest for dataset in objective.datasets}
        if objective.settings.init:
            inputs[f"the model {objective.settings.init}"] = digest_of(weights_of(objective.stage.network))
        about = {dataset.name: dataset.counts | counts.get(dataset.name, {}) for dataset in objective.datasets}
        record_start(self._workdir, stage, inputs, {"datasets": about, **starts.origin_of(objective.stage)})
        where = f"{jax.device_count()} {jax.default_backend()} device(s) in {objective.compute.precision}"
        log.info("%s: training on %s mentions, on %s", stage, f"{len(objective.examples):,}", where)
        objective.fit(self._workdir, stage)

    def _first_stage(self, done: Sequence[str]) -> Model:
        """The model as it was after the rounds that are `done`."""
        if not done:
            datasets = [] if self._config.retriever.init else self.datasets(self._config.retriever)
            return starts.first_stage(self._config, training_schema(datasets))
        if not self._is_finished(done[-1]):
            raise KbelError(f"{self._workdir}: the retriever is not trained yet. Run --stage=retriever first.")
        model = starts.first_stage(self._config, starts.recorded_schema(self._workdir, done[-1]))
        starts.restore(model.bi_encoder.network, self._workdir, done[-1])
        return model

    def train_retriever(self) -> None:
        config, rounds = self._config, starts.retriever_rounds(self._config)
        for number, name in enumerate(rounds):
            if self._is_finished(name):
                log.info("%s: already trained", name)
                continue
            datasets, model, mined = self.datasets(config.retriever), self._first_stage(rounds[:number]), None
            if name == HARD_NEGATIVES:
                miner, depth = Miner(model, self._prepared), config.retriever.hard_negatives + 8  # Room for gold ones.
                mined = [miner(dataset.kb, dataset.train, depth) for dataset in datasets]
            self._fit(RetrieverObjective(model.bi_encoder, config, datasets, mined), name, {}, {})
        if not rounds:  # Exporting needs the schema of an untrained retriever too.
            record_start(self._workdir, RETRIEVER, {}, starts.origin_of(self._untrained.bi_encoder))

    @functools.cached_property
    def _untrained(self) -> Model:
        return self._first_stage([])

    def mine(self) -> tuple[Miner, list[Mined], dict[str, Any]]:
        """The reranker's candidates, and for each dataset how often they held the gold entity."""
        rounds, depth = starts.retriever_rounds(self._config), self._config.linking.rerank_depth
        miner = Miner(self._first_stage(rounds) if rounds else self._untrained, self._prepared)
        mined, counts = [], {}
        for dataset in self.datasets(self._config.reranker):
            train, inserted = miner(dataset.kb, dataset.train, depth).with_gold(dataset.train.examples)
            validation = miner(dataset.kb, dataset.validation, depth)
            found = int(validation.is_gold(dataset.validation.examples).any(1).sum())
            log.info(
                "%s: gold entity put in for %d of %d training mentions, and retrieved for %d of %d in validation",
                *(dataset.name, inserted, len(train.rows), found, len(validation.rows)),
            )
            mined.append(Mined(train, validation))
            counts[dataset.name] = {"gold_inserted": inserted, "validation_gold_retrieved": found}
        return miner, mined, counts

    def train_reranker(self) -> None:
        if not self._config.reranker.epochs:
            return
        if self._is_finished(RERANKER):
            log.info("%s: already trained", RERANKER)
            return
        miner, mined, counts = self.mine()
        inputs = {"the retriever": miner.key}
        del miner  # Its weights would take room on the devices.
        datasets = self.datasets(self._config.reranker)
        stage = starts.second_stage(self._config, training_schema(datasets))
        self._fit(RerankerObjective(stage, self._config, datasets, mined), RERANKER, inputs, counts)
