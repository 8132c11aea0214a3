"""What the two retrievers that compare vectors share."""

import abc
from typing import NamedTuple

import numpy as np

from kbel_jax.arrays import Groups, Hits, paired
from kbel_jax.index.index import Index, VectorSearch
from kbel_jax.retrieval.batch import Batch
from kbel_jax.retrieval.protocol import EMPTY, Candidates
from kbel_jax.retrieval.scope import Scope

NAMESAKES = 2000  # Owners of one name that context may choose among.


class Found(NamedTuple):
    """Entities that a search found. One may come again under another name."""

    mentions: np.ndarray
    rows: np.ndarray
    names: np.ndarray
    scores: np.ndarray


def owners_of(names: Hits, scope: Scope, count: int) -> Found:
    """`names` are best first. A query's first two give all their namesakes, and each of the others up to `count`."""
    ranks = np.arange(len(names.queries)) - names.queries.searchsorted(names.queries)
    which, rows = scope.owners.gather(names.items, np.where(ranks < 2, max(NAMESAKES, count), count))
    return Found(names.queries[which], rows, names.items[which], names.scores[which])


def by_rank(mentions: Groups, ranks: np.ndarray, size: int) -> np.ndarray:
    """[M, size]: which entry has each rank of each mention, or EMPTY."""
    grid, (kept,) = np.full((mentions.size, size), EMPTY), (ranks < size).nonzero()
    grid[mentions.owners[kept], ranks[kept]] = kept
    return grid


class Queries(NamedTuple):
    vectors: np.ndarray  # Distinct.
    of_mention: np.ndarray


class DenseRetriever(abc.ABC):
    def __init__(self, index: Index, scope: Scope, searched: np.ndarray | None) -> None:
        """`searched` masks the vectors."""
        self._index, self._scope = index, scope
        self._search: VectorSearch = index.dense if searched is None else index.dense.among(searched.nonzero()[0])

    @abc.abstractmethod
    def encode(self, batch: Batch) -> Queries: ...

    @abc.abstractmethod
    def nearest(self, queries: Queries, size: int) -> Found:
        """By mention and then best first, and enough for about `size` entities."""

    @abc.abstractmethod
    def similarities(self, queries: Queries, rows: np.ndarray, names: np.ndarray) -> np.ndarray:
        """As in `Candidates`."""

    def retrieve(self, batch: Batch, size: int) -> Candidates:
        found = self.nearest(self.encode(batch), size)
        firsts = np.sort(np.unique(paired(found.mentions, found.rows), return_index=True)[1])
        mentions = Groups(found.mentions[firsts], len(batch))
        grid = by_rank(mentions, np.arange(len(firsts)) - mentions.owners.searchsorted(mentions.owners), size)
        rows, names, scores = (part[firsts][grid] for part in found[1:])
        return Candidates(np.where(grid == EMPTY, EMPTY, rows), names[..., None], scores[..., None])
