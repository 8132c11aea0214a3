"""Whether the words that spelling leaves unmatched on both sides mean the same."""

import numpy as np

from kbel_jax.scoring.name_pairs import NamePairs


def mention_meant_share(pairs: NamePairs) -> np.ndarray:
    """The share of the mention's weight that the name matches in spelling or in meaning."""
    words = pairs.aligned
    return 1 - words.our_pairs.sum(words.meaning.unsaid) / words.our_total


def name_meant_share(pairs: NamePairs) -> np.ndarray:
    """The share of the name's weight that the mention matches in spelling or in meaning."""
    words = pairs.aligned
    return 1 - words.their_pairs.sum(words.meaning.missing) / words.their_total


def worst_unmeant(pairs: NamePairs) -> np.ndarray:
    """The weightiest word of the mention that the name matches in neither."""
    return pairs.aligned.our_pairs.max(pairs.aligned.meaning.unsaid)


def worst_unmet(pairs: NamePairs) -> np.ndarray:
    """The weightiest word of the name that the mention matches in neither."""
    return pairs.aligned.their_pairs.max(pairs.aligned.meaning.missing)


def swapped_share(pairs: NamePairs) -> np.ndarray:
    """How much of what the name lacks it has a spare word of like meaning for."""
    words = pairs.aligned
    return words.our_pairs.sum(words.meaning.swapped * words.our_weights) / (words.our_pairs.sum(words.unsaid) + 0.02)


def best_swap(pairs: NamePairs) -> np.ndarray:
    """The closest meaning of two words that are both unmatched."""
    return pairs.aligned.our_pairs.max(pairs.aligned.meaning.swapped)
