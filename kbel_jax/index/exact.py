"""Exact search, as one pass over the vectors for a whole batch of queries.

The pass multiplies at the precision that the hardware is quickest at, and keeps only the best score of each small group
of vectors. Its rounding error has a bound, so the groups that could hold a query's nearest vectors are known for sure.
"""

import functools
import math
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

import jax
import jax.numpy as jnp
import numpy as np

from kbel_jax.models.hardware import choose_precision

_QUERIES = 256  # In one pass.
_TILE = 1024  # Vectors in one product, whose scores then stay in a CPU's cache.
_BLOCK = 2048  # Groups in one call.
_RESIDENT_BYTES = 1 << 30  # Of blocks that a CPU keeps between passes. An accelerator gives half of its memory.
_CROWDED = 0.02  # With over this share of the groups in doubt, a second pass costs less than scoring them.


def resident_bytes() -> int:
    return (jax.local_devices()[0].memory_stats() or {}).get("bytes_limit", 2 * _RESIDENT_BYTES) // 2


def _power_of_two(least: int) -> int:
    """Sizes are rounded up to these, so that few shapes are compiled."""
    return 1 << (least - 1).bit_length()


@functools.partial(jax.jit, static_argnames=("group", "precision"))
def _group_maxima(block: jax.Array, queries: jax.Array, group: int, precision: str) -> jax.Array:
    """[tiles, queries, groups of a tile]"""
    rounded = queries.astype(precision)

    def of_tile(tile: jax.Array) -> jax.Array:
        # Written with a transpose, the product misses a CPU's bfloat16 kernel. Without "highest", a GPU rounds float32
        # operands further than the error bound allows.
        scores = jnp.einsum(
            "vh,qh->vq", tile.astype(precision), rounded, precision="highest", preferred_element_type=jnp.float32
        )
        return scores.reshape(-1, group, len(queries)).max(1).T

    # An accelerator is quickest with one large product.
    tile = _TILE if jax.default_backend() == "cpu" else len(block)
    return jax.lax.map(of_tile, block.reshape(-1, tile, block.shape[1]))


@jax.jit
def _longest(block: jax.Array) -> jax.Array:
    tiles = block.reshape(-1, _TILE, block.shape[1])
    return jax.lax.map(lambda tile: jnp.linalg.norm(tile.astype(jnp.float32), axis=1).max(), tiles).max()


class ExactSearch:
    def __init__(self, vectors: np.ndarray, subset: np.ndarray | None = None) -> None:
        """`subset` has the sorted numbers of the only vectors to search."""
        self._vectors, self._subset = vectors, subset
        self._size = len(vectors if subset is None else subset)
        # Larger groups leave fewer maxima to choose among, and more vectors to score afterwards.
        self._group = min(32, _power_of_two(max(1, math.isqrt(self._size // (40 * vectors.shape[1])))))
        self._block_size = _BLOCK * self._group
        self._resident: dict[int, jax.Array] = {}

    def _block(self, start: int) -> jax.Array:
        if (block := self._resident.get(start)) is None:
            end = start + self._block_size
            if self._subset is None and end <= self._size:
                rows = self._vectors[start:end]  # A CPU reads a memory-mapped slice where it lies.
            else:  # The last vector fills the last block up, which changes no group's maximum.
                rows = self._vectors[self._numbers(np.arange(start, end).clip(max=self._size - 1))]
            block = jax.device_put(rows)
            if end * rows[0].nbytes <= resident_bytes():
                self._resident[start] = block
        return block

    def _numbers(self, places: np.ndarray) -> np.ndarray:
        return places if self._subset is None else self._subset[places]

    def _each_block(self, work: Callable[[jax.Array], jax.Array]) -> Iterator[np.ndarray]:
        starts = range(0, self._size, self._block_size)
        with ThreadPoolExecutor(os.process_cpu_count()) as pool:
            each = pool.map if len(starts) > 1 else map  # For one block, starting a thread only adds time.
            yield from each(lambda start: np.asarray(work(self._block(start))), starts)

    @functools.cached_property
    def _longest_vector(self) -> float:
        return float(max(self._each_block(_longest)))

    def _errors(self, queries: np.ndarray, precision: str) -> np.ndarray:
        """For each query, the most by which a score of the pass can be wrong, from rounding operands and sums."""
        operands, sums = float(jnp.finfo(precision).eps), queries.shape[1] * float(jnp.finfo("float32").eps)
        return (operands * (1 + operands) + sums) * np.linalg.norm(queries, axis=1) * self._longest_vector

    def _groups(self, queries: np.ndarray, count: int, precision: str) -> list[np.ndarray]:
        """For each query, the groups that may hold one of its `count` nearest vectors."""
        if (groups := math.ceil(self._size / self._group)) <= count:
            return [np.arange(groups)] * len(queries)
        padded = jax.device_put(np.pad(queries, ((0, _power_of_two(len(queries)) - len(queries)), (0, 0))))
        maxima, filled = np.empty((len(queries), groups + _BLOCK), np.float32), 0
        for tiles in self._each_block(lambda block: _group_maxima(block, padded, self._group, precision)):
            for tile in tiles[:, : len(queries)]:
                maxima[:, filled : filled + tile.shape[1]] = tile
                filled += tile.shape[1]
        # `count` vectors reach the count-th highest maximum, less one error. To beat them, a vector must come within
        # one more error of that.
        found = [
            np.flatnonzero(row >= np.partition(row, -count)[-count] - 2 * error)
            for row, error in zip(maxima[:, :groups], self._errors(queries, precision), strict=True)
        ]
        # The vectors of a barely trained encoder can be too alike for a low precision to tell apart.
        crowded = [number for number, held in enumerate(found) if len(held) > 8 * count + _CROWDED * groups]
        if crowded and precision != "float32":
            for number, held in zip(crowded, self._groups(queries[crowded], count, "float32"), strict=True):
                found[number] = held
        return found

    def shortlists(self, queries: np.ndarray, count: int) -> Iterator[np.ndarray]:
        """For each query, the sorted numbers of some vectors, among which are its `count` nearest."""
        for start in range(0, len(queries), _QUERIES):
            for groups in self._groups(queries[start : start + _QUERIES], count, choose_precision()):
                places = (groups[:, None] * self._group + np.arange(self._group)).ravel()
                yield self._numbers(places[places < self._size])
