"""Mining: the candidates that a reranker will be shown, and a retriever's hard negatives."""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kbel_jax.cluster.hosts import on_first_host, shared_out
from kbel_jax.linking.linker import Linker
from kbel_jax.models.bundle import Model
from kbel_jax.models.weights import digest_of, weights_of
from kbel_jax.storage import replacing_file
from kbel_jax.training.data.datasets import Example, Split, mentions_of
from kbel_jax.training.data.prepared import Kb, Prepared, key_of

EMPTY = -1  # The row of a place that a small KB could not fill.
_CHUNK = 1024  # Mentions whose documents are in memory together.


class Candidates(NamedTuple):
    """[mentions, K], best first."""

    rows: np.ndarray
    priors: np.ndarray  # What linking adds to the reranker's scores: an evidence ranker's log probabilities, or zeros.

    def is_gold(self, examples: Sequence[Example]) -> np.ndarray:
        marks = [
            [row in example.gold for row in rows] for example, rows in zip(examples, self.rows.tolist(), strict=True)
        ]
        return np.array(marks, bool).reshape(self.rows.shape)

    def with_gold(self, examples: Sequence[Example]) -> tuple["Candidates", int]:
        """For training: a gold entity that was not retrieved takes the worst place. Also says how many did."""
        missed = np.flatnonzero(~self.is_gold(examples).any(1)).tolist()
        rows = self.rows.copy()
        rows[missed, -1] = [examples[number].gold[0] for number in missed]
        return self._replace(rows=rows), len(missed)


class Miner:
    """Asks a `Linker` without its reranker, so that training sees the candidates that linking will."""

    def __init__(self, model: Model, prepared: Prepared) -> None:
        self._model, self._prepared = dataclasses.replace(model, reranker=None), prepared
        # The retriever's fingerprint covers only the entities' side.
        weights = [weights_of(model.retriever.network)] if model.retriever else []
        weights += [dict(model.ranker.weights)] if model.ranker else []
        self.key = key_of(model.encoder.fingerprint, list(map(digest_of, weights)), dataclasses.asdict(model.linking))

    def __call__(self, kb: Kb, split: Split, count: int) -> Candidates:
        if not split.examples:
            return Candidates(np.zeros((0, count), int), np.zeros((0, count), np.float32))
        key = key_of(self.key, kb.digest, kb.config.name_columns, split.digest, count)
        path = self._prepared.root / "candidates" / f"{key}.npy"
        if not on_first_host(path.exists):
            linker = Linker(self._prepared.index(kb, self._model), self._model)
            mined = shared_out(lambda examples: _mine(linker, kb, examples, count), split.examples)

            def save() -> None:
                with replacing_file(path) as temporary:
                    np.save(temporary, mined, allow_pickle=False)

            on_first_host(save)
        rows, millionths = np.load(path, allow_pickle=False).transpose(2, 0, 1)
        priors = np.log(np.maximum(millionths, 1) / 1e6) if self._model.ranker else np.zeros(rows.shape)
        return Candidates(rows, priors.astype(np.float32))


def _mine(linker: Linker, kb: Kb, examples: Sequence[Example], count: int) -> np.ndarray:
    """[mentions, K, 2]: each candidate's row, and its probability in millionths."""
    mined = np.full((len(examples), count, 2), EMPTY, np.int32)
    for start in range(0, len(examples), _CHUNK):
        links = linker.link_all(mentions_of(examples[start : start + _CHUNK]), top_k=count)
        for number, link in enumerate(links, start):
            found = [(kb.entities.row(candidate.id), round(candidate.score * 1e6)) for candidate in link.candidates]
            mined[number, : len(found)] = np.array(found)
    return mined
