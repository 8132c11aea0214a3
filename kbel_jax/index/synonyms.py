"""Words that a KB's own synonyms show to be interchangeable.

"Breast Cancer" and "Breast Neoplasms" name one entity and differ in one word. Seen for enough entities, that makes
"cancer" a substitute for "neoplasm" in every name of this KB. Translations and abbreviations are learned alike.
"""

import dataclasses
from typing import Self

import numpy as np

from kbel_jax.arrays import Arrays, Ragged, find

_NAMES, _WORDS = 24, 8  # Of each entity, and of each name.
_RIVALS = 6  # Words compared for one gap in a name.
_ENTITIES = 3  # A pair seen for fewer is chance.
_CHUNK = 50_000
_HALF = np.uint64(32)


def _mixed(keys: np.ndarray) -> np.ndarray:
    keys = (keys.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    return keys ^ (keys >> _HALF)


def _swaps(rows: np.ndarray, names_of: Ragged, words: Ragged, keys: np.ndarray) -> np.ndarray:
    """Each pair of word keys, packed in one number, once for every entity that swaps them."""
    owners, names = names_of.gather(rows, _NAMES)
    usable = (words.lengths(names) > 1) & (words.lengths(names) <= _WORDS)
    owners, names = owners[usable], names[usable]
    which, numbers = words.gather(names)
    spelled = keys[numbers]
    bags = _mixed(owners + (1 << 40))
    np.add.at(bags, which, _mixed(spelled))
    gaps = bags[which] - _mixed(spelled)  # The entity, and the name's other words in any order.
    order = np.lexsort((spelled, gaps))
    gaps, spelled, owners = gaps[order], spelled[order], owners[which][order].astype(np.uint64)
    found = []
    for step in range(1, _RIVALS + 1):
        same = (gaps[step:] == gaps[:-step]) & (spelled[step:] != spelled[:-step])
        found.append(np.column_stack([spelled[:-step][same] << _HALF | spelled[step:][same], owners[step:][same]]))
    return np.unique(np.concatenate(found), axis=0)[:, 0]


@dataclasses.dataclass(frozen=True, eq=False)
class Substitutes(Arrays):
    pairs: np.ndarray  # Sorted; two word keys in each, both ways round.
    strengths: np.ndarray  # From 0 to 1.

    @classmethod
    def build(cls, names_of: Ragged, words: Ragged, keys: np.ndarray) -> Self:
        (rows,) = (np.diff(names_of.starts) > 1).nonzero()
        swaps = [_swaps(chunk, names_of, words, keys) for chunk in np.array_split(rows, len(rows) // _CHUNK + 1)]
        pairs, counts = np.unique(np.concatenate(swaps), return_counts=True)
        pairs, counts = np.append(pairs, pairs << _HALF | pairs >> _HALF), np.tile(counts, 2)
        # A word that is swapped for many others, such as "type", is no close substitute for any one of them.
        _, word = np.unique(pairs >> _HALF, return_inverse=True)
        shares = counts / np.bincount(word, counts)[word]
        strengths = counts / (counts + 2) * np.maximum(shares, np.roll(shares, len(pairs) // 2)) ** 0.25
        (kept,) = (counts >= _ENTITIES).nonzero()
        kept = kept[np.argsort(pairs[kept])]
        return cls(pairs[kept], strengths[kept].astype(np.float32))

    def among(self, ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
        """[ours, theirs]: the strength of each pair of word keys."""
        result = np.zeros((len(ours), len(theirs)), np.float32)
        bounds = self.pairs.searchsorted(np.column_stack([ours << _HALF, ours << _HALF | np.uint64(0xFFFFFFFF)]))
        for row, key, (start, end) in zip(result, ours, bounds.tolist(), strict=True):
            if start < end:
                row[:] = np.append(self.strengths[start:end], [0])[find(self.pairs[start:end], key << _HALF | theirs)]
        return result
