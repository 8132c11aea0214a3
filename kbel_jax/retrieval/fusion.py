"""Hybrid retrieval: a dense retriever and the lexical searches vote by reciprocal rank (Cormack et al., 2009).

Shapes: M mentions; E entries, each a mention and an entity that some search found for it.
"""

from collections.abc import Sequence

import numpy as np

from kbel_jax.arrays import Groups, Hits, PairSet, distinct_pairs
from kbel_jax.retrieval import lexical
from kbel_jax.retrieval.batch import Batch
from kbel_jax.retrieval.dense import DenseRetriever, Found, by_rank, owners_of
from kbel_jax.retrieval.priors import Priors
from kbel_jax.retrieval.protocol import EMPTY, Candidates
from kbel_jax.retrieval.scope import Scope

_CONTEXT_BUDGET, _NAMESAKES_BUDGET = 1000, 10_000  # Postings read for one mention's context.
_NAMESAKES = 8  # Above this, a pool cannot be sure to hold them all, and context must choose among them.
_DESCRIPTION = 9  # Words. A mention this long describes an entity more than it names one.
_REMEMBERED = 4  # Entities that a wording's labels put in its pool.


def _concatenated[Parts: (Found, Hits)](parts: Sequence[Parts]) -> Parts:
    return type(parts[0])(*map(np.concatenate, zip(*parts, strict=True)))


