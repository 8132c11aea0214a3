"""Candidate generation: several searches vote for the places in each mention's pool."""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kbel_jax.arrays import find, top
from kbel_jax.index.index import Index
from kbel_jax.index.names import acronym_keys
from kbel_jax.models.bundle import Model
from kbel_jax.records import Mention
from kbel_jax.retrieval.contexts import Context, Phrase, Query, queries
from kbel_jax.retrieval.priors import Precedents
from kbel_jax.retrieval.scope import Scope

NAMES_PER_CANDIDATE = 3
_TRIGRAM_BUDGET, _WORD_BUDGET = 60_000, 20_000  # Postings read for one search.
_NAMESAKES = 2000  # Owners of one name that context may choose among.

Hits = tuple[np.ndarray, np.ndarray]  # Names or rows, and their scores.


@dataclasses.dataclass(frozen=True)
class Pool:
    """One mention's candidates, in row order."""

    rows: np.ndarray  # [C]
    names: np.ndarray  # [C, NAMES_PER_CANDIDATE]: the two that matched best, and the shown one.
    similarities: np.ndarray  # [C, NAMES_PER_CANDIDATE]: dot products with the mention's vector.
    query: Query | None  # Absent without a lexical index.
    precedents: np.ndarray | None  # [C, features]; absent if the model remembers no labels.

    def keeping(self, kept: np.ndarray) -> "Pool":
        arrays = {name: value[kept] for name, value in vars(self).items() if isinstance(value, np.ndarray)}
        return dataclasses.replace(self, **arrays)


class _Matches(NamedTuple):
    """The entities that own a name which some search found."""

    rows: np.ndarray  # [E], sorted.
    scores: np.ndarray  # [E, searches]: the best of each row's names.
    names: np.ndarray  # [E, 2]: its best two names.


def _allowed(hits: Hits, mask: np.ndarray | None) -> Hits:
    return hits if mask is None else (hits[0][mask[hits[0]]], hits[1][mask[hits[0]]])


def _best(hits: Hits, count: int) -> Hits:
    places = top(hits[1], count)
    return hits[0][places], hits[1][places]


def _score_of(rows: np.ndarray, hits: Hits) -> np.ndarray:
    return np.append(hits[1], [0])[find(hits[0], rows)]


