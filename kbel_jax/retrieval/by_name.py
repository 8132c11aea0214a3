"""Retrieval by a vector for each name, which the mention meets without its context."""

from collections.abc import Callable, Sequence

import numpy as np

from kbel_jax.arrays import numbered
from kbel_jax.index.index import Index
from kbel_jax.retrieval.batch import Batch
from kbel_jax.retrieval.dense import DenseRetriever, Found, Queries, owners_of
from kbel_jax.retrieval.scope import Scope


class ByName(DenseRetriever):
    def __init__(self, index: Index, scope: Scope, encode: Callable[[Sequence[str]], np.ndarray]) -> None:
        super().__init__(index, scope, scope.names)
        self._encode = encode

    def encode(self, batch: Batch) -> Queries:
        texts, of_mention = numbered(batch.expanded)
        return Queries(self._encode(texts), of_mention)

    def nearest(self, queries: Queries, size: int) -> Found:
        names = self._search.nearest(queries.vectors, 2 * size)  # Near names are often one entity's.
        return owners_of(names.of(queries.of_mention), self._scope, 2 * size)

    def similarities(self, queries: Queries, rows: np.ndarray, names: np.ndarray) -> np.ndarray:
        flat = self._index.dense.similarities(queries.vectors[queries.of_mention], names.reshape(len(names), -1))
        return flat.reshape(names.shape)
