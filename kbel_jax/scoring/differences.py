"""What is left of a phrase and a name once every word that is a form of one on the other side has been set aside.

Something left on one side is evidence that is missing. Something left on both is a conflict. Shapes: P pairs.
"""

import functools
from typing import NamedTuple

import numpy as np

from kbel_jax.arrays import Groups, Ragged, distinct, padded, paired
from kbel_jax.index.vocabulary import Vocabulary
from kbel_jax.retrieval.batch import Batch
from kbel_jax.scoring.alignment import Alignment
from kbel_jax.scoring.relations import Relation, Standing, relations

_INITIALS = 4  # Letters of a word that may be the initials of several.


class Side:
    """The words of the phrases, or of the names. Arrays have an entry for each word of each pair."""

    def __init__(self, words: Ragged, vocabulary: Vocabulary, standing: Standing, is_same: np.ndarray) -> None:
        """`words` has each pair's numbers in the vocabulary, and `is_same` says which the other side has too."""
        self.words, self.vocabulary, self.standing, self.pairs = words.values, vocabulary, standing, words.groups
        self.keys, self.lengths = vocabulary.keys[self.words], vocabulary.lengths[self.words]
        self.is_number, self.differs = vocabulary.is_number[self.words], ~is_same
        self.before = np.arange(len(self.words)) - words.starts[self.pairs.owners]  # Words in its pair.
        self.after = np.diff(words.starts)[self.pairs.owners] - 1 - self.before
        # "Of" and "Inc" can be left over without harm.
        weights = np.minimum(3 * vocabulary.rarity[self.words], 1) * (1 - standing.optional)
        self.weights = np.where(self.is_number, 1, weights).astype(np.float32)

    def neighbour(self, values: np.ndarray, words: np.ndarray, step: int) -> np.ndarray:
        """The value of the word before or after each of these, or 0 at the end of a name."""
        return padded(values)[np.where((self.before if step < 0 else self.after)[words] > 0, words + step, -1)]


class Left(NamedTuple):
    """The words of one side that nothing on the other accounts for."""

    side: Side
    words: np.ndarray  # Places in the side's arrays.

    def most(self, values: np.ndarray) -> np.ndarray:
        """[P]: the highest of values that are beside the side's arrays."""
        return self.side.pairs.where(self.words).max(values[self.words].astype(np.float32))

    def total(self) -> np.ndarray:
        return self.side.pairs.where(self.words).sum(self.side.weights[self.words])


def _abbreviated(short: Side, long: Side) -> tuple[np.ndarray, np.ndarray]:
    """The words of `short` that are initials of differing words of `long`, as in "Ashdown HR"; and those words."""
    (spare,) = long.differs.nonzero()
    bits = np.uint64(1) << (long.vocabulary.first_letters[long.words[spare]] % 64).astype(np.uint64)
    firsts, used = np.zeros((2, long.pairs.size), np.uint64)
    np.bitwise_or.at(firsts, long.pairs.owners[spare], bits)
    (words,) = (short.differs & ~short.is_number & (short.lengths > 1) & (short.lengths <= _INITIALS)).nonzero()
    letters, pairs = short.vocabulary.letter_sets[short.words[words]], short.pairs.owners[words]
    fits = (letters & ~firsts[pairs] == 0) & (short.lengths[words] <= long.pairs.where(spare).counts()[pairs])
    np.bitwise_or.at(used, pairs[fits], letters[fits])
    return words[fits], spare[bits & used[long.pairs.owners[spare]] > 0]


