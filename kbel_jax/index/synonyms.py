"""Synonymous words, learned from the names that a KB gives to one entity.

"Breast Cancer" and "Breast Neoplasms" name one entity and differ in one word. Seen for enough entities, that makes
"cancer" a synonym of "neoplasm" in every name of this KB. Translations and abbreviations are learned alike.
"""

import dataclasses
from typing import Self

import numpy as np

from kbel_jax.arrays import Arrays, Ragged, distinct_pairs, find, padded
from kbel_jax.text.keys import mixed

_NAMES, _WORDS = 24, 8  # Of each entity, and of each name.
_RIVALS = 6  # Words compared for one gap in a name.
_ENTITIES = 3  # A pair seen for fewer is chance.
_CHUNK = 50_000
_HALF = np.uint64(32)


def _swaps(rows: np.ndarray, names_of: Ragged, words: Ragged, keys: np.ndarray) -> np.ndarray:
    """Each pair of word keys, packed in one number, once for every entity that swaps them."""
    owners, names = names_of.gather(rows, _NAMES)
    usable = (words.lengths(names) > 1) & (words.lengths(names) <= _WORDS)
    owners, names = owners[usable], names[usable]
    which, numbers = words.gather(names)
    spelled = keys[numbers]
    bags = mixed(owners + (1 << 40))
    np.add.at(bags, which, mixed(spelled))
    gaps = bags[which] - mixed(spelled)  # The entity, and the name's other words in any order.
    order = np.lexsort((spelled, gaps))
    gaps, spelled, owners = gaps[order], spelled[order], owners[which][order].astype(np.uint64)
    found = []
    for step in range(1, _RIVALS + 1):
        same = (gaps[step:] == gaps[:-step]) & (spelled[step:] != spelled[:-step])
        found.append(np.stack([spelled[:-step][same] << _HALF | spelled[step:][same], owners[step:][same]]))
    pairs, owners = np.concatenate(found, axis=1)
    distinct, places = np.unique(pairs, return_inverse=True)
    return distinct[distinct_pairs(places, owners)[0]]


@dataclasses.dataclass(frozen=True, eq=False)
class Synonyms(Arrays):
    pairs: np.ndarray  # Sorted; two word keys in each, both ways round.
    strengths: np.ndarray  # From 0 to 1.

    @classmethod
    def build(cls, names_of: Ragged, words: Ragged, keys: np.ndarray) -> Self:
        (rows,) = (np.diff(names_of.starts) > 1).nonzero()
        swaps = [_swaps(chunk, names_of, words, keys) for chunk in np.array_split(rows, len(rows) // _CHUNK + 1)]
        pairs, counts = np.unique(np.concatenate(swaps), return_counts=True)
        pairs, counts = np.append(pairs, pairs << _HALF | pairs >> _HALF), np.tile(counts, 2)
        # A word that is swapped for many others, such as "type", is no close synonym of any one of them.
        _, word = np.unique(pairs >> _HALF, return_inverse=True)
        shares = counts / np.bincount(word, counts)[word]
        strengths = counts / (counts + 2) * np.maximum(shares, np.roll(shares, len(pairs) // 2)) ** 0.25
        (kept,) = (counts >= _ENTITIES).nonzero()
        kept = kept[np.argsort(pairs[kept])]
        return cls(pairs[kept], strengths[kept].astype(np.float32))

    def between(self, ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
        """The strength of each pair of word keys."""
        return padded(self.strengths)[find(self.pairs, ours << _HALF | theirs)]

    def has(self, keys: np.ndarray) -> np.ndarray:
        """Whether each word has any synonym."""
        return padded(self.pairs)[self.pairs.searchsorted(keys << _HALF)] >> _HALF == keys
