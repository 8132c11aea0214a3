"""An inverted index over integer keys, for trigrams, words and whole phrases alike."""

import dataclasses
from collections.abc import Callable

import numpy as np

from kbel_jax.arrays import Arrays, Groups, Hits, Ragged, distinct, find, starts_of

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

    def accumulate(
        self, asked: Hits, budget: int | np.ndarray, weigh: Callable[[np.ndarray], np.ndarray] | None = None
    ) -> Hits:
        """For queries of weighted terms: the rows that hold any, and the sum of those terms' weights for each.

        A query's terms are read rarest first until `budget` rows have been seen, so the time does not grow with the KB.
        The budget may be given for each query. `weigh` gives rows a factor, and one of 0 leaves a row out.
        """
        if not len(asked.items):
            return asked
        queries, holders = Groups(asked.queries, asked.queries[-1] + 1), self.rows.lengths(asked.items)
        order, ranks = queries.ranked(1 / holders)
        seen = starts_of(holders[order])
        seen = seen[1:] - seen[np.arange(len(order)) - ranks]
        asked = asked.take(
            order[(ranks == 0) | (seen <= (budget if isinstance(budget, int) else budget[asked.queries]))]
        )
        terms, places = distinct(asked.items)
        weights = Ragged(places, starts_of(np.bincount(asked.queries))).matrix(asked.scores.astype("f4"), len(terms))
        held = self.rows.select(terms)
        factors = weigh(held.values) if weigh else np.ones(len(held.values), np.float32)
        sums = weights @ held.matrix(factors.astype(np.float32, copy=False), len(self.terms))
        return Hits(Ragged(sums.indices, sums.indptr).groups.owners, sums.indices, sums.data)


class PostingsBuilder:
    def __init__(self) -> None:
        self._chunks: list[tuple[np.ndarray, np.ndarray]] = []  # Each chunk's distinct keys, and places among them.
        self._lengths: list[np.ndarray] = []

    def add(self, keys: np.ndarray, rows: Ragged) -> tuple[np.ndarray, np.ndarray]:
        """Appends rows that list places in `keys`. A row keeps the first of equal keys.

        Returns where those were, and how often each came.
        """
        unique, places = np.unique(keys, return_inverse=True)
        terms, owners = places[rows.values], rows.groups.owners
        # One sort of packed numbers brings each term's entries together, in the order given.
        order = np.sort(terms << 32 | np.arange(len(terms))) & 0xFFFFFFFF
        is_new = np.ones(len(terms), bool)
        is_new[order[1:]] = (np.diff(terms[order]) != 0) | (np.diff(owners[order]) != 0)
        (kept,) = is_new.nonzero()
        is_used = np.bincount(terms, minlength=len(unique)) > 0
        self._chunks.append((unique[is_used], (is_used.cumsum() - 1).astype(np.int32)[terms[kept]]))
        self._lengths.append(np.bincount(owners[kept], minlength=len(rows)))
        counts = np.zeros(len(terms), np.uint8)
        (firsts,) = is_new[order].nonzero()
        counts[order[firsts]] = np.minimum(np.diff(firsts, append=len(terms)), 255)
        return kept, counts[kept]

    def finish(self) -> Postings:
        keys = np.sort(np.concatenate([unique for unique, _ in self._chunks]))
        keys = keys[np.append([True], keys[1:] != keys[:-1])[: len(keys)]]
        values = [keys.searchsorted(unique).astype(np.int32)[places] for unique, places in self._chunks]
        self._chunks.clear()
        terms = Ragged(np.concatenate(values), starts_of(np.concatenate(self._lengths)))
        rows = terms.transposed(len(keys))
        return Postings(keys, terms, rows, inverse_frequency(np.append(np.diff(rows.starts), [0]), len(terms)))
