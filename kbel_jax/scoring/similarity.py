"""Scoring by the retriever's vectors alone."""

import numpy as np

from kbel_jax.models.ranker import log_sum_exp
from kbel_jax.retrieval.batch import Batch
from kbel_jax.retrieval.protocol import Candidates

COSINE_SCALE = 20.0  # Turns cosines into logits.


class Similarity:
    """It never answers NIL."""

    def __init__(self, scale: float) -> None:
        self._scale = scale

    def score(self, batch: Batch, candidates: Candidates) -> np.ndarray:
        logits = np.where(candidates.present, self._scale * candidates.similarities.max(2).astype(float), -np.inf)
        return np.column_stack([logits - log_sum_exp(logits, 1), np.full(len(batch), -np.inf)])
