"""How a word of a phrase stands to another word of a name: as a form of it, or as a different word."""

import enum
from typing import NamedTuple

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import LCSseq, Postfix, Prefix

from kbel_jax.arrays import distinct_pairs, objects
from kbel_jax.models.lexicon import Lexicon, pair_keys
from kbel_jax.scoring.word_pairs import WordPairs
from kbel_jax.text.variants import skeleton

_SKELETONS = np.frompyfunc(skeleton, 1, 1)


class Relation(enum.IntFlag):
    START = enum.auto()  # The shorter word opens the longer: "univ", "S".
    END = enum.auto()  # It closes the longer.
    CONTRACTION = enum.auto()  # "intl", "svcs".
    ENDING = enum.auto()  # One stem with two endings.
    PREFIX = enum.auto()  # One stem with two beginnings: "hyper" and "hypo".
    VARIANT = enum.auto()  # Another spelling.
    ALIKE = enum.auto()  # A few letters apart: a slip, or a look-alike.
    SYNONYM = enum.auto()
    OPPOSITE = enum.auto()


class Standing(NamedTuple):
    """What a lexicon says of each of some words."""

    frequency: np.ndarray
    known: np.ndarray  # From 0 for no word to 1 for surely one.
    optional: np.ndarray
    paired: np.ndarray

    @classmethod
    def of(cls, keys: np.ndarray, lexicon: Lexicon) -> "Standing":
        frequency = lexicon.frequency[keys]
        # The commonest misspellings come once in ten million words, and so do many drugs and surnames.
        known = np.maximum(lexicon.listed[keys], np.clip(5 * frequency - 0.65, 0, 1))
        return cls(frequency, known, lexicon.optional[keys], lexicon.paired[keys] > 0)

    def take(self, places: np.ndarray) -> "Standing":
        return Standing(*(part[places] for part in self))


def _by_spelling(ours: np.ndarray, theirs: np.ndarray, shorter: np.ndarray, longer: np.ndarray) -> np.ndarray:
    prefix, suffix, common = (
        process.cpdist(ours, theirs, scorer=measure.similarity, dtype=np.int32) for measure in (Prefix, Postfix, LCSseq)
    )
    is_alike = (shorter > 3) & (2 * common > 0.74 * (shorter + longer))
    (close,) = ((shorter > 3) & (2 * common > 0.6 * (shorter + longer))).nonzero()
    is_variant = np.zeros(len(ours), bool)
    is_variant[close] = _SKELETONS(ours[close]) == _SKELETONS(theirs[close])
    tests = {
        Relation.START: prefix == shorter,
        Relation.END: (suffix == shorter) & (shorter > 1),
        Relation.CONTRACTION: (prefix > 0) & (prefix < shorter) & (common == shorter) & (shorter <= 0.7 * longer),
        Relation.ENDING: (prefix >= 4) & (prefix >= shorter - 3) & (prefix < shorter) & (suffix < 2),
        Relation.PREFIX: (suffix >= 5) & (prefix <= 4) & (prefix + suffix < longer) & ~is_variant,
        Relation.VARIANT: is_variant,
        Relation.ALIKE: is_alike,
    }
    return sum(test * np.int16(relation) for relation, test in tests.items())


def relations(pairs: WordPairs, our_paired: np.ndarray, their_paired: np.ndarray, lexicon: Lexicon) -> np.ndarray:
    """The `Relation` of each cell. `our_paired` is beside the phrases' vocabulary, and `their_paired` the entries."""
    (ours, our), (theirs, their) = pairs.ours, pairs.theirs
    our_keys, their_keys = ours.keys[our], theirs.keys[their]
    is_open, found = (
        (our_keys != their_keys) & ~(ours.is_number[our] & theirs.is_number[their]),
        np.zeros(len(our), "i2"),
    )

    our_set, their_set = ours.letter_sets[our], theirs.letter_sets[their]
    shared = our_set & their_set
    may_end = ((shared == our_set) | (shared == their_set)) & (np.bitwise_count(shared) > 1)
    (near,) = (
        is_open & ((ours.first_letters[our] == theirs.first_letters[their]) | may_end | (pairs.likeness > 0))
    ).nonzero()
    one, other, places = distinct_pairs(our[near], their[near])
    lengths = np.sort([ours.lengths[one], theirs.lengths[other]], axis=0)
    spellings = objects(list(ours.spellings))[one], theirs.spellings.strings(other)
    found[near] = _by_spelling(*spellings, *lengths)[places]

    (listed,) = (is_open & our_paired[our] & their_paired[pairs.entries.owners]).nonzero()
    keys = pair_keys(our_keys[listed], their_keys[listed])
    found[listed] |= (lexicon.synonyms[keys] > 0) * np.int16(Relation.SYNONYM)
    found[listed] |= (lexicon.opposites[keys] > 0) * np.int16(Relation.OPPOSITE)
    found[pairs.synonyms[0][pairs.synonyms[1] > 0.3]] |= Relation.SYNONYM
    return found
