"""Pairs of a phrase and a name, with what several features share. Shapes: P pairs."""

import functools

import numpy as np
from rapidfuzz import fuzz, process
from rapidfuzz.distance import LCSseq

from kbel_jax.arrays import Groups, PairSet, Ragged, distinct, find, objects, padded, paired, starts_of
from kbel_jax.retrieval.batch import Batch
from kbel_jax.scoring.alignment import Alignment
from kbel_jax.scoring.differences import Differences

_CODES = 4  # Of a phrase, the longest.


def code_size(codes: np.ndarray) -> np.ndarray:
    """From 0 to 1: a longer code is less likely to match by chance."""
    return np.minimum(sizes_of(codes), 10) / 10


def sizes_of(texts: np.ndarray) -> np.ndarray:
    return np.fromiter(map(len, texts), np.int64, len(texts))


def _listed(lists: list[list[str]]) -> Ragged:
    return Ragged(objects([item for items in lists for item in items]), starts_of(list(map(len, lists))))


class NamePairs:
    def __init__(self, batch: Batch, phrase: np.ndarray, written: np.ndarray, names: np.ndarray) -> None:
        """`written` is each phrase before its abbreviations were written out."""
        self.batch, self.phrases, self.search = batch, batch.phrases, batch.lexical.names
        self.phrase, self.written, self.names = phrase, written, names

    def __len__(self) -> int:
        return len(self.names)

    def test_texts(self, among: np.ndarray, test: np.ufunc) -> np.ndarray:
        """[P]: a test of the name's text and the phrase's, for the few pairs that `among` leaves possible."""
        passed, texts = np.zeros(len(self), bool), self.batch.index.names.texts
        passed[among] = test(texts.strings(self.names[among]), self.phrases.texts[self.phrase[among]])
        return passed

    @functools.cached_property
    def aligned(self) -> Alignment:
        return Alignment(self.phrases, self.phrase, self.names, self.batch.lexical)

    @functools.cached_property
    def differences(self) -> Differences:
        return Differences(self.aligned, self.batch)

    @functools.cached_property
    def shared_trigrams(self) -> np.ndarray:
        """The sum of their squared IDFs."""
        ours, (owners, terms) = self.phrases.trigrams, self.search.trigrams.terms.gather(self.names)
        which, places = PairSet(ours.queries, ours.items).matches(self.phrase[owners], terms)
        return Groups(owners[which], len(self)).sum(ours.scores[places])

    @functools.cached_property
    def trigram_cosines(self) -> np.ndarray:
        return self.shared_trigrams / (self.search.norms[self.names] * self.phrases.norms[self.phrase])

    @functools.cached_property
    def our_letters(self) -> np.ndarray:
        return self.phrases.letters[self.phrase]

    @functools.cached_property
    def their_letters(self) -> np.ndarray:
        return self.search.letters.strings(self.names)

    @functools.cached_property
    def common_letters(self) -> np.ndarray:
        """The length of the longest subsequence that both have."""
        return process.cpdist(self.our_letters, self.their_letters, scorer=LCSseq.similarity, dtype=np.float32)

    @functools.cached_property
    def our_codes(self) -> tuple[Groups, np.ndarray, np.ndarray]:
        """For the phrase's codes: their pairs, their sizes, and how nearly the name has each, from 0 to 1."""
        owners, codes = _listed([codes[-_CODES:] for codes in self.phrases.codes]).gather(self.phrase)
        names = self.their_letters[owners]
        ratios = process.cpdist(codes, names, scorer=fuzz.partial_ratio, score_cutoff=50, dtype=np.float32)
        return Groups(owners, len(self)), code_size(codes), np.maximum(ratios / 50 - 1, 0)

    @functools.cached_property
    def their_codes(self) -> tuple[Groups, np.ndarray, np.ndarray]:
        """The same for the name's codes, where the phrase has any, and only wholly or not at all."""
        (coded,) = np.array(list(map(bool, self.phrases.codes)))[self.phrase].nonzero()
        names, places = distinct(self.names[coded])
        owners, codes = _listed(list(map(str.split, self.search.codes.take(names)))).gather(places)
        is_held = np.fromiter(map(str.__contains__, self.our_letters[coded[owners]], codes), bool, len(codes))
        return Groups(coded[owners], len(self)), code_size(codes), is_held

    @functools.cached_property
    def span(self) -> np.ndarray:
        """The first of the phrase's spans that is the name, or -1."""
        keys, numbers = np.unique(self.phrases.span_keys, return_inverse=True)
        spans, first = np.unique(paired(self.phrases.of_span.owners, numbers), return_index=True)
        return padded(first, -1)[find(spans, paired(self.phrase, find(keys, self.search.phrases[self.names])))]
