"""A second look in a sketched index: the retriever encodes a mention's likeliest names when they are needed."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from kbel_jax.index.arrays import top
from kbel_jax.index.index import Index
from kbel_jax.linking.retrieve import Pool
from kbel_jax.models.bundle import Model

_REMEMBERED = 30_000  # Vectors, of under a kilobyte each.


class Reading:
    def __init__(self, index: Index, model: Model) -> None:
        self._index, self._model = index, model
        self._remembered: dict[str, np.ndarray] = {}

    def _vectors(self, texts: Sequence[str]) -> dict[str, np.ndarray]:
        if len(self._remembered) > _REMEMBERED:
            self._remembered = {}  # A new dict, because another thread may be using the old one.
        known, retriever = self._remembered, self._model.retriever
        if fresh := [text for text in dict.fromkeys(texts) if text not in known]:
            vectors = retriever.encode_entities(retriever.name_tokens(fresh)).astype(np.float16)
            known.update(zip(fresh, vectors, strict=True))
        return known

    def __call__(self, pools: Sequence[Pool]) -> list[Pool]:
        """The pools, with the retriever's similarities in place of the sketch's for the names that it liked best."""
        chosen, texts = [], []
        for pool in pools:
            assert pool.query
            names, first = np.unique(pool.names, return_index=True)
            chosen.append(np.sort(names[top(pool.similarities.ravel()[first], self._model.linking.read_depth)]))
            texts.append([pool.query.phrase.text, *self._index.names.texts.take(chosen[-1])])
        known = self._vectors([text for group in texts for text in group])
        result = []
        for pool, names, group in zip(pools, chosen, texts, strict=True):
            vectors = np.array([known[text] for text in group], np.float32)
            places = names.searchsorted(pool.names).clip(max=len(names) - 1)
            read = names[places] == pool.names
            similarities = np.where(read, np.einsum("vh,h->v", vectors[1:], vectors[0])[places], pool.similarities)
            result.append(dataclasses.replace(pool, similarities=similarities, read=read))
        return result
