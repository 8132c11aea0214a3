"""From pools to probabilities: cheap evidence ranks every candidate, and a cross-encoder reads those in doubt."""

from collections.abc import Sequence

import jax
import numpy as np

from kbel_jax.arrays import top
from kbel_jax.index.index import Index
from kbel_jax.inputs.tokens import pair
from kbel_jax.models.bundle import Model
from kbel_jax.models.ranker import MASKED, Evidence
from kbel_jax.records import Mention
from kbel_jax.retrieval.fusion import Pool
from kbel_jax.scoring.evidence import gather_evidence
from kbel_jax.scoring.meanings import Meanings

COSINE_SCALE = 20.0  # Turns cosines into logits.
_RANKER_BATCH = 8


def _normalised(logits: np.ndarray) -> np.ndarray:
    return logits - np.logaddexp.reduce(logits)


class Reranking:
    def __init__(self, index: Index, model: Model) -> None:
        self._index, self._model = index, model
        self._meanings = Meanings(index, model)
        self._weights, structure = jax.tree.flatten(model.ranker)
        self._rank = jax.jit(lambda weights, evidence: jax.tree.unflatten(structure, weights)(evidence))

    def __call__(self, mentions: Sequence[Mention], pools: Sequence[Pool], size: int) -> list[np.ndarray]:
        """For each mention, the log probability of each candidate of its pool, and lastly of NIL."""
        beliefs = self._by_evidence(pools, size) if self._model.ranker else [self._by_retriever(pool) for pool in pools]
        if self._model.reranker:
            self._cross_encode(mentions, pools, beliefs)
        return beliefs

    def _by_retriever(self, pool: Pool) -> np.ndarray:
        scale = COSINE_SCALE if self._model.retriever.network.config.cosine else 1.0
        return np.append(_normalised(scale * pool.similarities.max(1).astype(np.float64)), [-np.inf])

    def _by_evidence(self, pools: Sequence[Pool], size: int) -> list[np.ndarray]:
        assert self._model.ranker
        config, pending = self._model.ranker.config, []
        for start in range(0, len(pools), _RANKER_BATCH):  # The ranker runs while the next evidence is gathered.
            evidence = gather_evidence(pools[start : start + _RANKER_BATCH], self._index, self._meanings, config, size)
            rows = np.arange(_RANKER_BATCH) % len(evidence.present)  # One shape, so one compilation and one rounding.
            pending.append(self._rank(self._weights, Evidence(*(part[rows] for part in evidence))))
        scores = np.concatenate(pending, dtype=np.float64)
        return [np.append(row[: len(pool.rows)], row[-1]) for row, pool in zip(scores, pools, strict=False)]

    def _cross_encode(self, mentions: Sequence[Mention], pools: Sequence[Pool], beliefs: list[np.ndarray]) -> None:
        reranker, settings = self._model.reranker, self._model.linking
        assert reranker
        chosen = {
            number: top(belief[:-1], settings.rerank_depth)
            for number, belief in enumerate(beliefs)
            if np.exp(belief.max()) < settings.rerank_below
        }
        rows = sorted({row for number, places in chosen.items() for row in pools[number].rows[places].tolist()})
        spell = reranker.entity_text(self._index.schema)
        entities = dict(zip(rows, spell([self._index.entities[row] for row in rows]), strict=True))
        windows = reranker.mention_tokens([mentions[number] for number in chosen])
        pairs = [
            pair(window, entities[row])
            for window, (number, places) in zip(windows, chosen.items(), strict=True)
            for row in pools[number].rows[places].tolist()
        ]
        scores = np.split(reranker.score(pairs).astype(np.float64), np.cumsum([len(p) for p in chosen.values()]))
        for (number, places), score in zip(chosen.items(), scores, strict=False):
            belief = beliefs[number]
            if self._model.ranker:  # The cross-encoder shares out again what the evidence gave these candidates.
                belief[places] = _normalised(belief[places] + score) + np.logaddexp.reduce(belief[places])
            else:  # As in the paper its word is final, and candidates that it did not read keep their order below.
                belief[:-1] += MASKED
                belief[places] = _normalised(score)
