"""Nearest vectors by dot product: ScaNN for a large KB, exact search otherwise."""

import contextlib
import functools
import importlib.util
import itertools
import math
import mmap
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from kbel_jax.index.arrays import top

EXACT_UP_TO = 150_000  # Vectors. Below this, training ScaNN costs more than it saves.
_SHARD_VALUES = 100_000_000  # ScaNN trains on float32 copies, so a large KB is split to bound its memory.
_SHORTLIST, _MARGIN = 3, 128  # ScaNN's rough scores pick 3k + 128 for k wanted, which are then scored exactly.
# Real names do not cluster well: a quarter of ScaNN's leaves holds only 86% of the nearest. So a search reads all of
# them while that is at most this many values, and a shrinking share, down to a quarter, beyond.
_READ_VALUES = 200_000_000
_BLOCK = 32_768
_RESIDENT_BYTES = 1 << 30  # On a CPU, exact search keeps up to this much in memory and streams the rest from disk.


def _scann() -> Any:
    if importlib.util.find_spec("scann") is None:
        return None
    import scann

    return scann.scann_ops_pybind


@contextlib.contextmanager
def _silenced() -> Iterator[None]:
    """ScaNN narrates its training straight to the standard error descriptor, and has no setting to stop it."""
    sys.stderr.flush()
    with open(os.devnull, "wb") as nowhere, open(os.dup(2), "wb") as kept:
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(kept.fileno(), 2)


