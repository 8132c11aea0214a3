"""The settings of a two-stage run. The defaults are the paper's (5.2)."""

# ruff: noqa: RUF009  # Every default here is frozen.

import dataclasses
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

from kbel_jax.config import LinkingConfig, RerankerConfig, RetrieverConfig
from kbel_jax.errors import KbelError
from kbel_jax.inputs.entities import Regularisers
from kbel_jax.readers.corpus import CorpusOptions
from kbel_jax.readers.kb import KbOptions
from kbel_jax.training.optimizer import OptimizerConfig


@dataclasses.dataclass(frozen=True, kw_only=True)
class KbConfig:
    path: str = ""
    options: KbOptions = KbOptions()
    name_columns: tuple[str, ...] = ()  # Inferred if empty.


@dataclasses.dataclass(frozen=True, kw_only=True)
class CorpusConfig:
    path: str = ""
    options: CorpusOptions = CorpusOptions()
    max_documents: int = 0  # A fixed random sample of this many; 0 keeps all.


@dataclasses.dataclass(frozen=True, kw_only=True)
class DatasetConfig:
    """Labelled documents and the KB that they link to."""

    kb: KbConfig = KbConfig()
    train: CorpusConfig = CorpusConfig()
    validation: CorpusConfig = CorpusConfig()
    held_out: int = 0  # Training documents that are validated on instead.
    share: float = 1.0  # Of the remaining training documents. A larger share contains every smaller one.
    sample_seed: int = 0  # Apart from the run's seed, so that every seed trains on the same documents.
    max_entities: int = 0  # Cuts the KB to the gold entities and a random sample of the rest; 0 keeps all.
    missing_gold: Literal["refuse", "skip"] = "refuse"  # A mention with no label, or with an id that the KB lacks.


@dataclasses.dataclass(frozen=True, kw_only=True)
class Folders:
    """Places on this machine. They may change between one start of a run and the next."""

    manual: str = ""  # Relative paths of KBs and corpora start here. Empty: the current folder.
    prepared: str = ""  # TFDS datasets, indexes and candidates, which runs may share. Empty: `data` in the workdir.

    def source(self, path: str) -> Path:
        return (Path(self.manual).expanduser() / Path(path).expanduser()).absolute()


@dataclasses.dataclass(frozen=True, kw_only=True)
class StageTraining:
    init: str = ""  # A model folder to continue from, with that model's settings and separators.
    pretrained: bool = True  # False starts from random weights of the backbone's shape.
    datasets: tuple[str, ...] = ()  # By name; empty means all of them.
    epochs: float  # 0 leaves the stage as it starts.
    max_steps: int = 0  # Shortens the run, and its schedule with it; 0 means no limit.
    batch_size: int  # Mentions in a step, over all devices and micro-batches.
    micro_batches: int = 1  # Saves memory and changes no gradient.
    remat: bool = False  # The same.
    freeze_words: bool = False  # Leaves the word embeddings, which are most of a small BERT's weights, as they are.
    optimizer: OptimizerConfig = OptimizerConfig()
    regularisers: Regularisers = Regularisers()
    validate_every: int = 0  # Steps; 0 means every epoch.
    checkpoint_every: int = 1000  # Steps.


@dataclasses.dataclass(frozen=True, kw_only=True)
class RetrieverTraining(StageTraining):
    model: RetrieverConfig = RetrieverConfig()
    epochs: float = 200.0
    batch_size: int = 256
    hard_negatives: int = 0  # For each mention, in a second round that follows `epochs`.
    hard_negative_epochs: float = 1.0
    validation_entities: int = 10_000  # Random entities that compete with the gold ones in validation.


@dataclasses.dataclass(frozen=True, kw_only=True)
class RerankerTraining(StageTraining):
    model: RerankerConfig = RerankerConfig()
    epochs: float = 4.0
    batch_size: int = 2
    regularisers: Regularisers = Regularisers(oov_rate=0.3, shuffle=True)


@dataclasses.dataclass(frozen=True, kw_only=True)
class TrainConfig:
    kind: Literal["stages"] = "stages"
    seed: int = 0  # Of new weights, the order of examples, the regularisers and dropout.
    datasets: dict[str, DatasetConfig]
    retriever: RetrieverTraining = RetrieverTraining()
    reranker: RerankerTraining = RerankerTraining()
    linking: LinkingConfig = LinkingConfig()  # The reranker trains on the `rerank_depth` candidates that it will read.
    precision: Literal["auto", "float32", "bfloat16", "float16"] = "auto"  # float16 brings loss scaling with it.
    shard_parameters: bool = False
    folders: Folders = Folders()

    def datasets_of(self, stage: StageTraining) -> dict[str, DatasetConfig]:
        return {name: self.datasets[name] for name in sorted(stage.datasets or self.datasets)}


_LEAST = {"batch_size": 1, "micro_batches": 1, "candidates": 1, "rerank_depth": 1, "max_attributes": 1}
_LEAST |= {"num_separators": 1, "mention_tokens": 3, "entity_tokens": 3}
_MOST = {"share": 1, "oov_rate": 1, "beta1": 1, "beta2": 1, "rerank_depth": 1000, "seed": 2**31 - 2}


def flattened(values: Any, where: str = "config") -> Iterator[tuple[str, Any]]:
    """Each setting of nested dicts, by its dotted name."""
    if not isinstance(values, dict):
        yield where, values
        return
    for key, value in values.items():
        yield from flattened(value, f"{where}.{key}")


def check(config: TrainConfig) -> None:
    """Refuses values of the right type that make no sense."""
    for where, value in flattened(dataclasses.asdict(config)):
        name = where.rpartition(".")[2]
        least, most = _LEAST.get(name, 0), _MOST.get(name)
        if type(value) in (int, float) and not least <= value <= (most or 1e300):
            raise KbelError(f"{where} is {value}. Choose a value from {least}{f' to {most}' if most else ' up'}.")
    if not config.datasets:
        raise KbelError("config.datasets is empty. Add a KB with its labelled documents.")
    for name, stage in {"retriever": config.retriever, "reranker": config.reranker}.items():
        if stage.batch_size % stage.micro_batches:
            raise KbelError(
                f"config.{name}: {stage.micro_batches} micro_batches do not divide a batch_size of {stage.batch_size}. "
                "Change one of the two."
            )
        if unknown := set(stage.datasets) - set(config.datasets):
            raise KbelError(
                f"config.{name}.datasets: there is no {min(unknown)!r}. Choose from {list(config.datasets)}."
            )
        for key, dataset in config.datasets_of(stage).items():
            for part, path in {"kb": dataset.kb.path, "train": dataset.train.path}.items():
                if not path:
                    raise KbelError(f"config.datasets.{key}.{part}.path is empty. Set it to a file or a folder.")
            if dataset.held_out and dataset.validation.path:
                raise KbelError(f"config.datasets.{key} has both held_out and a validation corpus. Keep one of them.")
