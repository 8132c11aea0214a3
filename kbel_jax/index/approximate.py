"""Approximate search with ScaNN, for a large KB on the platforms where ScaNN has a build."""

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
from typing import Any, Self

import numpy as np

EXACT_UP_TO = 150_000  # Vectors. Below this, training ScaNN costs more than it saves.
_SHARD_VALUES = 100_000_000  # ScaNN trains on float32 copies, so a large KB is split to bound its memory.
_SHORTLIST, _MARGIN = 3, 128  # ScaNN's rough scores pick 3k + 128 for k wanted, which are then scored exactly.
# Real names do not cluster well: a quarter of ScaNN's leaves holds only 86% of the nearest. So a search reads all of
# them while that is at most this many values, and a shrinking share, down to a quarter, beyond.
_READ_VALUES = 200_000_000


def has_scann() -> bool:
    return importlib.util.find_spec("scann") is not None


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
    import scann

    shard = vectors[rows].astype(np.float32)
    _release(vectors)
    leaves = _leaves(len(shard))
    builder = (
        scann.scann_ops_pybind.builder(shard, 32, "dot_product")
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
    if len(vectors) <= EXACT_UP_TO or not has_scann():
        return []
    size = math.ceil(len(vectors) / math.ceil(vectors.size / _SHARD_VALUES))
    starts = list(range(0, len(vectors), size))
    for start in starts:
        name = f"scann-{start}"
        step(name, functools.partial(_write_shard, vectors, slice(start, start + size), folder / name))
    return starts


class ScannSearch:
    def __init__(self, vectors: np.ndarray, shards: dict[int, Any]) -> None:
        """`shards` has a searcher under the number of its first vector."""
        self._vectors, self._shards = vectors, shards

    @classmethod
    def open(cls, vectors: np.ndarray, folder: Path, starts: list[int]) -> Self:
        import scann

        shards = {start: scann.scann_ops_pybind.load_searcher(str(folder / f"scann-{start}")) for start in starts}
        for shard in shards.values():
            shard.set_num_threads(os.process_cpu_count() or 1)
        return cls(vectors, shards)

    def shortlists(self, queries: np.ndarray, count: int) -> Iterator[np.ndarray]:
        """For each query, the sorted numbers of some vectors, among which are nearly all of its `count` nearest."""
        # Rough scores have a bias of their own in each shard, so none can speak for another. Every shard is a sample
        # of the KB, and so gives its even share of the shortlist, with room for chance.
        shortlist = count * _SHORTLIST + _MARGIN
        share = min(shortlist, 2 * shortlist // len(self._shards) + 16)
        read, found = np.clip(_READ_VALUES / self._vectors.size, 0.25, 1), []
        for start, end in itertools.pairwise([*self._shards, len(self._vectors)]):
            leaves = max(1, int(read * _leaves(end - start)))
            numbers, scores = self._shards[start].search_batched_parallel(queries, share, leaves_to_search=leaves)
            found.append(np.where(np.isfinite(scores), numbers.astype(np.int64) + start, -1))
        for numbers in np.hstack(found):
            yield np.sort(numbers[numbers >= 0])
        _release(self._vectors)  # All but the last few shortlists have been scored by now.
