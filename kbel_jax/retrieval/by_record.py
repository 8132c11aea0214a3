"""Retrieval by a vector for each record, which the mention meets in its context (paper, 3.2)."""

from typing import TYPE_CHECKING

import numpy as np

from kbel_jax.index.index import Index
from kbel_jax.retrieval.batch import Batch
from kbel_jax.retrieval.dense import DenseRetriever, Found, Queries
from kbel_jax.retrieval.scope import Scope

if TYPE_CHECKING:
    from kbel_jax.models.stages import RetrieverStage


class ByRecord(DenseRetriever):
    def __init__(self, index: Index, scope: Scope, stage: "RetrieverStage") -> None:
        super().__init__(index, scope, scope.rows)
        self._stage = stage

    def encode(self, batch: Batch) -> Queries:
        return Queries(self._stage.encode_mentions(self._stage.mention_tokens(batch.mentions)), np.arange(len(batch)))

    def nearest(self, queries: Queries, size: int) -> Found:
        mentions, rows, scores = self._search.nearest(queries.vectors, size)
        return Found(mentions, rows, self._index.names.shown(rows), scores)

    def similarities(self, queries: Queries, rows: np.ndarray, names: np.ndarray) -> np.ndarray:
        return np.broadcast_to(self._index.dense.similarities(queries.vectors, rows)[..., None], names.shape)