class Retrieval:
    def __init__(self, index: Index, model: Model) -> None:
        self._index, self._model = index, model
        self._by_name = model.retriever.network.config.unit == "name"
        self._context: Context | None = None
        self._precedents = Precedents(model.memory, index) if model.memory else None

    def pools(self, mentions: Sequence[Mention], size: int, scope: Scope) -> list[Pool]:
        retriever = self._model.retriever
        asked: Sequence[Query | None] = [None] * len(mentions)
        if self._model.needs_lexical and self._index.lexical:
            asked, self._context = queries(mentions, self._index.lexical, retriever.tokenizer, self._context)
        if self._by_name:  # The retriever reads the mention with its abbreviations written out.
            mentions = [Mention(q.phrase.text if q else m.surface) for m, q in zip(mentions, asked, strict=True)]
        numbers = {mention: number for number, mention in enumerate(dict.fromkeys(mentions))}
        vectors = (self._index.sketch or retriever.encode_mentions)(retriever.mention_tokens(list(numbers)))
        nearest = scope.dense.search(vectors, 2 * size if self._by_name else size)
        matches: dict[tuple[int, Phrase | None], _Matches] = {}
        pools = []
        for mention, query in zip(mentions, asked, strict=True):
            number = numbers[mention]
            key = (number, query.written if query else None)
            if key not in matches:
                matches[key] = self._match_names(nearest[number], query, size, scope)
            rows = self._choose(
                matches[key], nearest[number], query if self._model.linking.lexical else None, size, scope
            )
            pools.append(self._pool(rows, matches[key], vectors[number], query))
        return pools

    def _spelling_hits(self, phrase: Phrase, count: int, scope: Scope) -> tuple[Hits, Hits]:
        """Names spelled like the mention, and names that lie inside it."""
        assert self._index.lexical
        search = self._index.lexical.names
        weights = search.trigrams.idf[phrase.trigrams] ** 2
        names, shared = _allowed(search.trigrams.accumulate(phrase.trigrams, weights, _TRIGRAM_BUDGET), scope.names)
        norms = search.norms[names]
        cosine = shared / (norms * phrase.norm)
        alike, inside = _best((names, cosine), 3 * count), _best((names, cosine * (shared / norms**2) ** 2), count)
        # Whole phrases are looked up as well, because the budget can pass over a name made of common trigrams.
        keys = np.concatenate([phrase.whole, phrase.phrases, acronym_keys(phrase.acronyms)])
        which, exact = search.holding(keys, 2 * count)
        scores = np.where(
            which > len(phrase.phrases), 0.5 / len(phrase.words) ** 0.5, search.norms[exact] / phrase.norm
        )
        scores[which == 0] = 1
        exact, scores = _best(_allowed((exact, np.minimum(scores, 1)), scope.names), count)
        return tuple((np.append(hits[0], exact), np.append(hits[1], scores)) for hits in (alike, inside))  # type: ignore[return-value]

    def _match_names(self, nearest: Hits, query: Query | None, size: int, scope: Scope) -> _Matches:
        searches = [[nearest] if self._by_name else [], [], []]
        if query and self._model.linking.lexical:
            for phrase in dict.fromkeys((query.phrase, query.written)):
                for found, hits in zip(searches[1:], self._spelling_hits(phrase, size, scope), strict=True):
                    found.append(hits)
        listed = [(search, *hits) for search, found in enumerate(searches) for hits in found]
        names, places = np.unique(np.concatenate([np.zeros(0, int), *(n for _, n, _ in listed)]), return_inverse=True)
        if not len(names):
            return _Matches(names, np.zeros((0, len(searches))), np.zeros((0, 2), int))
        scores = np.full((len(names), len(searches)), -np.inf)
        columns = np.repeat([search for search, _, _ in listed], [len(n) for _, n, _ in listed])
        np.maximum.at(scores, (places, columns), np.concatenate([s for _, _, s in listed]))
        which, rows = self._index.names.owners.gather(names, _NAMESAKES if scope.rows is None else None)
        rows, which = _allowed((rows, which), scope.rows)
        order = np.lexsort((-np.maximum(scores, 0).sum(1)[which], rows))
        rows, which = rows[order], which[order]
        (first,) = np.append([True], rows[1:] != rows[:-1]).nonzero()
        second = np.minimum(first + 1, np.append(first[1:], [len(rows)]) - 1)
        best_two = np.column_stack([names[which[first]], names[which[second]]])
        return _Matches(rows[first], np.maximum.reduceat(scores[which], first), best_two)

    def _choose(self, matches: _Matches, nearest: Hits, query: Query | None, size: int, scope: Scope) -> np.ndarray:
        rankings = [] if self._by_name else [(1.0, nearest[0])]
        if not query:
            return np.sort(matches.rows[top(matches.scores[:, 0], size)] if self._by_name else nearest[0])
        assert self._index.lexical
        records = self._index.lexical.records
        weights = records.postings.idf[query.terms] * query.rarity * query.closeness
        own = query.distance == 0
        said = _allowed(records.postings.accumulate(query.terms[own], weights[own], _WORD_BUDGET), scope.rows)
        around = _allowed(records.postings.accumulate(query.terms[~own], weights[~own], _WORD_BUDGET), scope.rows)
        # What the context and prominence add can reorder near ties, such as namesakes, and little else.
        backing = _score_of(matches.rows, around) + _score_of(matches.rows, said)
        backing += _score_of(matches.rows, query.context.support)
        bonus = np.tanh(backing / 2) + records.prominence[matches.rows]
        for scores in matches.scores.T:
            (found,) = np.isfinite(scores).nonzero()
            rankings.append((1.0, matches.rows[found[top(scores[found] + 0.03 * bonus[found], size)]]))
        rankings.append((1.0, matches.rows[top(np.maximum(matches.scores, 0).max(1) + 0.4 * bonus, size)]))
        prominent = 0.3 * records.prominence[said[0]]
        rankings.append((1.5, _best((said[0], said[1] + prominent + 0.3 * _score_of(said[0], around)), size)[0]))
        rankings.append((4.0, _best(around, size // 4)[0]))
        if self._precedents and (meant := list(filter(scope.allows, self._precedents.rows(query.phrase)))):
            rankings.append((0.0, np.array(meant)))
        rows = np.concatenate([ranking for _, ranking in rankings])
        costs = np.concatenate([stride * np.arange(1, len(ranking) + 1) for stride, ranking in rankings])
        distinct, places = np.unique(rows, return_inverse=True)
        return np.sort(distinct[top(np.bincount(places, 1 / (2 + costs)), size)])

    def _pool(self, rows: np.ndarray, matches: _Matches, vector: np.ndarray, query: Query | None) -> Pool:
        names = self._index.names.shown(rows)[:, None].repeat(NAMES_PER_CANDIDATE, 1)
        places = find(matches.rows, rows)
        names[places >= 0, :2] = matches.names[places[places >= 0]]
        numbers, back = np.unique(names if self._by_name else rows.repeat(NAMES_PER_CANDIDATE), return_inverse=True)
        similarities = self._index.dense.similarities(vector, numbers)[back].reshape(names.shape)
        precedents = self._precedents.features(query.phrase, rows) if self._precedents and query else None
        return Pool(rows, names, similarities, query, precedents)
