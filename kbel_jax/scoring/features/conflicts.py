"""Whether a mention and a name say different things, as against one of them saying less."""

import numpy as np

from kbel_jax.scoring.differences import Left
from kbel_jax.scoring.name_pairs import NamePairs
from kbel_jax.scoring.relations import Relation
from kbel_jax.text.variants import NEGATIONS


def _weightiest(left: Left, among: np.ndarray | float = 1) -> np.ndarray:
    return left.most(left.side.weights * among)


def _in_place(pairs: NamePairs, ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    our, their = pairs.differences.in_place
    return pairs.differences.ours.pairs.where(our).max(np.minimum(ours[our], theirs[their]).astype(np.float32))


def extra_words(pairs: NamePairs) -> np.ndarray:
    """How many words of the mention the name has in no form."""
    return np.tanh(pairs.differences.left[0].total() / 2)


def lacking_words(pairs: NamePairs) -> np.ndarray:
    """How many words of the name the mention has in no form."""
    return np.tanh(pairs.differences.left[1].total() / 2)


def nothing_left(pairs: NamePairs) -> np.ndarray:
    """Each has all the words of the other that matter, in some form."""
    ours, theirs = pairs.differences.left
    return np.maximum(1 - ours.total() - theirs.total(), 0)


def extra_known_word(pairs: NamePairs) -> np.ndarray:
    """One of the mention's extra words is a real word."""
    ours = pairs.differences.left[0]
    return _weightiest(ours, ours.side.standing.known)


def extra_word_rarity(pairs: NamePairs) -> np.ndarray:
    """How rare the rarest of them is in the language."""
    ours = pairs.differences.left[0]
    return ours.most(1 - ours.side.standing.frequency)


def extra_first_word(pairs: NamePairs) -> np.ndarray:
    """The mention opens with one of them."""
    ours = pairs.differences.left[0]
    return _weightiest(ours, ours.side.before == 0)


def extra_last_word(pairs: NamePairs) -> np.ndarray:
    """The mention ends in one of them."""
    ours = pairs.differences.left[0]
    return _weightiest(ours, ours.side.after == 0)


def extra_number(pairs: NamePairs) -> np.ndarray:
    """One of them is a number."""
    ours = pairs.differences.left[0]
    return ours.most(ours.side.is_number)


def extra_small_number(pairs: NamePairs) -> np.ndarray:
    """One is a number of one or two digits or a Roman one, and no unit follows it, as in a sequel or a type."""
    ours, words = pairs.differences.left[0]
    is_small = ours.is_number & ((ours.lengths < 3) | (ours.vocabulary.first_letters[ours.words] > ord("9")))
    words = words[is_small[words] & ~ours.neighbour(ours.differs, words, 1) & ~ours.neighbour(ours.differs, words, -1)]
    return ours.pairs.where(words).counts() > 0


def extra_deciding_word(pairs: NamePairs) -> np.ndarray:
    """One is a word that tells near twins of this KB apart."""
    ours, words = pairs.differences.left[0]
    return ours.pairs.where(words).max(pairs.search.twins.deciding(ours.vocabulary.keys)[ours.words[words]])


def lacking_word_idf(pairs: NamePairs) -> np.ndarray:
    """How rare in this KB the rarest word is that the mention lacks. What many names end in says little."""
    return pairs.differences.left[1].most(pairs.batch.lexical.records.postings.idf[pairs.aligned.terms])


def lacking_deciding_word(pairs: NamePairs) -> np.ndarray:
    """The mention lacks a word of the name, without which it would be that of so many other entities."""
    rivals = pairs.search.twins.rivals[pairs.aligned.their_places]
    return np.tanh(np.log1p(pairs.differences.left[1].most(rivals)))


def name_twins(pairs: NamePairs) -> np.ndarray:
    """How many entities have a name that differs from this one in a word."""
    return np.log1p(pairs.aligned.their_pairs.sum(pairs.search.twins.rivals[pairs.aligned.their_places])) / 4


def name_extensions(pairs: NamePairs) -> np.ndarray:
    """How many have this name with one more word."""
    return np.log1p(pairs.search.twins.longer[pairs.names], dtype=np.float32) / 3


def other_word(pairs: NamePairs) -> np.ndarray:
    """Both have a word that matters and that the other lacks."""
    return np.minimum(*map(_weightiest, pairs.differences.left))


def other_word_in_place(pairs: NamePairs) -> np.ndarray:
    """Two such words stand in the same place."""
    return _in_place(pairs, pairs.differences.ours.weights, pairs.differences.theirs.weights)


def other_number(pairs: NamePairs) -> np.ndarray:
    """Both have a number that the other lacks."""
    return np.minimum(*(left.most(left.side.is_number) for left in pairs.differences.left))


def other_number_in_place(pairs: NamePairs) -> np.ndarray:
    """Two such numbers have the same unit, or follow the same word."""
    return _in_place(pairs, pairs.differences.ours.is_number, pairs.differences.theirs.is_number)


def other_unit(pairs: NamePairs) -> np.ndarray:
    """Both have a number, and another word after it."""
    sides = pairs.differences.ours, pairs.differences.theirs
    after_number = (side.neighbour(side.is_number & ~side.differs, np.arange(len(side.words)), -1) for side in sides)
    return _in_place(pairs, *after_number)


def other_initial(pairs: NamePairs) -> np.ndarray:
    """One has a letter or two, and the other a word that they do not stand for."""
    ours, theirs = pairs.differences.left
    our_short, their_short = (left.most((left.side.lengths < 3) & ~left.side.is_number) for left in (ours, theirs))
    return np.maximum(our_short * _weightiest(theirs), their_short * _weightiest(ours))


def opposite_word(pairs: NamePairs) -> np.ndarray:
    """One has the opposite of a word of the other."""
    return pairs.differences.pairs.sum(pairs.differences.are(Relation.OPPOSITE)) > 0


def other_prefix(pairs: NamePairs) -> np.ndarray:
    """A real word of the mention has the stem of a word of the name, and begins otherwise."""
    words = pairs.differences
    return words.pairs.max(words.known * (words.are(Relation.PREFIX) & ~words.is_form))


def look_alike_word(pairs: NamePairs) -> np.ndarray:
    """A real word of the mention is a few letters from a word of the name."""
    words = pairs.differences
    return words.pairs.max(words.known * words.is_look_alike)


def negation_differs(pairs: NamePairs) -> np.ndarray:
    """Just one of them has a word such as "non" or "without"."""
    sides = pairs.differences.ours, pairs.differences.theirs
    ours, theirs = (side.pairs.sum(np.isin(side.keys, NEGATIONS)) > 0 for side in sides)
    return ours != theirs
