"""What the two stages have in common: a softmax over candidates, and the loop that lowers it."""

import abc
import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jax
import numpy as np

from kbel_jax.models.bert import Compute
from kbel_jax.models.hardware import choose_precision
from kbel_jax.models.stages import RerankerStage, RetrieverStage
from kbel_jax.training.batches import batch_stream
from kbel_jax.training.config import StageTraining, TrainConfig
from kbel_jax.training.data.datasets import Dataset
from kbel_jax.training.data.spelling import Spelling
from kbel_jax.training.loop import LoopConfig, train
from kbel_jax.training.optimizer import bert_adam
from kbel_jax.training.step import Step


class Objective[AnyStage: (RetrieverStage, RerankerStage)](abc.ABC):
    def __init__(
        self, stage: AnyStage, config: TrainConfig, settings: StageTraining, datasets: Sequence[Dataset], parts: int
    ) -> None:
        """The loop splits each batch into `parts`."""
        self.stage: AnyStage = stage
        self.config, self.settings, self.datasets = config, settings, datasets
        self.spellings = [Spelling(stage, dataset.kb, settings.regularisers) for dataset in datasets]
        self.compute = Compute(precision=choose_precision(config.precision), remat=settings.remat)
        # An example is the number of a dataset, and of a mention in it.
        self.examples = [(d, m) for d, dataset in enumerate(datasets) for m in range(len(dataset.train.examples))]
        self.loop = LoopConfig(
            seed=config.seed,
            micro_batches=parts,
            loss_scaling=self.compute.precision == "float16",
            shard_parameters=config.shard_parameters,
            frozen=("words",) if settings.freeze_words else (),
            validate_every=settings.validate_every,
            checkpoint_every=settings.checkpoint_every,
        )

    @abc.abstractmethod
    def batch(self, examples: list[tuple[int, int]], rng: np.random.Generator) -> Any: ...

    @abc.abstractmethod
    def largest_batch(self) -> Any:
        """Arrays of the largest shape that `batch` can give."""

    @abc.abstractmethod
    def loss(self, network: Any, batch: Any, key: jax.Array) -> jax.Array: ...

    @abc.abstractmethod
    def validate(self, network: Any) -> dict[str, float]: ...

    def step(self) -> Step:
        """The step that `fit` takes, on its own and at a constant rate, for measuring."""
        optimizer = dataclasses.replace(self.settings.optimizer, schedule="constant")
        return Step(self.stage.network, self.loss, bert_adam(optimizer, 1, 1), optimizer.clip_norm, self.loop)

    def fit(self, workdir: Path | None = None, name: str = "model") -> AnyStage:
        """Trains the stage's network in place."""
        train(
            self.stage.network,
            self.loss,
            batch_stream(self.examples, self.batch, self.settings, self.config.seed),
            self.settings.optimizer,
            self.loop,
            steps_per_epoch=max(1, round(len(self.examples) / self.settings.batch_size)),
            validate=self.validate if any(dataset.validation.examples for dataset in self.datasets) else None,
            workdir=workdir,
            stage=name,
        )
        return dataclasses.replace(self.stage)
