"""How a mention and a name compare word by word. Rare words weigh more, and a near match counts in part."""

import numpy as np

from kbel_jax.scoring.name_pairs import NamePairs


def mention_share(pairs: NamePairs) -> np.ndarray:
    """The share of the mention's weight that the name matches."""
    return pairs.aligned.our_share


def mention_exact_share(pairs: NamePairs) -> np.ndarray:
    """The share that it matches exactly."""
    words = pairs.aligned
    return words.our_pairs.sum(words.our_weights * (words.covered == 1)) / words.our_total


def mention_word_share(pairs: NamePairs) -> np.ndarray:
    """The share of the mention's words that it matches, whatever their weight."""
    words = pairs.aligned
    return words.our_pairs.sum(words.covered) / words.our_lengths


def name_share(pairs: NamePairs) -> np.ndarray:
    """The share of the name's weight that the mention matches."""
    words = pairs.aligned
    return 1 - words.their_pairs.sum(words.missing) / words.their_total


def name_exact_share(pairs: NamePairs) -> np.ndarray:
    """The share that it matches exactly."""
    words = pairs.aligned
    return words.their_pairs.sum(words.their_weights * (words.found == 1)) / words.their_total


def name_word_share(pairs: NamePairs) -> np.ndarray:
    """The share of the name's words that it matches, whatever their weight."""
    words = pairs.aligned
    return words.their_pairs.sum(words.found) / words.their_lengths


def matched_weight(pairs: NamePairs) -> np.ndarray:
    """The weight of the mention that the name matches."""
    return np.log1p(pairs.aligned.our_pairs.sum(pairs.aligned.matched))


def missing_weight(pairs: NamePairs) -> np.ndarray:
    """The weight of the name that the mention lacks."""
    return np.log1p(pairs.aligned.their_pairs.sum(pairs.aligned.missing))


def best_matched(pairs: NamePairs) -> np.ndarray:
    """The weightiest word that they share."""
    return pairs.aligned.our_pairs.max(pairs.aligned.matched)


def worst_unsaid(pairs: NamePairs) -> np.ndarray:
    """The weightiest word of the mention that the name lacks."""
    return pairs.aligned.our_pairs.max(pairs.aligned.unsaid)


def worst_missing(pairs: NamePairs) -> np.ndarray:
    """The weightiest word of the name that the mention lacks."""
    return pairs.aligned.their_pairs.max(pairs.aligned.missing)


def name_in_order(pairs: NamePairs) -> np.ndarray:
    """How much of the name stands in the mention in the same order."""
    return np.minimum(pairs.aligned.in_order / pairs.aligned.their_lengths, 1)


def mention_in_order(pairs: NamePairs) -> np.ndarray:
    """How much of the mention stands in the name in the same order."""
    return np.minimum(pairs.aligned.in_order / pairs.aligned.our_lengths, 1)


def name_first_found(pairs: NamePairs) -> np.ndarray:
    """How well the name's first word is matched."""
    return pairs.aligned.found[pairs.aligned.theirs.starts[:-1]]


def name_last_found(pairs: NamePairs) -> np.ndarray:
    """How well the name's last word is matched."""
    return pairs.aligned.found[pairs.aligned.theirs.starts[1:] - 1]


def mention_first_found(pairs: NamePairs) -> np.ndarray:
    """How well the mention's first word is matched."""
    return pairs.aligned.covered[pairs.aligned.ours.starts[:-1]]


def mention_last_found(pairs: NamePairs) -> np.ndarray:
    """How well the mention's last word is matched."""
    return pairs.aligned.covered[pairs.aligned.ours.starts[1:] - 1]


def part_fit(pairs: NamePairs) -> np.ndarray:
    """How well the name fits the best part of the mention between punctuation marks."""
    return pairs.aligned.best_part[0]


def part_share(pairs: NamePairs) -> np.ndarray:
    """The share of that part that the name matches."""
    return pairs.aligned.best_part[1]


def stretch_share(pairs: NamePairs) -> np.ndarray:
    """The matched share of the stretch of the mention that holds the name's words."""
    words = pairs.aligned
    first, last = (end[words.our_pairs.owners] for end in words.stretch)
    places = np.arange(len(first))
    within = (first <= places) & (places <= last)
    return words.our_pairs.sum(words.matched * within) / words.our_pairs.sum(words.our_weights * within)


def stretch_parts(pairs: NamePairs) -> np.ndarray:
    """How many punctuation marks that stretch crosses."""
    first, last = pairs.aligned.stretch
    return np.minimum(pairs.aligned.parts[last] - pairs.aligned.parts[first], 3) / 3