def _release(vectors: np.ndarray) -> None:
    """Hands back the pages of a memory-mapped array that have been read; they stay in the system's file cache."""
    base: Any = vectors
    while isinstance(base, np.ndarray):
        base = base.base
    if isinstance(base, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED"):
        base.madvise(mmap.MADV_DONTNEED)


def _leaves(vectors: int) -> int:
    return round(math.sqrt(vectors))


def _write_shard(vectors: np.ndarray, rows: slice, folder: Path) -> None:
    shard = vectors[rows].astype(np.float32)
    _release(vectors)
    leaves = _leaves(len(shard))
    builder = (
        _scann()
        .builder(shard, 32, "dot_product")
        .tree(leaves, leaves, 40 * leaves, training_iterations=6, spherical=True)
        .score_ah(2, anisotropic_quantization_threshold=float("nan"), training_sample_size=8000)
    )
    with _silenced():
        searcher = builder.build()
    folder.mkdir()
    searcher.serialize(str(folder), relative_path=True)  # So that the index can move.


def build_shards(
    vectors: np.ndarray, folder: Path, step: Callable[[str, Callable[[], None]], None] = lambda _, write: write()
) -> list[int]:
    """Trains ScaNN where it pays and is installed. Returns the first vector of each shard; none means exact search."""
    if len(vectors) <= EXACT_UP_TO or not _scann():
        return []
    size = math.ceil(len(vectors) / math.ceil(vectors.size / _SHARD_VALUES))
    starts = list(range(0, len(vectors), size))
    for start in starts:
        name = f"scann-{start}"
        step(name, functools.partial(_write_shard, vectors, slice(start, start + size), folder / name))
    return starts


@functools.partial(jax.jit, static_argnames="count")
def _best_of_block(queries: jax.Array, block: jax.Array, filled: int, count: int) -> tuple[jax.Array, jax.Array]:
    scores = jnp.einsum("qh,vh->qv", queries, block.astype(jnp.float32), precision="highest")
    scores, places = jax.lax.top_k(jnp.where(jnp.arange(len(block)) < filled, scores, -jnp.inf), count)
    return scores, places


class DenseSearch:
    def __init__(self, vectors: np.ndarray, shards: dict[int, Any], subset: np.ndarray | None = None) -> None:
        self.vectors = vectors
        self._shards = shards
        self._subset = np.arange(len(vectors)) if subset is None else subset
        self._resident: dict[int, jax.Array] = {}
        device = jax.local_devices()[0]
        self._kept_as = np.float32 if device.platform == "cpu" else np.float16
        self._room = (device.memory_stats() or {}).get("bytes_limit", 2 * _RESIDENT_BYTES) // 2
        if device.platform != "cpu" and vectors.nbytes <= self._room:
            self._shards = {}  # An accelerator reads every vector sooner than ScaNN reads a few.

    @classmethod
    def open(cls, vectors: np.ndarray, folder: Path, starts: list[int]) -> "DenseSearch":
        scann = _scann() if starts else None
        shards = {start: scann.load_searcher(str(folder / f"scann-{start}")) for start in starts if scann}
        for shard in shards.values():
            shard.set_num_threads(os.cpu_count() or 1)
        return cls(vectors, shards)

    def among(self, subset: np.ndarray) -> "DenseSearch":
        """An exact search of these vectors alone."""
        return DenseSearch(self.vectors, {}, subset)

    def similarities(self, query: np.ndarray, numbers: np.ndarray) -> np.ndarray:
        # Not a matrix product, whose rounding would depend on a vector's place and so split ties.
        return np.einsum("vh,h->v", self.vectors[numbers].astype(np.float32), query)

    def search(self, queries: np.ndarray, count: int) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each query, the numbers and scores of its nearest vectors, best first; ties go to the lower number."""
        if not len(queries):
            return []
        found = self._approximate(queries, count) if self._shards else self._exact(queries, count)
        all_numbers, all_scores = (np.concatenate(part, axis=1) for part in zip(*found, strict=True))
        results = []
        for query, numbers, scores in zip(queries, all_numbers, all_scores, strict=True):
            real = np.isfinite(scores)
            numbers, scores = numbers[real], scores[real]
            if self._shards:
                numbers = np.sort(numbers)
                scores = self.similarities(query, numbers)
            best = top(scores, count)
            results.append((numbers[best], scores[best]))
        if self._shards:
            _release(self.vectors)
        return results

    def _approximate(self, queries: np.ndarray, count: int) -> list[tuple[np.ndarray, np.ndarray]]:
        # Rough scores have a bias of their own in each shard, so none can speak for another. Every shard is a sample
        # of the KB, and so gives its even share of the shortlist, with room for chance.
        shortlist = count * _SHORTLIST + _MARGIN
        share = min(shortlist, 2 * shortlist // len(self._shards) + 16)
        read, found = np.clip(_READ_VALUES / self.vectors.size, 0.25, 1), []
        for start, end in itertools.pairwise([*self._shards, len(self.vectors)]):
            leaves = max(1, int(read * _leaves(end - start)))
            numbers, scores = self._shards[start].search_batched_parallel(queries, share, leaves_to_search=leaves)
            found.append((numbers.astype(np.int64) + start, scores))
        return found

    def _exact(self, queries: np.ndarray, count: int) -> list[tuple[np.ndarray, np.ndarray]]:
        # Shapes come from a short list, to bound compilations.
        size, rows = (1024 if len(self._subset) <= 8192 else _BLOCK), (4 if len(queries) <= 16 else 64)
        padded = np.pad(queries, ((0, -len(queries) % rows), (0, 0))).reshape(-1, rows, queries.shape[1])
        found = []
        for start in range(0, len(self._subset), size):
            numbers = self._subset[start : start + size]
            block = self._resident.get(start)
            if block is None:
                block = jnp.asarray(np.pad(self.vectors[numbers], ((0, size - len(numbers)), (0, 0))))
                block = block.astype(self._kept_as)
                if (len(self._resident) + 1) * block.nbytes <= self._room:
                    self._resident[start] = block
            best = [_best_of_block(batch, block, len(numbers), min(count, size)) for batch in padded]
            scores, places = (np.concatenate(part)[: len(queries)] for part in zip(*best, strict=True))
            found.append((numbers.take(places, mode="clip"), scores))
        return found
