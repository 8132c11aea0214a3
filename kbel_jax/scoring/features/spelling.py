"""How a mention and a name compare as whole strings."""

import numpy as np

from kbel_jax.arrays import Groups
from kbel_jax.scoring.name_pairs import NamePairs, sizes_of

_SAME_BUT_CASE = np.frompyfunc(lambda name, mention: name.lower() == mention.lower(), 2, 1)
_WITHIN = np.frompyfunc(lambda name, mention: name in mention, 2, 1)


def trigram_cosine(pairs: NamePairs) -> np.ndarray:
    """The cosine of their trigrams, weighted by IDF."""
    return pairs.trigram_cosines


def trigram_name_share(pairs: NamePairs) -> np.ndarray:
    """How much of the name's trigrams the mention has."""
    return pairs.shared_trigrams / pairs.search.norms[pairs.names] ** 2


def trigram_mention_share(pairs: NamePairs) -> np.ndarray:
    """How much of the mention's trigrams the name has."""
    return pairs.shared_trigrams / pairs.phrases.norms[pairs.phrase] ** 2


def same_words(pairs: NamePairs) -> np.ndarray:
    """They have the same words, once abbreviations are written out."""
    return pairs.search.phrases[pairs.names] == pairs.phrases.wholes[pairs.phrase]


def same_as_written(pairs: NamePairs) -> np.ndarray:
    """They have the same words as the mention is written."""
    return pairs.search.phrases[pairs.names] == pairs.phrases.wholes[pairs.written]


def same_letters(pairs: NamePairs) -> np.ndarray:
    """They differ at most in where their words break."""
    return pairs.our_letters == pairs.their_letters


def same_but_case(pairs: NamePairs) -> np.ndarray:
    """They differ at most in case."""
    return pairs.test_texts(same_words(pairs), _SAME_BUT_CASE)


def same_exactly(pairs: NamePairs) -> np.ndarray:
    """They are the same to the last capital and punctuation mark."""
    return pairs.test_texts(same_words(pairs), np.equal)


def same_case_inside(pairs: NamePairs) -> np.ndarray:
    """The mention holds the name letter for letter."""
    return pairs.test_texts(inside(pairs), _WITHIN)


def letters_mention_share(pairs: NamePairs) -> np.ndarray:
    """How many of the mention's letters the name has, in order."""
    return pairs.common_letters / sizes_of(pairs.phrases.letters)[pairs.phrase]


def letters_name_share(pairs: NamePairs) -> np.ndarray:
    """How many of the name's letters the mention has, in order."""
    return pairs.common_letters / sizes_of(pairs.their_letters)


def inside(pairs: NamePairs) -> np.ndarray:
    """The name is a run of the mention's words."""
    return pairs.span >= 0


def inside_weight(pairs: NamePairs) -> np.ndarray:
    """The weight of a name that is inside the mention."""
    return inside(pairs) * np.log1p(pairs.aligned.their_total)


def inside_edges(pairs: NamePairs) -> np.ndarray:
    """How many ends of a name inside the mention meet punctuation or the mention's own ends."""
    phrases = pairs.phrases
    is_edge = np.diff(phrases.parts, prepend=-1, append=-1) != 0
    is_edge[phrases.words.starts] = True
    return inside(pairs) * (
        0.5 * is_edge[phrases.span_starts[pairs.span]] + 0.5 * is_edge[phrases.span_ends[pairs.span]]
    )


def mention_is_acronym(pairs: NamePairs) -> np.ndarray:
    """A word in capitals of the mention is the name's initials."""
    owners, keys = pairs.phrases.acronyms.gather(pairs.written)
    return Groups(owners, len(pairs)).sum(keys == pairs.search.acronyms[pairs.names[owners]]) > 0


def name_is_acronym(pairs: NamePairs) -> np.ndarray:
    """The name is the mention's initials."""
    return pairs.their_letters == pairs.phrases.initials[pairs.phrase]


def name_in_capitals(pairs: NamePairs) -> np.ndarray:
    """The name is short and in capitals."""
    return pairs.search.in_capitals[pairs.names]


def name_length(pairs: NamePairs) -> np.ndarray:
    """How many words the name has."""
    return np.log(pairs.aligned.their_lengths) / 2


def name_owners(pairs: NamePairs) -> np.ndarray:
    """How many entities have the name."""
    return np.log(pairs.batch.index.names.owners.lengths(pairs.names)) / 3
