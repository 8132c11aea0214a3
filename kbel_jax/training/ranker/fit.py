"""Fitting the evidence ranker to examples. Shapes: B mentions of C candidates and NIL."""

import dataclasses
from collections.abc import Callable
from pathlib import Path

import grain
import jax
import jax.numpy as jnp
import numpy as np

from kbel_jax.models.ranker import MASKED, Evidence, Ranker
from kbel_jax.training.loop import LoopConfig, train
from kbel_jax.training.optimizer import OptimizerConfig
from kbel_jax.training.ranker.examples import Examples

_BATCH = 256


@dataclasses.dataclass(frozen=True, kw_only=True)
class FitConfig:
    steps: int = 8000
    batch_size: int = 64
    optimizer: OptimizerConfig = OptimizerConfig(
        learning_rate=4e-3, warmup_epochs=0.05, weight_decay=0.05, epsilon=1e-8, bias_correction=True
    )


def _loss(ranker: Ranker, batch: Examples, _: jax.Array) -> jax.Array:
    """Each member learns alone, so that their errors differ."""
    return -jax.nn.logsumexp(jnp.where(batch.targets, ranker.each(batch.evidence), MASKED), -1).mean()


def fit(
    ranker: Ranker,
    examples: Examples,
    config: FitConfig,
    seed: int,
    *,
    validate: Callable[[Ranker], dict[str, float]] | None = None,
    workdir: Path | None = None,
) -> None:
    """A mention whose entity was not retrieved has no right place in its pool, and is passed over."""
    (usable,) = examples.targets.any(1).nonzero()
    rng, needed = np.random.default_rng(seed), config.steps * config.batch_size
    order = np.concatenate([rng.permutation(usable) for _ in range(needed // len(usable) + 1)])
    batches = grain.MapDataset.source(order[:needed].reshape(config.steps, -1)).map(examples.take)
    loop = LoopConfig(seed=seed, checkpoint_every=2000)
    train(ranker, _loss, batches, config.optimizer, loop, validate=validate, workdir=workdir, stage="ranker")


_apply = jax.jit(Ranker.__call__)


def log_probabilities(ranker: Ranker, examples: Examples) -> np.ndarray:
    """[B, C + 1]"""
    batches = np.arange(examples.size + -examples.size % _BATCH).reshape(-1, _BATCH) % examples.size
    evidence: list[Evidence] = [examples.take(numbers).evidence for numbers in batches]
    return np.concatenate([_apply(ranker, part) for part in evidence])[: examples.size]


def in_kb_accuracy(ranker: Ranker, examples: Examples) -> float:
    best = log_probabilities(ranker, examples)[:, :-1].argmax(1)
    return float(examples.targets[np.arange(examples.size), best][~examples.targets[:, -1]].mean())
