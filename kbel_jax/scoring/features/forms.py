"""The harmless ways in which a word of a mention differs from the name's."""

import numpy as np

from kbel_jax.scoring.name_pairs import NamePairs
from kbel_jax.scoring.relations import Relation


def _count(pairs: NamePairs, of_words: np.ndarray) -> np.ndarray:
    return np.tanh(pairs.differences.pairs.sum(of_words))


def slipped_word(pairs: NamePairs) -> np.ndarray:
    """It is a few letters off, and no real word."""
    return _count(pairs, pairs.differences.is_look_alike * (1 - pairs.differences.known))


def respelled_word(pairs: NamePairs) -> np.ndarray:
    """It is another spelling, or breaks in another place."""
    return _count(pairs, pairs.differences.are(Relation.VARIANT) | pairs.differences.is_compound)


def inflected_word(pairs: NamePairs) -> np.ndarray:
    """It has another ending."""
    return _count(pairs, pairs.differences.is_inflected)


def clipped_word(pairs: NamePairs) -> np.ndarray:
    """One of the two is clipped or contracted."""
    return _count(pairs, pairs.differences.is_clipped)


def initialled_word(pairs: NamePairs) -> np.ndarray:
    """One of the two is an initial, or several."""
    words = pairs.differences
    return np.tanh(words.pairs.sum(words.is_initial) + words.ours.pairs.where(words.abbreviated[0]).counts())


def synonymous_word(pairs: NamePairs) -> np.ndarray:
    """It is a synonym, in the language or in this KB."""
    return _count(pairs, pairs.differences.are(Relation.SYNONYM))


def mention_form_share(pairs: NamePairs) -> np.ndarray:
    """The share of the mention's weight that the name has in some form."""
    (ours, words), aligned = pairs.differences.left[0], pairs.aligned
    return 1 - ours.pairs.where(words).sum(aligned.our_weights[words]) / aligned.our_total


def name_form_share(pairs: NamePairs) -> np.ndarray:
    """The share of the name's weight that the mention has in some form."""
    (theirs, words), aligned = pairs.differences.left[1], pairs.aligned
    return 1 - theirs.pairs.where(words).sum(aligned.their_weights[words]) / aligned.their_total
