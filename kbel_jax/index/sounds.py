"""The words of a KB's names and short values by their sound, for a text in another script."""

import dataclasses
import itertools
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np

from kbel_jax.arrays import Arrays, Groups, Texts, distinct, distinct_pairs, objects, padded, runs
from kbel_jax.index.names import NameTable
from kbel_jax.records import Entity
from kbel_jax.text.scripts import SCRIPTS, scripts_of, word_pattern
from kbel_jax.text.sounds import likeness, near_skeletons, skeletons, sounds_of

_NATIVE = 0.05  # A script is the KB's own if its names have this many words in it, for each one in the commonest.
_LONGEST_VALUE = 30  # Characters.
_SAME, _NEAR = 200, 20  # Words compared for a word's own skeleton, and for each near one.
_CLOSE = 0.9  # A word this alike ends the search.


def _words(texts: Iterable[str]) -> Counter[str]:
    """How often each word comes, counting a distinct chunk of letters and punctuation as one word."""
    chunks, found, find = Counter(" ".join(texts).split()), Counter[str](), word_pattern().findall
    for chunk, count in chunks.items():
        for word in (chunk,) if chunk.isascii() and chunk.isalpha() else find(chunk):
            found[word] += count
    return found


@dataclasses.dataclass(frozen=True, eq=False)
class SoundSearch(Arrays):
    foreign: np.ndarray  # The scripts that few of the names or none are written in.
    words: Texts  # As written; by skeleton, and then the commonest first.
    sounds: Texts
    skeletons: np.ndarray

    @classmethod
    def build(cls, table: NameTable, entities: Iterable[Entity]) -> Self:
        names = list(table.texts)
        counts = _words(names)
        used = Groups(scripts_of(list(counts)), len(SCRIPTS)).sum(np.fromiter(counts.values(), float))
        is_native = used >= _NATIVE * used.max()
        values = itertools.chain.from_iterable(own for entity in entities for own in entity.attributes.values())
        counts.update(_words({value for value in values if len(value) <= _LONGEST_VALUE}.difference(names)))
        words = objects(sorted(sorted(counts), key=counts.__getitem__, reverse=True))
        words = words[is_native[scripts_of(words.tolist())]]
        sounds = objects(sounds_of(words.tolist()))
        keys = skeletons(sounds.tolist())[0]
        order = np.argsort(keys, kind="stable")
        return cls((~is_native).nonzero()[0], Texts.of(words[order]), Texts.of(sounds[order]), keys[order])

    def _best(
        self, sounds: Sequence[str], owners: np.ndarray, keys: np.ndarray, limit: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """For each sound, the most alike of the words that have its `keys`, or -1; and how alike."""
        starts = self.skeletons.searchsorted(keys)
        which, found = runs(starts, np.minimum(self.skeletons.searchsorted(keys, "right") - starts, limit))
        owners, found, _ = distinct_pairs(owners[which], found)
        read, places = distinct(found)
        scores = likeness(sounds, self.sounds.take(read), owners, places)
        best = Groups(owners, len(sounds)).argmax(scores)
        return padded(found, -1)[best], padded(scores)[best]

    def nearest(self, words: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """The KB's word that sounds most like each, and how alike from 0 to 1. At 0 there is none."""
        sounds = sounds_of(words)
        keys, lengths = skeletons(sounds)
        found, scores = self._best(sounds, np.arange(len(keys)), keys, _SAME)
        near, near_scores = self._best(sounds, *near_skeletons(keys, lengths * (scores < _CLOSE)), _NEAR)
        found, spelled = np.where(near_scores > scores, near, found), np.full(len(words), "", object)
        spelled[found >= 0] = self.words.strings(found[found >= 0])
        return spelled, np.maximum(scores, near_scores)
