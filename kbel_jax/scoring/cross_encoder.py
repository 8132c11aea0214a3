"""Scoring by a cross-encoder, which reads the best candidates of an earlier scorer (paper, 3.2)."""

import dataclasses
from typing import TYPE_CHECKING

import numpy as np

from kbel_jax.arrays import objects
from kbel_jax.inputs.tokens import pair
from kbel_jax.models.ranker import MASKED, log_sum_exp
from kbel_jax.retrieval.batch import Batch
from kbel_jax.retrieval.protocol import Candidates
from kbel_jax.scoring.protocol import Scorer

if TYPE_CHECKING:
    from kbel_jax.models.stages import RerankerStage


@dataclasses.dataclass(frozen=True)
class CrossEncoder:
    """As in the paper, its word is final. Candidates that it did not read keep their order below."""

    first: Scorer
    stage: "RerankerStage"
    depth: int  # It reads this many candidates...
    below: float  # ...of the mentions whose confidence is below this.

    def score(self, batch: Batch, candidates: Candidates) -> np.ndarray:
        scores = self.first.score(batch, candidates)
        mentions = (np.exp(scores.max(1)) < self.below).nonzero()[0][:, None]
        best = np.argsort(-scores[mentions[:, 0], :-1], axis=1, kind="stable")[:, : self.depth]
        if len(mentions):
            logits = self._read(batch, mentions[:, 0], candidates.rows[mentions, best])
            self._revise(scores, mentions, best, logits)
        return scores

    def _revise(self, scores: np.ndarray, mentions: np.ndarray, best: np.ndarray, logits: np.ndarray) -> None:
        scores[mentions[:, 0], :-1] += MASKED
        scores[mentions, best] = logits - log_sum_exp(logits, 1)

    def _read(self, batch: Batch, mentions: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """The logit of each of these mentions with each of its rows."""
        which, _ = (present := rows >= 0).nonzero()
        distinct, places = np.unique(rows[present], return_inverse=True)
        spell = self.stage.entity_text(batch.index.schema)
        entities = objects(spell([batch.index.entities[row] for row in distinct.tolist()]))
        windows = objects(self.stage.mention_tokens([batch.mentions[number] for number in mentions.tolist()]))
        logits = np.full(rows.shape, -np.inf)
        logits[present] = self.stage.score(list(map(pair, windows[which], entities[places])))
        return logits


class Cascade(CrossEncoder):
    """It only shares out again what the earlier scorer gave the candidates that it reads."""

    def _revise(self, scores: np.ndarray, mentions: np.ndarray, best: np.ndarray, logits: np.ndarray) -> None:
        earlier = scores[mentions, best]
        scores[mentions, best] = earlier + logits - log_sum_exp(earlier + logits, 1) + log_sum_exp(earlier, 1)
