"""The cross-encoder's objective (paper, 3.2): a softmax over each mention's candidates.

Shapes: B mentions with K candidates each.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np

from kbel_jax.cluster.hosts import shared_out
from kbel_jax.inputs.tokens import TokenBatch, Tokens, pad, pair
from kbel_jax.models.packing import packed
from kbel_jax.models.reranker import Reranker
from kbel_jax.models.stages import RerankerStage
from kbel_jax.training.config import TrainConfig
from kbel_jax.training.data.candidates import EMPTY, Candidates
from kbel_jax.training.data.datasets import Dataset, Example
from kbel_jax.training.data.spelling import Spelling
from kbel_jax.training.losses import softmax_loss
from kbel_jax.training.paper.objective import Objective

_CHUNK = 512  # Validation mentions whose pairs are in memory together.


class Batch(NamedTuple):
    pairs: TokenBatch  # B * K sequences.
    gold: Any  # [B, K]
    priors: Any  # [B, K]; -inf on an empty place.


class Mined(NamedTuple):
    """One dataset's candidates."""

    train: Candidates  # With the gold entity among them.
    validation: Candidates  # As retrieved.


def _pairs(mention: Tokens, rows: np.ndarray, spell: Callable[[int], Tokens]) -> list[Tokens]:
    return [Tokens([0]) if row == EMPTY else pair(mention, spell(row)) for row in rows.tolist()]


def _priors(candidates: Candidates) -> np.ndarray:
    return np.where(candidates.rows == EMPTY, np.float32(-np.inf), candidates.priors)


class RerankerObjective(Objective[RerankerStage]):
    def __init__(
        self, stage: RerankerStage, config: TrainConfig, datasets: Sequence[Dataset], mined: Sequence[Mined]
    ) -> None:
        super().__init__(stage, config, config.reranker, datasets, parts=config.reranker.micro_batches)
        self._mined, self._priors = mined, [_priors(candidates.train) for candidates in mined]
        self._length = stage.network.config.text.mention_tokens + stage.network.config.text.entity_tokens

    def batch(self, examples: list[tuple[int, int]], rng: np.random.Generator) -> Batch:
        pairs, gold = [], []
        for d, m in examples:
            spelling, rows = self.spellings[d], self._mined[d].train.rows[m]
            example = self.datasets[d].train.examples[m]
            pairs += _pairs(spelling.mention(example), rows, functools.partial(spelling.visit, rng=rng))
            gold.append(np.isin(rows, example.gold))
        tokens = packed(pad(pairs, self._length), self.settings.micro_batches)
        return Batch(tokens, np.array(gold), np.array([self._priors[d][m] for d, m in examples]))

    def largest_batch(self) -> Batch:
        gold = np.ones((self.settings.batch_size, self.config.linking.rerank_depth), bool)
        return Batch(pad([], self._length, gold.size), gold, np.zeros(gold.shape, np.float32))

    def loss(self, network: Reranker, batch: Batch, key: jax.Array) -> jax.Array:
        scores = network.scores(batch.pairs, self.compute, key).reshape(batch.gold.shape)
        return softmax_loss(scores + batch.priors, batch.gold, batch.priors > -np.inf)

    def validate(self, network: Reranker) -> dict[str, float]:
        """A mention whose entity was not retrieved counts as wrong."""
        stage = RerankerStage(network, self.stage.tokenizer, self.stage.schema)
        right = sum(
            count_right(stage, spelling, dataset.validation.examples, mined.validation)
            for spelling, dataset, mined in zip(self.spellings, self.datasets, self._mined, strict=True)
        )
        return {"accuracy": right / sum(len(dataset.validation.examples) for dataset in self.datasets)}


def count_right(stage: RerankerStage, spelling: Spelling, examples: Sequence[Example], candidates: Candidates) -> int:
    """How many mentions the reranker gives to a gold entity. Those that have none to choose are not even read."""
    is_gold, priors, right = candidates.is_gold(examples), _priors(candidates), 0
    winnable = np.flatnonzero(is_gold.any(1)).tolist()
    for start in range(0, len(winnable), _CHUNK):
        numbers = winnable[start : start + _CHUNK]
        pairs = [p for n in numbers for p in _pairs(spelling.mention(examples[n]), candidates.rows[n], spelling.entity)]
        scores = shared_out(stage.score, pairs).reshape(len(numbers), -1) + priors[numbers]
        best_gold, best_other = (np.where(m, scores, -np.inf).max(1) for m in (is_gold[numbers], ~is_gold[numbers]))
        # Ties count against the gold entity, which would otherwise win by its place in the retriever's order.
        right += int(np.count_nonzero(best_gold > best_other))
    return right
