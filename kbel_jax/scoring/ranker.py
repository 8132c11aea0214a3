"""Scoring by cheap evidence, which a small network weighs."""

import dataclasses

import numpy as np

from kbel_jax.models.ranker import Ranker
from kbel_jax.retrieval.batch import Batch
from kbel_jax.retrieval.priors import Priors
from kbel_jax.retrieval.protocol import Candidates
from kbel_jax.scoring.evidence import gather_evidence
from kbel_jax.scoring.pool import Pool


@dataclasses.dataclass(frozen=True)
class EvidenceRanker:
    ranker: Ranker
    priors: Priors

    def score(self, batch: Batch, candidates: Candidates) -> np.ndarray:
        scores = self.ranker(gather_evidence(Pool(batch, candidates, self.priors), self.ranker.config))
        scores[:, :-1][~candidates.present] = -np.inf
        return scores
