"""Which words of a name match which words of a phrase, for P pairs of the two.

"Our" arrays have an entry for each word of each pair's phrase, and "their" arrays for each word of its name.
"""

import functools
from typing import NamedTuple

import numpy as np

from kbel_jax.arrays import Groups, Ragged, distinct_pairs, starts_of
from kbel_jax.index.index import Lexical
from kbel_jax.retrieval.phrases import Phrases, word_weights
from kbel_jax.scoring.word_pairs import WordPairs

_LONGEST = 32  # Words of a name that are compared.


class Matches(NamedTuple):
    """Pairs of words that are alike at all."""

    our: Groups
    their: Groups
    cells: np.ndarray  # Of `WordPairs`.


class Meaning(NamedTuple):
    unsaid: np.ndarray  # The weights that stay unmatched once a like meaning counts too.
    missing: np.ndarray
    swapped: np.ndarray  # How close each of our unmatched words is to one of their unmatched words.


class Alignment:
    def __init__(self, phrases: Phrases, phrase: np.ndarray, names: np.ndarray, lexical: Lexical) -> None:
        self._phrases, self._vocabulary = phrases, lexical.names.vocabulary
        owners, places = phrases.words.places(phrase)
        self.ours, self.our_pairs = Ragged(places, starts_of(phrases.lengths[phrase])), Groups(owners, len(names))
        owners, self.their_places = lexical.names.words.places(names, _LONGEST)  # Among the words of all names.
        lengths = lexical.names.words.lengths(names, _LONGEST)
        self.theirs = Ragged(lexical.names.words.values[self.their_places], starts_of(lengths))
        self.their_pairs = Groups(owners, len(names))
        self.our_lengths, self.their_lengths = np.diff(self.ours.starts), np.diff(self.theirs.starts)
        self.terms = lexical.records.word_terms[self.theirs.values]
        idf, rarity = lexical.records.postings.idf[self.terms], self._vocabulary.rarity[self.theirs.values]
        self.our_weights, self.their_weights = phrases.weights[places], word_weights(idf, rarity)
        self.our_total, self.their_total = phrases.total_weights[phrase], self.their_pairs.sum(self.their_weights)

        entry_phrases, entry_words, self.entry = distinct_pairs(phrase[self.their_pairs.owners], self.theirs.values)
        self.words = WordPairs(phrases, entry_phrases, entry_words, lexical)
        self._matches = self.match(self.words.likeness)
        self._likeness = self.words.likeness[self._matches.cells]
        # How well each word is matched, and the weight that is left unmatched.
        self.covered, self.found = self._matches.our.max(self._likeness), self._matches.their.max(self._likeness)
        self.unsaid, self.missing = self.our_weights * (1 - self.covered), self.their_weights * (1 - self.found)
        self.matched = self.our_weights * self.covered

    def match(self, values: np.ndarray) -> Matches:
        """The words of each pair whose cell has a value."""
        their, cells = self.words.above_zero(values).gather(self.entry)
        shifts = self.ours.starts[self.their_pairs.owners] - self.words.starts[self.entry]
        return Matches(Groups(cells + shifts[their], len(self.ours.values)), Groups(their, len(self.entry)), cells)

    @functools.cached_property
    def our_share(self) -> np.ndarray:
        """[P]: of the phrase's weight, what the name matches."""
        return self.our_pairs.sum(self.matched) / self.our_total

    @functools.cached_property
    def in_order(self) -> np.ndarray:
        """[P]: the best match, and one more for each two neighbours in the name that are neighbours in the phrase."""
        our, their = self._matches.our.owners, self._matches.their.owners
        pairs = self.their_pairs.where(their)
        (inner,) = (
            (our + 1 < self.ours.starts[pairs.owners + 1]) & (their + 1 < self.theirs.starts[pairs.owners + 1])
        ).nonzero()
        following = self.words.starts[self.entry[their[inner] + 1]] + (our + 1 - self.ours.starts[pairs.owners])[inner]
        neighbours = pairs.where(inner).sum(self._likeness[inner] * self.words.likeness[following])
        return neighbours + self.their_pairs.max(self.found)

    @functools.cached_property
    def meaning(self) -> Meaning:
        kin = self.match(self.words.kinship)
        kinship = self.words.kinship[kin.cells]
        swapped = kin.our.max(kinship * (1 - self.found)[kin.their.owners]) * (1 - self.covered)
        return Meaning(self.unsaid * (1 - kin.our.max(kinship)), self.missing * (1 - kin.their.max(kinship)), swapped)

    @functools.cached_property
    def parts(self) -> np.ndarray:
        """Which part between punctuation marks each of our words is in."""
        return self._phrases.parts[self.ours.values]

    @functools.cached_property
    def stretch(self) -> tuple[np.ndarray, np.ndarray]:
        """[P]: the first and last of our words that hold the name's, each at its place nearest to the best of them."""
        anchors, (our, their, _) = self.our_pairs.argmax(self.matched), self._matches
        gaps = abs(our.owners - anchors[self.our_pairs.owners[our.owners]])
        (found,) = (self.found > 0.5).nonzero()
        nearest, pairs = our.owners[their.argmax(self._likeness - 0.004 * gaps)[found]], self.their_pairs.where(found)
        # A word that was not found stands at the anchor, which is within the stretch only then.
        is_whole = pairs.counts() == self.their_lengths
        first, last = pairs.min(nearest, len(self.covered)), pairs.max(nearest)
        return np.where(is_whole, first, np.minimum(first, anchors)), np.where(
            is_whole, last, np.maximum(last, anchors)
        )

    @functools.cached_property
    def best_part(self) -> tuple[np.ndarray, np.ndarray]:
        """[P]: how well the name fits the part that it fits best, and how much of that part it matches."""
        opens = np.diff(self.parts, prepend=-1) != 0
        opens[self.ours.starts[:-1]] = True
        parts, pairs = Groups(opens.cumsum() - 1, opens.sum()), self.our_pairs.where(opens)
        matched, totals, theirs = parts.sum(self.matched), parts.sum(self.our_weights), self.their_total[pairs.owners]
        fits = np.minimum(matched, theirs) * 2 / (totals + theirs)
        best = pairs.argmax(fits)
        return fits[best], matched[best] / totals[best]

    @functools.cached_property
    def digits(self) -> tuple[np.ndarray, np.ndarray]:
        """Which of our words and of theirs are numbers or single letters, such as tell near twins apart."""
        our_words, ours, theirs = (
            self._phrases.words.values[self.ours.values],
            self._phrases.vocabulary,
            self._vocabulary,
        )
        return (
            ours.is_number[our_words] | (ours.lengths[our_words] == 1),
            theirs.is_number[self.theirs.values] | (theirs.lengths[self.theirs.values] == 1),
        )