class _Entries:
    def __init__(self, found: Sequence[Found], listed: Sequence[Hits], mentions: int) -> None:
        """`found` has entities with the names that they were found by, and `listed` has rows."""
        self._named, hits = _concatenated(found), _concatenated(listed)
        both = np.append(self._named.mentions, hits.queries), np.append(self._named.rows, hits.items)
        owners, self.rows, places = distinct_pairs(*both)
        self.mentions, self._pairs = Groups(owners, mentions), PairSet(owners, self.rows)
        self._entries = places[: len(self._named.rows)]
        parts = np.split(self._entries, np.cumsum([len(one.rows) for one in found[:-1]]))
        self.by_search = [Groups(part, len(owners)).max(one.scores) for part, one in zip(parts, found, strict=True)]

    def scores(self, mentions: np.ndarray, rows: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """[E]: the best of the scores that each entry has among these, or 0."""
        which, entries = self._pairs.matches(mentions, rows)
        return Groups(entries, len(self.rows)).max(scores[which])

    def votes(self, scores: np.ndarray, bonus: np.ndarray, stride: float) -> np.ndarray:
        """[E]: what one ranking gives. A longer stride makes its lower ranks count for less."""
        votes, (found,) = np.zeros(len(scores)), (scores > 0).nonzero()
        order, ranks = self.mentions.where(found).ranked(scores[found] + bonus[found])
        votes[found[order]] = 1 / (2 + stride * (ranks + 1))
        return votes

    def best_names(self, shown: np.ndarray) -> np.ndarray:
        """[E, 3]: the two names that matched best, and the shown one, which also stands in for those."""
        entries, names, places = distinct_pairs(self._entries, self._named.names)
        sums, groups = np.bincount(places, np.maximum(self._named.scores, 0)), Groups(entries, len(self.rows))
        first = groups.argmax(sums)
        sums[first[first >= 0]] = -1
        second = groups.argmax(sums)
        best = np.where(first >= 0, names[first], shown)
        return np.column_stack([best, np.where(second >= 0, names[second], best), shown])


class Fusion:
    def __init__(self, dense: DenseRetriever, scope: Scope, priors: Priors) -> None:
        self._dense, self._scope, self._priors = dense, scope, priors

    def _of_mentions(self, batch: Batch, names: Hits, size: int) -> Found:
        """A mention is searched for both as it is written and with its abbreviations written out."""
        written = np.where(batch.written_phrase == batch.phrase, -1, batch.written_phrase)
        return _concatenated([owners_of(names.of(phrase), self._scope, size) for phrase in (batch.phrase, written)])

    def _allowed(self, rows: Hits) -> Hits:
        return rows if self._scope.rows is None else rows.take(self._scope.rows[rows.items])

    def _remembered(self, batch: Batch) -> Hits:
        meant = self._priors.meanings.of(self._priors.asked(batch)[1]).best(_REMEMBERED)
        return self._allowed(meant)

    def _described(self, batch: Batch, whole: Hits, size: int) -> Hits:
        """The records that mean most nearly what each mention does, unless it is a name as it stands."""
        phrases = batch.phrases
        (asked,) = (Groups(whole.queries, len(phrases)).max(whole.scores) < 1).nonzero()
        if not (len(asked) and batch.model.token_vectors):
            return whole.take(asked[:0])
        vectors = batch.model.token_vectors.encode_phrases(phrases.texts[asked].tolist())
        rows = batch.lexical.meanings.records.nearest(vectors, size)
        return self._allowed(rows._replace(queries=asked[rows.queries])).of(batch.phrase)

    def _context_budgets(self, batch: Batch, best: Hits) -> np.ndarray:
        namesakes = Groups(best.queries, len(batch.phrases)).max(self._scope.owners.lengths(best.items))
        return np.where(namesakes[batch.phrase] > _NAMESAKES, _NAMESAKES_BUDGET, _CONTEXT_BUDGET)

    def retrieve(self, batch: Batch, size: int) -> Candidates:
        scope, names, count = self._scope, batch.index.names, size // 2 + 1
        queries, prominence = self._dense.encode(batch), batch.lexical.records.prominence
        whole = lexical.spelled_whole(batch, scope, count)
        searches = whole, *lexical.spelled_alike(batch, scope, count)
        found = [*(self._of_mentions(batch, hits, size) for hits in searches), self._dense.nearest(queries, count)]
        context = lexical.holding_context(batch, scope, self._context_budgets(batch, whole.best(1)))
        said = lexical.holding_phrase(batch, scope)
        said = said._replace(scores=said.scores + 0.3 * prominence[said.items]).best(2 * count).of(batch.phrase)
        nearby, remembered = context.best(count // 2 + 1), self._remembered(batch)
        identified = self._allowed(batch.identifiers.found)
        described = self._described(batch, whole, size)

        entries = _Entries(found, [said, nearby, remembered, identified, described], len(batch))
        by_whole, alike, inside, by_vector = entries.by_search
        by_name = [np.maximum(alike, by_whole), np.maximum(inside, by_whole), by_vector]
        by_words, by_context = entries.scores(*said), entries.scores(*context)
        # What the record and prominence add can reorder near ties, such as namesakes, and little else.
        bonus = np.tanh((by_words + by_context) / 2) + prominence[entries.rows]
        votes = sum(entries.votes(scores, 0.03 * bonus, 1) for scores in by_name)
        votes += entries.votes(np.max(by_name, 0), 0.4 * bonus, 1)
        length = np.minimum((batch.phrases.lengths[batch.phrase] - 1) / (_DESCRIPTION - 1), 1)[entries.mentions.owners]
        votes += (1 + 3 * length) * entries.votes(by_words, 0.3 * by_context, 1.5)
        votes += 1.5 * entries.votes(entries.scores(*described), 0 * bonus, 1)
        votes += entries.votes(entries.scores(*nearby), 0 * bonus, 2)
        votes += entries.scores(*remembered) > 0
        votes += 4 * entries.scores(*identified)

        order, ranks = entries.mentions.ranked(votes)
        grid = by_rank(entries.mentions, ranks, size)
        rows, best_names = entries.rows[order[grid]], entries.best_names(names.shown(entries.rows))[order[grid]]
        similarities = self._dense.similarities(queries, rows, best_names)
        return Candidates(np.where(grid == EMPTY, EMPTY, rows), best_names, similarities)
