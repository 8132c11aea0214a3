"""A second opinion on doubtful mentions, from a cross-encoder that reads their plausible candidates.

Shapes: M mentions with C candidates each; D of the mentions are doubtful, and K candidates of each may be read.
"""

import dataclasses
from typing import TYPE_CHECKING

import numpy as np

from kbel_jax.arrays import objects
from kbel_jax.config import CarefulConfig
from kbel_jax.inputs.tokens import pair
from kbel_jax.models.ranker import log_sum_exp
from kbel_jax.retrieval.batch import Batch
from kbel_jax.retrieval.protocol import Candidates
from kbel_jax.scoring.pair_text import entity_sides, mention_sides
from kbel_jax.scoring.protocol import Scorer

if TYPE_CHECKING:
    from kbel_jax.models.stages import RerankerStage

_LEAST_REST = 1e-6  # Of the probability, which rounding could take below zero.


def revised(scores: np.ndarray, best: np.ndarray, logits: np.ndarray, config: CarefulConfig) -> np.ndarray:
    """[D, C + 1] log probabilities, after [D, K] `logits` for the places `best`, with minus infinity if unread.

    The cross-encoder's NIL means "none of these". So it speaks for the rest as one: NIL, the unread candidates, and an
    entity that retrieval missed, which all keep their proportions.
    """
    earlier, is_read = np.take_along_axis(scores, best, 1), logits > -np.inf
    rest = np.log(np.maximum(1 - np.exp(earlier, dtype=float).sum(1, keepdims=True, where=is_read), _LEAST_REST))
    opinion = np.pad(logits, [(0, 0), (0, 1)], constant_values=config.nil_logit)
    both = config.earlier_weight * np.hstack([earlier, rest]) + config.weight * opinion
    both -= log_sum_exp(both, 1)
    scores = scores + both[:, -1:] - rest
    np.put_along_axis(scores, best, np.where(is_read, both[:, :-1], np.take_along_axis(scores, best, 1)), 1)
    return scores


@dataclasses.dataclass(frozen=True)
class SecondOpinion:
    first: Scorer
    stage: "RerankerStage"
    config: CarefulConfig

    def score(self, batch: Batch, candidates: Candidates) -> np.ndarray:
        scores = self.first.score(batch, candidates)
        (doubtful,) = ((np.exp(scores.max(1)) < self.config.below) & candidates.present.any(1)).nonzero()
        if len(doubtful):
            best = np.argsort(-scores[doubtful, :-1], axis=1, kind="stable")[:, : self.config.depth]
            places = doubtful[:, None], best
            is_plausible = scores[places] >= scores[places][:, :1] + np.log(self.config.least)
            logits = self._read(batch, doubtful, Candidates(*(part[places] for part in candidates)), is_plausible)
            scores[doubtful] = revised(scores[doubtful], best, logits, self.config)
        return scores

    def _read(self, batch: Batch, doubtful: np.ndarray, best: Candidates, is_plausible: np.ndarray) -> np.ndarray:
        """[D, K] logits. Each mention has its own budget of tokens, so that no link depends on its batch."""
        which, ranks = (is_plausible & best.present).nonzero()
        entities, places = entity_sides(self.stage, batch, best.rows[which, ranks], best.names[which, ranks])
        windows = objects(mention_sides(self.stage, batch, doubtful))
        pairs = objects(list(map(pair, windows[which], objects(entities)[places])))
        lengths = np.zeros(best.rows.shape, int)
        lengths[which, ranks] = [len(one.ids) for one in pairs]
        fits = (lengths.cumsum(1)[which, ranks] <= self.config.tokens) | (ranks == 0)
        logits = np.full(best.rows.shape, -np.inf)
        logits[which[fits], ranks[fits]] = self.stage.score(pairs[fits].tolist())
        return logits
