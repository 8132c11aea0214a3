"""What tells near twins apart: model numbers, which sellers punctuate as they like, and numbers and single letters."""

import numpy as np

from kbel_jax.scoring.name_pairs import NamePairs


def code_in_name(pairs: NamePairs) -> np.ndarray:
    """The size of the longest code of the mention that the name has."""
    groups, sizes, nearness = pairs.our_codes
    return groups.max(sizes * (nearness == 1))


def code_nearly_in_name(pairs: NamePairs) -> np.ndarray:
    """The same, with a part for a code that the name nearly has."""
    groups, sizes, nearness = pairs.our_codes
    return groups.max(sizes * nearness)


def code_in_mention(pairs: NamePairs) -> np.ndarray:
    """The size of the longest code of the name that the mention has."""
    groups, sizes, is_held = pairs.their_codes
    return groups.max(sizes * is_held)


def other_code(pairs: NamePairs) -> np.ndarray:
    """The size of the longest code of the name that a mention with codes lacks."""
    groups, sizes, is_held = pairs.their_codes
    return groups.max(sizes * ~is_held)


def digits_agree(pairs: NamePairs) -> np.ndarray:
    """How many of the mention's numbers and single letters the name has."""
    words = pairs.aligned
    return np.minimum(words.our_pairs.sum(words.covered * words.digits[0]), 3) / 3


def digits_unsaid(pairs: NamePairs) -> np.ndarray:
    """How many of them the name lacks."""
    words = pairs.aligned
    return np.minimum(words.our_pairs.sum((words.covered < 1) & words.digits[0]), 2) / 2


def digits_missing(pairs: NamePairs) -> np.ndarray:
    """How many of the name's numbers and single letters the mention lacks."""
    words = pairs.aligned
    return np.minimum(words.their_pairs.sum((words.found < 1) & words.digits[1]), 2) / 2
