"""Nearest neighbours among token vectors' sums: an inverted file, which reads the clusters nearest to a query.

The vectors are int8 and their products exact, so the result is the same for any batch and any number of cores.
"""

import dataclasses
import itertools
import math
from typing import Self

import numpy as np

from kbel_jax.arrays import Arrays, Hits, Ragged, starts_of
from kbel_jax.models.token_vectors import UNIT, rounded

_EXACT_UP_TO = 6000  # Vectors, which then make one cluster.
_CLUSTER = 512  # Vectors on average, or in a KB of over 262,144 the square root of their number.
_PROBES = 8
_SAMPLE, _ROUNDS = 48, 5  # Vectors for each cluster that k-means learns from, and its rounds.
_BLOCK = 8192


def _nearest_centres(vectors: np.ndarray, centres: np.ndarray) -> np.ndarray:
    blocks = (vectors[start : start + _BLOCK].astype(np.float32) for start in range(0, len(vectors), _BLOCK))
    return np.concatenate([(block @ centres.T.astype(np.float32)).argmax(1) for block in blocks])


def _members(clusters: np.ndarray, count: int) -> Ragged:
    return Ragged(np.argsort(clusters, kind="stable"), starts_of(np.bincount(clusters, minlength=count)))


def _centres(vectors: np.ndarray, count: int) -> np.ndarray:
    """Spherical k-means. Names are stored in no meaningful order, so even steps through them make a sample."""
    sample = vectors[:: max(1, len(vectors) // (count * _SAMPLE))]
    centres = sample[:: len(sample) // count][:count]
    for _ in range(_ROUNDS):
        members = _members(_nearest_centres(sample, centres), count)
        centres = rounded(members.matrix(np.ones(len(sample), np.float32), len(sample)) @ sample.astype(np.float32))
    return centres


def _highest(scores: np.ndarray, count: int) -> np.ndarray:
    """The places of the highest in each row, in no order."""
    if scores.shape[1] <= count:
        return np.broadcast_to(np.arange(scores.shape[1]), scores.shape)
    return np.argpartition(scores, -count, axis=1)[:, -count:]


@dataclasses.dataclass(frozen=True, eq=False)
class ClusterSearch(Arrays):
    centres: np.ndarray
    members: Ragged  # Cluster -> the numbers of its vectors.
    vectors: np.ndarray  # Beside `members.values`.
    places: np.ndarray  # Number -> its place there.

    @classmethod
    def build(cls, vectors: np.ndarray, numbers: np.ndarray | None = None) -> Self:
        """`numbers` are those that the vectors go by, if not their places."""
        numbers = np.arange(len(vectors)) if numbers is None else numbers
        count = 1 if len(vectors) <= _EXACT_UP_TO else min(len(vectors) // _CLUSTER, math.isqrt(len(vectors)))
        centres = _centres(vectors, count) if count > 1 else vectors[:1]
        used, clusters = np.unique(_nearest_centres(vectors, centres), return_inverse=True)
        members = _members(clusters, len(used))
        places = np.zeros(numbers[-1] + 1, np.int32)
        places[numbers[members.values]] = np.arange(len(vectors))
        return cls(centres[used], Ragged(numbers[members.values], members.starts), vectors[members.values], places)

    @property
    def note(self) -> str:
        """Which search this is, for the log."""
        method = f"the nearest {_PROBES} of {len(self.centres):,} clusters" if len(self.centres) > _PROBES else "exact"
        return f"Search: {method}, over {len(self.vectors):,} vectors."

    def among(self, subset: np.ndarray) -> Self:
        """A search of these vectors alone."""
        return self.build(self.vectors[self.places[subset]], subset)

    def vectors_of(self, numbers: np.ndarray) -> np.ndarray:
        return self.vectors[self.places[numbers]].astype(np.float32)

    def similarities(self, queries: np.ndarray, numbers: np.ndarray) -> np.ndarray:
        """[queries, V]: cosines with a few vectors each."""
        return (self.vectors_of(numbers) @ queries.astype(np.float32)[..., None])[..., 0] / UNIT**2

    def nearest(self, queries: np.ndarray, count: int) -> Hits:
        """Best first."""
        queries = queries.astype(np.float32)
        probed = _highest(queries @ self.centres.T.astype(np.float32), _PROBES)
        probes, visits = probed.shape[1], _members(probed.ravel(), len(self.centres))
        scores, places = np.full((probed.size, count), -np.inf, np.float32), np.zeros((probed.size, count), int)
        bounds = (itertools.pairwise(ragged.starts.tolist()) for ragged in (visits, self.members))
        for (first, last), (start, end) in zip(*bounds, strict=True):
            if first < last:
                visitors = visits.values[first:last]
                products = queries[visitors // probes] @ self.vectors[start:end].astype(np.float32).T
                best = _highest(products, count)
                scores[visitors, : best.shape[1]] = products[np.arange(last - first)[:, None], best]
                places[visitors, : best.shape[1]] = best + start
        (found,) = np.isfinite(scores.ravel()).nonzero()
        # A cosine can be negative, and ranking takes no negative score.
        hits = Hits(found // (probes * count), places.ravel()[found], scores.ravel()[found] / UNIT**2 + 2).best(count)
        return Hits(hits.queries, self.members.values[hits.items], hits.scores - 2)
