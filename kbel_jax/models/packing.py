"""Leaving padding out of a batch's matrix products. Only attention sees the padded rows.

Shapes: B sequences of T tokens are cut into G groups, and each group's real tokens are moved into M places. With a
group for each device, no token leaves its device.
"""

import math

import jax
import jax.numpy as jnp
import numpy as np

from kbel_jax.inputs.tokens import TokenBatch

_SIZES = 16  # Each M is compiled apart, so a batch comes in this many sizes at most.
_LEAST = 128  # Fewer tokens than this are not worth a size of their own.


def packed(batch: TokenBatch, micro_batches: int = 1) -> TokenBatch:
    """The batch with `kept` set, unless that would save nothing. Results do not change, and neither does dropout."""
    groups = micro_batches * math.gcd(len(batch.mask) // micro_batches, jax.device_count())
    real = batch.mask.reshape(groups, -1)
    unit = max(_LEAST, math.ceil(real.shape[1] / _SIZES))
    size = unit * math.ceil(real.sum(1).max() / unit)
    if size >= real.shape[1]:
        return batch
    return batch._replace(kept=np.argsort(~real, axis=1, kind="stable")[:, :size].astype(np.int32))


def _take(x: jax.Array, places: jax.Array) -> jax.Array:
    grouped = x.reshape(len(places), -1, x.shape[-1])
    return jnp.take_along_axis(grouped, places[..., None], 1, mode="promise_in_bounds").reshape(-1, x.shape[-1])


def pack(x: jax.Array, batch: TokenBatch) -> jax.Array:
    """[B * T, H] to [G * M, H]."""
    return x if batch.kept is None else _take(x, batch.kept)


def unpack(x: jax.Array, batch: TokenBatch) -> jax.Array:
    """[G * M, H] to [B * T, H]. Padding repeats the token before it, and attention ignores it."""
    return x if batch.kept is None else _take(x, jnp.cumsum(batch.mask.reshape(len(batch.kept), -1), 1) - 1)
