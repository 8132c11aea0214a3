"""One batch from mentions to links: retrieve, score, decide. Shapes: M mentions, C candidates of each."""

import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from kbel_jax.arrays import paired
from kbel_jax.index.index import Index
from kbel_jax.linking.composition import pool_size, retriever_of, scorer_of, threads_for
from kbel_jax.linking.output import MOST_CANDIDATES, TOP_K
from kbel_jax.models.bundle import Model
from kbel_jax.models.labels import Labels
from kbel_jax.records import Candidate, Link, Mention
from kbel_jax.retrieval.batch import Batch
from kbel_jax.retrieval.documents import Documents
from kbel_jax.retrieval.priors import Priors
from kbel_jax.retrieval.protocol import EMPTY, Candidates
from kbel_jax.retrieval.scope import Conditions, Scope

if TYPE_CHECKING:
    from kbel_jax.detection.detect import Detection


class Pipeline:
    """It never changes, so threads may share it."""

    def __init__(self, index: Index, model: Model, conditions: Conditions = (), careful: bool = False) -> None:
        self.index, self.model, self.scope = index, model, Scope.of(index, conditions)
        self.priors, self.pool_size = Priors(model.labels or Labels(), index), pool_size(model)
        self.retriever, self.careful = retriever_of(model, index, self.scope, self.priors), careful
        self.scorer = scorer_of(model, self.priors, careful)

    def over(self, index: Index, conditions: Conditions = ()) -> "Pipeline":
        """The same stages for this index, under these further conditions."""
        return Pipeline(index, self.model, self.scope.conditions + conditions, self.careful)

    @property
    def threads(self) -> int:
        return threads_for(self.model, self.careful)

    @functools.cached_property
    def most_namesakes(self) -> int:
        return int(np.diff(self.scope.owners.starts).max())

    @functools.cached_property
    def detection(self) -> "Detection":
        from kbel_jax.detection.detect import Detection  # Its patterns take time to compile.

        return Detection(self.index, self.model.encoder.tokenizer)

    def retrieve(self, batch: Batch) -> Candidates:
        """The pool that is scored, and the runners-up that fill a list of the usual length."""
        return self.retriever.retrieve(batch, max(self.pool_size, TOP_K))

    def link(self, mentions: Sequence[Mention], top_k: int, documents: Documents | None = None) -> list[Link]:
        batch = Batch(mentions, self.index, self.model, documents)
        candidates = self.retrieve(batch)
        scores = self.scorer.score(batch, candidates.first(self.pool_size))
        order = np.argsort(-scores[:, :-1], axis=1, kind="stable")
        rows = np.hstack([np.take_along_axis(candidates.rows, order, 1), candidates.rows[:, self.pool_size :]])
        if top_k > rows.shape[1]:
            rows = _lengthened(rows, self.retriever.retrieve(batch, MOST_CANDIDATES).rows)
        return self._links(mentions, rows[:, :top_k], np.take_along_axis(scores, order, 1), scores[:, -1])

    def _links(self, mentions: Sequence[Mention], rows: np.ndarray, scores: np.ndarray, nil: np.ndarray) -> list[Link]:
        """`rows` and their `scores` are best first. Rows beyond the scores have no chance."""
        present, is_nil = rows != EMPTY, nil > scores[:, 0]
        probabilities = np.zeros(rows.shape)
        probabilities[:, : scores.shape[1]] = _probabilities(scores[:, : rows.shape[1]])
        ids = self.index.entities.ids.strings(rows[present])
        names = self.index.names.texts.strings(self.index.names.shown(rows[present]))
        listed = tuple(map(Candidate, ids.tolist(), names.tolist(), probabilities[present].tolist()))
        ends, counts = present.sum(1).cumsum(), present.sum(1)
        entities = np.where(is_nil, None, ids[ends - counts])
        confidences = np.where(is_nil, _probabilities(nil), probabilities[:, 0])
        answers = zip(
            mentions, entities.tolist(), confidences.tolist(), (ends - counts).tolist(), ends.tolist(), strict=True
        )
        return [
            Link(mention.start, mention.end, mention.surface, entity, confidence, listed[start:end])
            for mention, entity, confidence, start, end in answers
        ]


def _probabilities(scores: np.ndarray) -> np.ndarray:
    return np.exp(np.minimum(scores, 0)).round(6)


def _lengthened(rows: np.ndarray, more: np.ndarray) -> np.ndarray:
    """Each mention's `rows`, and then those of `more` that are new."""
    mentions = np.arange(len(rows))[:, None]
    both = np.hstack([rows, np.where(np.isin(paired(mentions, more), paired(mentions, rows)), EMPTY, more)])
    return np.take_along_axis(both, np.argsort(both == EMPTY, axis=1, kind="stable"), 1)
