"""A KB's near twins: entities whose names differ in one word. They show which words decide (Li et al., 2021).

"Vitamin B12" beside "Vitamin B6" shows that the number decides, and "Nova 12 Pro" beside "Nova 12" that "Pro" does.
"""

import dataclasses
from typing import Self

import numpy as np

from kbel_jax.arrays import Arrays, Groups, Ragged, distinct_pairs, find
from kbel_jax.text.keys import mixed


@dataclasses.dataclass(frozen=True, eq=False)
class Twins(Arrays):
    rivals: np.ndarray  # Beside the words of all names: the other entities that have that name but for this word.
    longer: np.ndarray  # Name -> the other entities that have it with one more word.
    keys: np.ndarray  # Sorted: the words that decide anywhere.
    shares: np.ndarray  # Beside them: in what share of their names.

    @classmethod
    def build(cls, owners: Ragged, words: Ragged, keys: np.ndarray) -> Self:
        names, spelled = words.groups.owners, keys[words.values]
        bags = np.add.reduceat(mixed(spelled), words.starts[:-1])  # A name's words, in any order.
        gaps = np.unique(np.append(bags[names] - mixed(spelled), bags), return_inverse=True)[1]
        # A name stands for its first owner, or a name that many have would be its own twin.
        rows = owners.values[owners.starts[:-1]]
        others = np.bincount(distinct_pairs(gaps, np.append(rows[names], rows))[0])[gaps] - 1
        others = np.minimum(others, 255).astype(np.uint8)
        rivals = others[: len(names)] * (np.diff(words.starts) > 1)[names]
        distinct, places = np.unique(spelled, return_inverse=True)
        of_word = Groups(places, len(distinct))
        shares = (of_word.sum(rivals > 0) / (of_word.counts() + 1)).astype(np.float32)
        return cls(rivals, others[len(names) :], distinct[shares > 0], shares[shares > 0])

    def deciding(self, keys: np.ndarray) -> np.ndarray:
        places = find(self.keys, keys)
        return self.shares[places] * (places >= 0) if len(self.keys) else np.zeros(len(keys), np.float32)
