"""The terms that each candidate's record shares with its mention's document. Shapes: K candidates."""

import functools

import numpy as np

from kbel_jax.arrays import Groups, Hits, Ragged, distinct_pairs, padded, paired, runs, starts_of
from kbel_jax.index.records import NAME, OTHER
from kbel_jax.retrieval.batch import Batch
from kbel_jax.retrieval.contexts import FAR, closeness
from kbel_jax.text.keys import is_phrase

_TERMS = 1000  # Of each record; whole values come first.
_ONE = np.uint64(1)
_WORD, _VALUE, _IN_NAME = 1, 2, 3  # How a record holds a term.


class RecordMatches:
    """Unless they say otherwise, arrays have an entry for each shared term of each candidate."""

    def __init__(self, batch: Batch, mentions: np.ndarray, rows: np.ndarray) -> None:
        self._batch, self._mentions, self._rows = batch, mentions, rows
        records, text, context = batch.lexical.records, batch.documents.read, batch.contexts
        postings = records.postings
        owners, places = postings.terms.places(rows, _TERMS)
        kept, in_document = text.distinct.matches(batch.document[mentions][owners], postings.terms.values[places])
        self.candidates, places = Groups(owners[kept], len(rows)), places[kept]
        terms, self._slots = postings.terms.values[places], records.slots[places]
        self._terms = terms
        self._near = context.pairs.find(mentions[self.candidates.owners], terms)
        self.distance, self.marked = padded(context.distance, FAR)[self._near], padded(context.marked)[self._near]
        self.closeness, self.outside = closeness(self.distance), self.distance > 0
        self.in_sentence = padded(context.in_sentence)[self._near]

        is_value, is_name = is_phrase(postings.keys[terms]), self._slots == NAME
        self.is_attribute, self.is_name, self.is_word = is_value & ~is_name, is_value & is_name, ~is_value
        self._kinds = np.where(is_name, _IN_NAME, np.where(is_value, _VALUE, _WORD))
        self.rarity = text.distinct_rarity[in_document]
        self.weight = (0.1 + postings.idf[terms]) * self.rarity
        # A term that many candidates share does little to tell them apart.
        _, _, rivals = distinct_pairs(mentions[self.candidates.owners], terms)
        self.telling = self.weight / np.sqrt(np.bincount(rivals)[rivals])
        # A long record matches more by chance, so sums are discounted as in BM25.
        self._bulk = 0.4 + 0.6 * postings.terms.lengths(rows) / max(1, len(postings.terms.values) / len(postings.terms))

        # What each adds to BM25, which also counts how often the record has it.
        counts = records.counts[places]
        self.stress = postings.idf[terms] * counts * 2.2 / (counts + 1.2 * self._bulk[self.candidates.owners])

        # These have an entry for each word of each candidate's mention.
        owners, words = batch.phrases.words.places(batch.phrase[mentions])
        self.ours = Ragged(words, starts_of(batch.phrases.lengths[batch.phrase[mentions]]))
        held = self._held(owners, batch.phrases.terms[words])
        self.in_names, self.in_record, self._our_candidates = held == _IN_NAME, held > 0, Groups(owners, len(rows))

    def total(self, selected: np.ndarray, amounts: np.ndarray) -> np.ndarray:
        return np.log1p(2 * self.candidates.sum(amounts * selected) / self._bulk)

    def strongest(self, selected: np.ndarray, amounts: np.ndarray) -> np.ndarray:
        return self.candidates.max(amounts * selected)

    @functools.cached_property
    def bm25(self) -> np.ndarray:
        """[K]: for the words of the mention."""
        return self.candidates.sum(self.stress * self.rarity * (self.is_word & ~self.outside))

    def holds(self, candidates: np.ndarray, terms: np.ndarray) -> np.ndarray:
        """Whether each of these candidates has a term that its document has."""
        return np.isin(paired(candidates, terms), paired(self.candidates.owners, self._terms))

    def share(self, of_words: np.ndarray) -> np.ndarray:
        """[K]: the weight of some of the mention's words, beside that of all."""
        phrases = self._batch.phrases
        totals = phrases.total_weights[self._batch.phrase[self._mentions]]
        return self._our_candidates.sum(of_words * phrases.weights[self.ours.values]) / totals

    @functools.cached_property
    def _table(self) -> tuple[np.ndarray, np.ndarray]:
        """How each candidate holds each term of its mention's context, and where each candidate's would start."""
        starts = self._batch.contexts.mentions.searchsorted(np.arange(len(self._batch) + 1))
        ends = np.diff(starts)[self._mentions].cumsum()
        shifts, table = ends - starts[self._mentions + 1], np.zeros(ends[-1] + 1, np.int8)
        (near,) = (self._near >= 0).nonzero()
        table[shifts[self.candidates.owners[near]] + self._near[near]] = self._kinds[near]
        return table, shifts

    def _held_near(self, candidates: np.ndarray, near: np.ndarray) -> np.ndarray:
        table, shifts = self._table
        return table[np.where(near >= 0, shifts[candidates] + near, -1)]

    def _held(self, candidates: np.ndarray, terms: np.ndarray) -> np.ndarray:
        return self._held_near(candidates, self._batch.contexts.pairs.find(self._mentions[candidates], terms))

    @functools.cached_property
    def values(self) -> Hits:
        """The spans of its mention that each candidate has as a value, names aside, with their IDF."""
        phrases, idf = self._batch.phrases, self._batch.lexical.records.postings.idf
        (known,) = (phrases.span_terms >= 0).nonzero()
        spans = Hits(phrases.of_span.owners[known], known, idf[phrases.span_terms[known]])
        spans = spans.of(self._batch.phrase[self._mentions])
        return spans.take(self._held(spans.queries, phrases.span_terms[spans.items]) == _VALUE)

    @functools.cached_property
    def in_values(self) -> np.ndarray:
        """Beside `ours`: the word is part of one of those spans."""
        phrases, (candidates, spans, _) = self._batch.phrases, self.values
        starts, lengths = phrases.span_starts[spans], (phrases.span_ends - phrases.span_starts)[spans]
        starts = self.ours.starts[candidates] + starts - phrases.words.starts[phrases.of_span.owners[spans]]
        inside = np.zeros(len(self.ours.values), bool)
        inside[runs(starts, lengths)[1]] = True
        return inside

    @functools.cached_property
    def conflicts(self) -> tuple[Groups, np.ndarray, np.ndarray]:
        """The candidate, strength and distance of each conflict.

        In one, the text has some entity's value of an attribute, for which this candidate has only other values.
        """
        records, context = self._batch.lexical.records, self._batch.contexts
        agreed, (agreeing,) = np.zeros(len(self._rows), np.uint64), (self.is_attribute & (self._near >= 0)).nonzero()
        np.bitwise_or.at(agreed, self.candidates.owners[agreeing], _ONE << self._slots[agreeing])
        spoken = records.term_slots[context.terms] & ~(_ONE << np.uint64(OTHER))
        (claims,) = ((spoken > 0) & context.marked).nonzero()
        # A value that many records share is surely of that kind, such as a country or a colour.
        holders = records.postings.rows.lengths(context.terms[claims])
        strengths = context.rarity[claims] * np.tanh(np.log1p(holders) / 3)
        claims = Hits(context.mentions[claims], claims, strengths).of(self._mentions)
        is_open = spoken[claims.items] & (records.row_slots[self._rows] & ~agreed)[claims.queries] > 0
        claims = claims.take(is_open & (self._held_near(claims.queries, claims.items) == 0))
        return Groups(claims.queries, len(self._rows)), claims.scores, context.distance[claims.items]
