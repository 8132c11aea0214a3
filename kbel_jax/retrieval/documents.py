"""The texts that a batch's mentions stand in, each read once."""

import functools
import itertools
from collections.abc import Sequence

import numpy as np

from kbel_jax.arrays import Groups, PairSet, Ragged, distinct_pairs, numbered_rows, starts_of
from kbel_jax.index.index import Index
from kbel_jax.index.postings import Postings
from kbel_jax.index.records import LONGEST_VALUE
from kbel_jax.inputs.tokenizer import Tokenizer
from kbel_jax.retrieval.respelling import respell
from kbel_jax.text.abbreviations import find_abbreviations
from kbel_jax.text.keys import code_points, phrase_keys, spans, word_keys
from kbel_jax.text.passages import ProperNames, Sentences
from kbel_jax.text.words import chunk_words, spaced

_LONGEST_HEAD = 1000  # Characters of a chunk that are read again to place an offset inside it.
_STEPS = 1 << 16  # Rarity is summed in whole steps, so that no rounding carries from one text to the next.


def run_rarity(rarity: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The summed rarity of runs of words, up to 1."""
    sums = starts_of((rarity * _STEPS).astype(np.int64))
    return np.minimum((sums[ends] - sums[starts]).astype(np.float32) / _STEPS, 1)


class Occurrences:
    """Every word and short phrase of some texts that a record holds, by where it starts.

    Words are numbered through all the texts.
    """

    def __init__(self, texts: Sequence[str], postings: Postings, tokenizer: Tokenizer) -> None:
        texts = list(map(spaced, texts))
        self._text, self._text_starts = " ".join(texts), starts_of([len(text) + 1 for text in texts])
        chunks, of_text = numbered_rows(map(str.split, texts))
        vocabulary, of_chunk = numbered_rows(map(chunk_words, chunks))
        words = of_chunk.select(of_text.values)
        self._first_words, self.word_starts = words.starts, words.starts[of_text.starts]  # Of chunks, and of texts.

        keys = word_keys(vocabulary)
        starts, ends = spans(self.word_starts, LONGEST_VALUE)
        # A word comes before the phrases that start with it.
        terms = np.full((len(words.values), LONGEST_VALUE + 1), -1)
        terms[:, 0] = postings.lookup(keys)[words.values]
        terms[starts, ends - starts] = postings.lookup(phrase_keys(keys[words.values], starts, ends))
        self.starts, lengths = (terms >= 0).nonzero()
        self.terms, self.ends = terms[self.starts, lengths], self.starts + np.maximum(lengths, 1)
        self.rarity = run_rarity(tokenizer.rarity(vocabulary)[words.values], self.starts, self.ends)
        is_lower = np.fromiter(map(str.islower, chunks), bool, len(chunks))[of_text.values]
        self.marked = ~is_lower[words.groups.owners[self.starts]]  # Capitalised, or a number: more likely a value.

        documents = Ragged(words.values, self.word_starts).groups.owners[self.starts]
        documents, terms, places = distinct_pairs(documents, self.terms)
        self.distinct, self.distinct_rarity = PairSet(documents, terms), Groups(places, len(terms)).max(self.rarity)

    @functools.cached_property
    def _chunk_bounds(self) -> np.ndarray:
        is_space = np.strings.isspace(code_points(f" {self._text} ").view("<U1"))
        return (is_space[1:] != is_space[:-1]).nonzero()[0].reshape(-1, 2).T.copy()

    def words_before(self, documents: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        offsets, (starts, ends) = self._text_starts[documents] + offsets, self._chunk_bounds
        chunks = ends.searchsorted(offsets, "right")
        counts = self._first_words[chunks]
        (inside,) = (starts.searchsorted(offsets) > chunks).nonzero()
        bounds = np.column_stack([np.maximum(starts[chunks[inside]], offsets[inside] - _LONGEST_HEAD), offsets[inside]])
        heads = (len(chunk_words(self._text[part])) for part in itertools.starmap(slice, bounds.tolist()))
        counts[inside] = np.minimum(counts[inside] + np.fromiter(heads, int), self._first_words[chunks[inside] + 1])
        return counts


class Documents:
    def __init__(self, texts: Sequence[str], index: Index, tokenizer: Tokenizer) -> None:
        self.respelled = respell(texts, index)
        self.texts, self._index, self._tokenizer = [one.text for one in self.respelled], index, tokenizer

    @functools.cached_property
    def abbreviations(self) -> list[dict[str, str]]:
        return list(map(find_abbreviations, self.texts))

    @functools.cached_property
    def sentences(self) -> list[Sentences]:
        return list(map(Sentences, self.texts))

    @functools.cached_property
    def proper_names(self) -> list[ProperNames]:
        return list(map(ProperNames, self.texts))

    @functools.cached_property
    def read(self) -> Occurrences:
        assert self._index.lexical
        return Occurrences(self.texts, self._index.lexical.records.postings, self._tokenizer)
