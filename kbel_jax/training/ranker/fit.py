"""Fitting the evidence ranker to examples. Shapes: B mentions of C candidates and NIL."""

import dataclasses
from collections.abc import Callable
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np

from kbel_jax.models.ranker import MASKED, Ranker
from kbel_jax.training.loop import LoopConfig, train
from kbel_jax.training.optimizer import OptimizerConfig
from kbel_jax.training.ranker.examples import Examples
from kbel_jax.training.ranker.network import RankerNetwork

_BATCH = 256


@dataclasses.dataclass(frozen=True, kw_only=True)
class FitConfig:
    steps: int = 6000
    batch_size: int = 64
    optimizer: OptimizerConfig = OptimizerConfig(
        learning_rate=4e-3, warmup_epochs=0.05, weight_decay=0.2, epsilon=1e-8, bias_correction=True
    )


@dataclasses.dataclass(frozen=True)
class _Batches:
    """Not a Grain dataset, because `kbel train` also runs where Grain has no build."""

    examples: Examples
    numbers: np.ndarray  # [steps, B]

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, step: int) -> Examples:
        return self.examples.take(self.numbers[step])


def _loss(network: RankerNetwork, batch: Examples, _: jax.Array) -> jax.Array:
    """Each member learns alone, so that their errors differ."""
    scores, targets = network(batch.evidence), batch.targets[:, None]
    unfound = jnp.log(1.0001 - jnp.exp(scores).sum(-1))
    return -jnp.where(targets.any(-1), jax.nn.logsumexp(jnp.where(targets, scores, MASKED), -1), unfound).mean()


def fitted(
    start: Ranker,
    examples: Examples,
    config: FitConfig,
    seed: int,
    *,
    validate: Callable[[Ranker], dict[str, float]] | None = None,
    workdir: Path | None = None,
) -> Ranker:
    """A mention whose entity was not retrieved is passed over, unless the ranker has an output for that."""
    usable = np.flatnonzero(examples.targets.any(1) | start.config.unfound)
    rng, needed = np.random.default_rng(seed), config.steps * config.batch_size
    order = np.concatenate([rng.permutation(usable) for _ in range(needed // len(usable) + 1)])
    batches = _Batches(examples, order[:needed].reshape(config.steps, -1))
    network, loop = RankerNetwork.of(start), LoopConfig(seed=seed, checkpoint_every=2000)
    check = (lambda trained: validate(trained.ranker())) if validate else None
    train(network, _loss, batches, config.optimizer, loop, validate=check, workdir=workdir, stage="ranker")
    return network.ranker()


def log_probabilities(ranker: Ranker, examples: Examples) -> np.ndarray:
    """[B, C + 1]"""
    parts = (examples.take(slice(start, start + _BATCH)) for start in range(0, examples.size, _BATCH))
    return np.concatenate([ranker(part.evidence) for part in parts])


def in_kb_accuracy(ranker: Ranker, examples: Examples) -> float:
    best = log_probabilities(ranker, examples)[:, :-1].argmax(1)
    return float(examples.targets[np.arange(examples.size), best][~examples.targets[:, -1]].mean())