class Differences:
    """Unless they say otherwise, arrays have an entry for each two differing words that are related at all."""

    def __init__(self, aligned: Alignment, batch: Batch) -> None:
        phrases, vocabulary, lexicon = batch.phrases, batch.lexical.names.vocabulary, batch.model.known_words
        ours = Standing.of(phrases.vocabulary.keys, lexicon)
        # A word that the KB has is no slip.
        is_in_kb = batch.lexical.records.postings.lookup(phrases.vocabulary.keys) >= 0
        ours = ours._replace(known=np.maximum(ours.known, is_in_kb * np.float32(0.9)))
        words, places = distinct(aligned.words.entry_words)
        theirs = Standing.of(vocabulary.keys[words], lexicon).take(places)
        our_words = Ragged(phrases.words.values[aligned.ours.values], aligned.ours.starts)
        self.ours = Side(our_words, phrases.vocabulary, ours.take(our_words.values), aligned.covered == 1)
        self.theirs = Side(aligned.theirs, vocabulary, theirs.take(aligned.entry), aligned.found == 1)

        of_cell = relations(aligned.words, ours.paired, theirs.paired, lexicon)
        our, their, cells = aligned.match(of_cell)
        kept = self.ours.differs[our.owners] & self.theirs.differs[their.owners]
        self.our, self.their, self._relations = our.owners[kept], their.owners[kept], of_cell[cells[kept]]
        self.pairs: Groups = self.ours.pairs.where(self.our)
        self.known = self.ours.standing.known[self.our]
        self.lengths = self.ours.lengths[self.our], self.theirs.lengths[self.their]

    def are(self, relation: Relation) -> np.ndarray:
        return self._relations & relation > 0

    @functools.cached_property
    def is_compound(self) -> np.ndarray:
        """One word is the other and its neighbour run together: "Walcott" and "Wal-Cott"."""
        found, rest = np.zeros(len(self.our), bool), self.lengths[1] - self.lengths[0]
        for relation, step in ((Relation.START, 1), (Relation.END, -1)):
            ours = self.ours.neighbour(self.ours.lengths, self.our, step)
            theirs = self.theirs.neighbour(self.theirs.lengths, self.their, step)
            found |= self.are(relation) & (np.where(rest > 0, ours, theirs) == abs(rest))
        return found

    @functools.cached_property
    def is_initial(self) -> np.ndarray:
        return self.are(Relation.START) & (np.minimum(*self.lengths) == 1)

    @functools.cached_property
    def is_clipped(self) -> np.ndarray:
        """The shorter is no everyday word, or a very short one: "Univ" is clipped, and "South" is not."""
        is_ours, shorter = self.lengths[0] < self.lengths[1], np.minimum(*self.lengths)
        frequency = np.where(
            is_ours, self.ours.standing.frequency[self.our], self.theirs.standing.frequency[self.their]
        )
        is_short = (shorter > 1) & ((shorter < 5) | (frequency < 0.45))
        return self.are(Relation.START | Relation.CONTRACTION) & is_short

    @functools.cached_property
    def is_inflected(self) -> np.ndarray:
        is_longer = self.are(Relation.START) & (np.minimum(*self.lengths) > 4) & ~self.is_clipped
        return (self.are(Relation.ENDING) | is_longer) & ~self.are(Relation.OPPOSITE)

    @functools.cached_property
    def is_form(self) -> np.ndarray:
        """The two are one word, however common both are."""
        is_same = self.are(Relation.VARIANT | Relation.SYNONYM) | self.is_compound | self.is_initial | self.is_clipped
        return is_same & ~self.are(Relation.OPPOSITE)

    @functools.cached_property
    def is_look_alike(self) -> np.ndarray:
        """They are spelled alike for no reason that kbel knows. `known` tells a slip from another word."""
        return self.are(Relation.ALIKE) & ~(self.is_form | self.is_inflected)

    @functools.cached_property
    def abbreviated(self) -> tuple[np.ndarray, np.ndarray]:
        """Our words and theirs that are initials, or are written as initials on the other side."""
        (our_short, their_long), (their_short, our_long) = (
            _abbreviated(*sides) for sides in ((self.ours, self.theirs), (self.theirs, self.ours))
        )
        return np.append(our_short, our_long), np.append(their_short, their_long)

    @functools.cached_property
    def left(self) -> tuple[Left, Left]:
        """Ours and theirs."""
        is_met = self.is_form | self.is_inflected | (self.is_look_alike & (self.known < 0.5))
        found = []
        for side, words, short in zip((self.ours, self.theirs), (self.our, self.their), self.abbreviated, strict=True):
            is_left = side.differs.copy()
            is_left[words[is_met]] = is_left[short] = False
            found.append(Left(side, is_left.nonzero()[0]))
        return found[0], found[1]

    @functools.cached_property
    def in_place(self) -> tuple[np.ndarray, np.ndarray]:
        """Our words and theirs, both left over, that stand before or after the same word: "250 mg" and "500 mg"."""
        (ours, our), (theirs, their) = self.left
        found = []
        for step in (-1, 1):
            our_next, their_next = ours.neighbour(ours.keys, our, step), theirs.neighbour(theirs.keys, their, step)
            keys = paired(ours.pairs.owners[our], our_next), paired(theirs.pairs.owners[their], their_next)
            _, one, other = np.intersect1d(*keys, return_indices=True)
            found.append(np.stack([our[one], their[other]])[:, our_next[one] > 0])
        our, their = np.hstack(found)
        return our, their
