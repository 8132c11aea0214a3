"""Fitting the evidence ranker to examples. Shapes: B mentions of C candidates and NIL."""

import dataclasses
from collections.abc import Callable
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx

from kbel_jax.models.ranker import MASKED, Ranker, RankerConfig
from kbel_jax.training.loop import LoopConfig, train
from kbel_jax.training.optimizer import OptimizerConfig
from kbel_jax.training.ranker.examples import Examples

_BATCH = 256
_HARD = 20  # Candidates of a pool.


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


def _loss(ranker: Ranker, batch: Examples, _: jax.Array) -> jax.Array:
    """Each member learns alone, so that their errors differ."""
    return -jax.nn.logsumexp(jnp.where(batch.targets, ranker.each(batch.evidence), MASKED), -1).mean()


def _pruned(examples: Examples, ranker: Ranker, size: int, rng: np.random.Generator) -> Examples:
    """Pools of `size`: the right answers, the candidates that `ranker` likes best, and a quarter drawn at random."""
    scores = np.where(examples.targets, 1, log_probabilities(ranker, examples))[:, :-1]
    ranks = np.argsort(np.argsort(-scores, 1), 1)
    luck = np.where(ranks < size * 3 // 4, -1, rng.random(ranks.shape) + ~examples.present)
    rows, places = np.arange(examples.size)[:, None], np.argsort(luck, 1)[:, :size]
    targets = np.column_stack([examples.targets[rows, places], examples.targets[:, -1]])
    return Examples(
        examples.names[rows, places], examples.entities[rows, places], examples.present[rows, places], targets
    )


def hard_examples(examples: Examples, features: RankerConfig, config: FitConfig, seed: int) -> Examples:
    """Most of a pool teaches nothing. A small ranker, quickly fitted, picks the rest, and steps get 3 times as fast."""
    scout = Ranker(dataclasses.replace(features, width=32, members=1), nnx.Rngs(seed))
    fit(scout, examples, dataclasses.replace(config, steps=config.steps // 20 + 1), seed)
    return _pruned(examples, scout, _HARD, np.random.default_rng(seed))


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
    usable = np.flatnonzero(examples.targets.any(1))
    rng, needed = np.random.default_rng(seed), config.steps * config.batch_size
    order = np.concatenate([rng.permutation(usable) for _ in range(needed // len(usable) + 1)])
    batches = _Batches(examples, order[:needed].reshape(config.steps, -1))
    loop = LoopConfig(seed=seed, checkpoint_every=2000)
    train(ranker, _loss, batches, config.optimizer, loop, validate=validate, workdir=workdir, stage="ranker")


_apply = jax.jit(Ranker.__call__)


def log_probabilities(ranker: Ranker, examples: Examples) -> np.ndarray:
    """[B, C + 1]"""
    batches = np.arange(examples.size + -examples.size % _BATCH).reshape(-1, _BATCH) % examples.size
    scores = [np.asarray(_apply(ranker, examples.take(numbers).evidence)) for numbers in batches]
    return np.concatenate(scores)[: examples.size]


def in_kb_accuracy(ranker: Ranker, examples: Examples) -> float:
    best = log_probabilities(ranker, examples)[:, :-1].argmax(1)
    return float(examples.targets[np.arange(examples.size), best][~examples.targets[:, -1]].mean())
