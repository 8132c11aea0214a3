"""How alike two words are, for each word of a phrase with each distinct word of the names that it is compared with.

An entry is a phrase and one such word. It has a cell for each of the phrase's words.
"""

import functools
import itertools

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Indel, Prefix

from kbel_jax.arrays import Groups, Ragged, objects, starts_of
from kbel_jax.index.index import Lexical
from kbel_jax.index.vocabulary import Vocabulary
from kbel_jax.models.token_vectors import UNIT
from kbel_jax.retrieval.phrases import Phrases

_LEAST_RATIO = 0.6  # Of the letters that two words share in order. Below it, neither is the other mistyped.


def _may_be_alike(ours: Vocabulary, our: np.ndarray, theirs: Vocabulary, their: np.ndarray) -> np.ndarray:
    """Few pairs are. A letter that one word has and the other lacks cannot be among those that they share."""
    our_set, their_set, our_length, their_length = (
        *(ours.letter_sets[our], theirs.letter_sets[their]),
        *(ours.lengths[our], theirs.lengths[their]),
    )
    shared = np.minimum(
        our_length - np.bitwise_count(our_set & ~their_set), their_length - np.bitwise_count(their_set & ~our_set)
    )
    may_be_typo = (2 * shared > _LEAST_RATIO * (our_length + their_length)) & (shared > 2)
    may_be_clipped = (ours.first_letters[our] == theirs.first_letters[their]) & (
        shared >= np.minimum(np.minimum(our_length, their_length), 4)
    )
    return may_be_typo | may_be_clipped


def _spelled_alike(ours: np.ndarray, theirs: np.ndarray, shorter: np.ndarray) -> np.ndarray:
    """Below 1, for a typo, another ending or a clipped form."""
    ratio = process.cpdist(ours, theirs, scorer=Indel.normalized_similarity, dtype=np.float32)
    prefix = process.cpdist(ours, theirs, scorer=Prefix.similarity, dtype=np.float32)
    stem = np.where(prefix >= np.minimum(shorter, 4), prefix / shorter * np.minimum(0.15 + 0.15 * prefix, 0.8), 0)
    return np.maximum(np.where(shorter > 3, np.minimum((ratio - _LEAST_RATIO) * 2.6, 0.9), 0), stem)


class WordPairs:
    def __init__(self, phrases: Phrases, phrase: np.ndarray, words: np.ndarray, lexical: Lexical) -> None:
        """Takes the entries, in the order of their phrases."""
        self._phrases, self._phrase, self.entry_words, self._lexical = phrases, phrase, words, lexical
        owners, our = phrases.words.gather(phrase)
        self.entries, self.starts = Groups(owners, len(words)), starts_of(phrases.lengths[phrase])
        # A vocabulary, and each cell's word in it.
        self.ours, self.theirs = (phrases.vocabulary, our), (lexical.names.vocabulary, words[owners])
        self._is_same = phrases.vocabulary.keys[our] == lexical.names.vocabulary.keys[words][owners]
        self._is_open = ~(self._is_same | phrases.vocabulary.is_number[our])

    @functools.cached_property
    def synonyms(self) -> tuple[np.ndarray, np.ndarray]:
        """The cells whose words may be synonyms in this KB, and how surely."""
        (ours, our), (theirs, their), synonyms = self.ours, self.theirs, self._lexical.names.synonyms
        has_any = synonyms.has(ours.keys)[our] & synonyms.has(theirs.keys[self.entry_words])[self.entries.owners]
        (kin,) = (self._is_open & has_any).nonzero()
        return kin, synonyms.between(ours.keys[our[kin]], theirs.keys[their[kin]])

    @functools.cached_property
    def likeness(self) -> np.ndarray:
        """1 for the same word, and less for a like spelling or a synonym. A number matches exactly or not at all."""
        (ours, our), (theirs, their), likeness = self.ours, self.theirs, self._is_same.astype(np.float32)
        (near,) = (self._is_open & _may_be_alike(ours, our, theirs, their)).nonzero()
        shorter = np.minimum(ours.lengths[our[near]], theirs.lengths[their[near]])
        spellings = objects(self._phrases.spellings)[our[near]], theirs.spellings.strings(their[near])
        likeness[near] = _spelled_alike(*spellings, shorter)
        kin, strengths = self.synonyms
        likeness[kin] = np.maximum(likeness[kin], 0.95 * strengths)
        return likeness

    @functools.cached_property
    def kinship(self) -> np.ndarray:
        """From 0 to 1, by token vectors, which tell a synonym ("inherited", "hereditary") from a conflict."""
        phrases = self._phrases
        ours = phrases.word_vectors[phrases.words.values].astype(np.float32)
        theirs = self._lexical.meanings.words[self.entry_words]
        entries = self._phrase.searchsorted(np.arange(len(phrases) + 1))
        bounds = (itertools.pairwise(starts.tolist()) for starts in (entries, phrases.words.starts))
        products = [
            (theirs[first:last].astype(np.float32) @ ours[start:end].T).ravel()
            for (first, last), (start, end) in zip(*bounds, strict=True)
        ]
        return np.clip(np.concatenate(products) * np.float32(1.5 / UNIT**2) - 0.2, 0, 1)

    def above_zero(self, values: np.ndarray) -> Ragged:
        """Entry -> its cells that have a value."""
        (cells,) = values.nonzero()
        return Ragged(cells, starts_of(self.entries.where(cells).counts()))
