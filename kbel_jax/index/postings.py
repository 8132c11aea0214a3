"""An inverted index over integer keys, for trigrams, words and whole phrases alike."""

import dataclasses

import numpy as np

from kbel_jax.arrays import Arrays, Ragged, find, starts_of

_SMALL_KB = 20  # Added to the row count, so that in a tiny KB a word held by every row still counts.


def inverse_frequency(holders: np.ndarray, rows: int) -> np.ndarray:
    """IDF, scaled to at most 1 so that it means the same in a KB of any size."""
    return (np.log((rows + _SMALL_KB) / np.maximum(holders, 1)) / np.log(rows + _SMALL_KB)).astype(np.float32)


@dataclasses.dataclass(frozen=True, eq=False)
class Postings(Arrays):
    keys: np.ndarray  # Sorted. A key's place here is its term number.
    terms: Ragged  # Row -> terms.
    rows: Ragged  # Term -> rows.
    idf: np.ndarray  # Per term, with a last entry for a key that no row holds (term -1).

    def lookup(self, keys: np.ndarray) -> np.ndarray:
        return find(self.keys, keys)

    def holders(self, terms: np.ndarray) -> np.ndarray:
        return np.where(terms >= 0, self.rows.lengths(np.maximum(terms, 0)), 0) if len(self.keys) else terms * 0

    def accumulate(self, terms: np.ndarray, weights: np.ndarray, budget: int) -> tuple[np.ndarray, np.ndarray]:
        """The rows that hold any of the terms, and the sum of those terms' weights for each.

        Terms are read rarest first until `budget` rows have been seen, so the time does not grow with the KB.
        """
        weights, terms = weights[terms >= 0], terms[terms >= 0]
        order = np.argsort(self.rows.lengths(terms), kind="stable")
        order = order[: max(1, int(self.rows.lengths(terms[order]).cumsum().searchsorted(budget, "right")))]
        starts, values = self.rows.starts, self.rows.values
        lists = [values[starts[term] : starts[term + 1]] for term in terms[order].tolist()]
        if not lists:
            return np.zeros(0, np.int64), np.zeros(0)
        rows, shares = np.concatenate(lists), weights[order].repeat([len(rows) for rows in lists])
        if len(rows) * 16 > len(self.terms):  # A counter for every row is then cheaper than a sort.
            sums = np.bincount(rows, shares)
            (found,) = (sums > 0).nonzero()
            return found, sums[found]
        found, places = np.unique(rows, return_inverse=True)
        return found.astype(np.int64), np.bincount(places, shares)


class PostingsBuilder:
    def __init__(self) -> None:
        self._chunks: list[tuple[np.ndarray, np.ndarray]] = []  # Each chunk's distinct keys, and places among them.
        self._lengths: list[np.ndarray] = []

    def add(self, count: int, owners: np.ndarray, keys: np.ndarray) -> np.ndarray:
        """Appends `count` rows; `owners` numbers them from 0. Returns the place in `keys` of each entry kept."""
        distinct, places = np.unique(keys, return_inverse=True)
        _, kept = np.unique(owners.astype(np.int64) * len(distinct) + places, return_index=True)
        kept = kept[np.lexsort((kept, owners[kept]))]  # A row's terms stay in the order given.
        self._chunks.append((distinct, places[kept].astype(np.int32)))
        self._lengths.append(np.bincount(owners[kept], minlength=count))
        return kept

    def finish(self) -> Postings:
        keys = np.sort(np.concatenate([distinct for distinct, _ in self._chunks]))
        keys = keys[np.append([True], keys[1:] != keys[:-1])[: len(keys)]]
        values = [keys.searchsorted(distinct).astype(np.int32)[places] for distinct, places in self._chunks]
        self._chunks.clear()
        terms = Ragged(np.concatenate(values), starts_of(np.concatenate(self._lengths)))
        rows = terms.transposed(len(keys))
        return Postings(keys, terms, rows, inverse_frequency(np.append(np.diff(rows.starts), [0]), len(terms)))
