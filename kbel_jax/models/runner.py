"""Inference over sequences of any length, with few compilations and on every local device."""

import bisect
import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np

from kbel_jax import parallel
from kbel_jax.inputs.tokens import TokenBatch, Tokens, pad
from kbel_jax.models.bert import Compute
from kbel_jax.models.hardware import choose_precision, claim_jax, use_compilation_cache

# Each length compiles for three batch sizes at most: a full batch, a small one for what is left, and a lone call.
BUCKETS = (4, 5, 6, 8, 10, 12, 16, 20, 24, 32, 40, *range(48, 257, 16), 384, 512)
_CPU_TOKENS = 1024  # Activations of this many tokens stay in cache.
_ACCELERATOR_TOKENS = 32768
_SMALL_BATCH = 8  # A full batch holds this many small ones.


class Runner:
    """Applies `method(module, batch, compute)` with the weights that the module has now."""

    def __init__(self, module: Any, method: Callable[..., jax.Array], precision: str = "auto") -> None:
        claim_jax()
        use_compilation_cache()
        compute = Compute(precision=choose_precision(precision))
        devices = jax.local_devices()
        mesh = jax.sharding.Mesh(np.array(devices), ("data",))
        self._by_row = jax.NamedSharding(mesh, jax.P("data"))
        self._devices = len(devices)
        self._longest = module.bert.config.max_position_embeddings
        on_cpu = devices[0].platform == "cpu"
        self._tokens = _CPU_TOKENS if on_cpu else _ACCELERATOR_TOKENS
        # Batches in flight together fill the gaps between one program's small operations.
        self._threads = min(max(2, (os.process_cpu_count() or 2) // 2), 8) if on_cpu else 2
        paths, structure = jax.tree.flatten_with_path(module)
        self._weights = [
            jax.device_put(
                np.asarray(leaf).astype(compute.precision if "kernel" in jax.tree_util.keystr(path) else leaf.dtype),
                jax.NamedSharding(mesh, jax.P()),
            )
            for path, leaf in paths
        ]
        # A flat list is much quicker to pass than a tree of modules.
        self._apply = jax.jit(lambda weights, batch: method(jax.tree.unflatten(structure, weights), batch, compute))

    def _run(self, batch: TokenBatch) -> np.ndarray:
        return np.asarray(self._apply(self._weights, jax.device_put(batch, self._by_row)))

    def __call__(self, sequences: Sequence[Tokens]) -> np.ndarray:
        """One result per sequence, in order. A sequence's bucket depends on itself alone."""
        claim_jax()
        members = defaultdict(list)
        for number, sequence in enumerate(sequences):
            members[min(BUCKETS[bisect.bisect_left(BUCKETS, len(sequence.ids))], self._longest)].append(number)
        jobs = []
        for length, numbers in members.items():
            full = self._tokens // length * self._devices
            small = max(1, self._tokens // length // _SMALL_BATCH) * self._devices
            small = self._devices if len(sequences) == 1 else small
            start = 0
            while start < len(numbers):
                rows = full if len(numbers) - start > 3 * full // 4 else small
                jobs.append((numbers[start : start + rows], length, rows))
                start += rows

        def run(job: tuple[list[int], int, int]) -> np.ndarray:
            numbers, length, rows = job
            return self._run(pad([sequences[number] for number in numbers], length, rows))[: len(numbers)]

        if not jobs:
            return self._run(pad([], BUCKETS[0], self._devices))[:0]
        results = np.concatenate(parallel.each(run, jobs, self._threads))
        return results[np.argsort(np.concatenate([numbers for numbers, _, _ in jobs]))]
