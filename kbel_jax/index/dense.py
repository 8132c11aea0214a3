"""Nearest vectors by dot product. Exact search or ScaNN gives a shortlist, which is then scored in float32."""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Self

import jax
import jax.numpy as jnp
import numpy as np

from kbel_jax.arrays import Hits, starts_of, top
from kbel_jax.index.approximate import EXACT_UP_TO, ScannSearch, has_scann
from kbel_jax.index.exact import ExactSearch, resident_bytes
from kbel_jax.models.hardware import claim_jax, use_compilation_cache

_TOGETHER = 32  # Queries whose shortlists are in memory together.
_ROW = 64  # Shortlists are scored in one shape: rows of this many vectors, with a query for each row.
_VALUES = 1 << 19  # In one call.


@jax.jit
def _row_scores(queries: jax.Array, rows: jax.Array) -> jax.Array:
    # Not a matrix product, whose rounding would depend on a vector's place and so split ties.
    return (rows.astype(jnp.float32) * queries[:, None]).sum(2)


class DenseSearch:
    def __init__(self, vectors: np.ndarray, finder: ExactSearch | ScannSearch | None = None) -> None:
        claim_jax()
        use_compilation_cache()
        self.vectors, self._finder = vectors, finder or ExactSearch(vectors)

    @classmethod
    def open(cls, vectors: np.ndarray, folder: Path, starts: list[int]) -> Self:
        """`starts` is from `build_shards`. An accelerator that holds the vectors reads them all sooner than ScaNN."""
        is_held = jax.default_backend() != "cpu" and vectors.nbytes <= resident_bytes()
        uses_scann = starts and has_scann() and not is_held
        return cls(vectors, ScannSearch.open(vectors, folder, starts) if uses_scann else None)

    @property
    def note(self) -> str:
        """Which search this is, for the log."""
        method = "ScaNN" if isinstance(self._finder, ScannSearch) else "exact"
        lacks_scann = len(self.vectors) > EXACT_UP_TO and not has_scann()
        hint = " ScaNN is not installed; it needs Python 3.13 on Linux." if lacks_scann else ""
        return f"Search: {method}, over {len(self.vectors):,} vectors.{hint}"

    def among(self, subset: np.ndarray) -> Self:
        """An exact search of these vectors alone."""
        return type(self)(self.vectors, ExactSearch(self.vectors, subset))

    def vectors_of(self, numbers: np.ndarray) -> np.ndarray:
        return self.vectors[numbers].astype(np.float32)

    def similarities(self, queries: np.ndarray, numbers: np.ndarray) -> np.ndarray:
        """[queries, V], for a few vectors each. Ties are kept as in `_row_scores`."""
        return np.einsum("qvh,qh->qv", self.vectors_of(numbers), queries)

    def nearest(self, queries: np.ndarray, count: int) -> Hits:
        numbers, scores = zip(*self.search(queries, count), strict=True)
        owners = np.arange(len(queries)).repeat(list(map(len, numbers)))
        return Hits(owners, np.concatenate(numbers), np.concatenate(scores))

    def search(self, queries: np.ndarray, count: int) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each query, the numbers and scores of its nearest vectors, best first; ties go to the lower number."""
        if not len(queries):
            return []
        claim_jax()
        results = []
        for batch in itertools.batched(zip(queries, self._finder.shortlists(queries, count), strict=True), _TOGETHER):
            asked, shortlists = zip(*batch, strict=True)
            for numbers, scores in zip(shortlists, self._scores(np.array(asked), shortlists), strict=True):
                best = top(scores, count)
                results.append((numbers[best], scores[best]))
        return results

    def _scores(self, queries: np.ndarray, shortlists: Sequence[np.ndarray]) -> Iterator[np.ndarray]:
        rows = np.array([-(-len(numbers) // _ROW) for numbers in shortlists])
        per_call = max(1, _VALUES // (_ROW * queries.shape[1]))
        starts, calls = starts_of(rows)[:-1] * _ROW, -(-rows.sum() // per_call)
        owners, grid = np.zeros(calls * per_call, int), np.zeros(calls * per_call * _ROW, int)
        owners[: rows.sum()] = np.arange(len(rows)).repeat(rows)
        for start, numbers in zip(starts, shortlists, strict=True):
            grid[start : start + len(numbers)] = numbers
        parts = zip(owners.reshape(calls, per_call), grid.reshape(calls, per_call, _ROW), strict=True)
        scores = np.ravel([_row_scores(queries[own], self.vectors.take(part, 0)) for own, part in parts])
        return (scores[start : start + len(numbers)] for start, numbers in zip(starts, shortlists, strict=True))
