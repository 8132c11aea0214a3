"""A random generator for dropout. On a CPU, JAX's own takes much of a training step and of its compilation.

An element's bits are a hash of the key and of its place in the whole array, so any sharding draws the same mask.
"""

import math

import jax
import jax.extend
import jax.numpy as jnp
import numpy as np


def _hash(key: jax.Array, counter: jax.Array) -> jax.Array:
    """MurmurHash3's 32-bit finaliser, with half of the key added before each of its multiplications."""
    x = counter * np.uint32(0x9E3779B9) + key[0]
    x = (x ^ (x >> 16)) * np.uint32(0x85EBCA6B) + key[1]
    x = (x ^ (x >> 13)) * np.uint32(0xC2B2AE35)
    return x ^ (x >> 16)


def _bits(key: jax.Array, width: int, shape: tuple[int, ...]) -> jax.Array:
    if width > 32:
        raise ValueError(f"a training step's key gives up to 32 bits at a time, not {width}")
    return _hash(key, jax.lax.iota(jnp.uint32, math.prod(shape)).reshape(shape)).astype(f"uint{width}")


def _fold_in(key: jax.Array, data: jax.Array | int) -> jax.Array:
    # Counting down keeps new keys apart from the bits, which count up.
    return _hash(key, ~(2 * jnp.asarray(data, jnp.uint32) + jnp.arange(2, dtype=jnp.uint32)))


_GENERATOR = jax.extend.random.define_prng_impl(
    key_shape=(2,),
    seed=lambda seed: _fold_in(jnp.ones(2, jnp.uint32), seed),
    split=lambda key, shape: _bits(key[::-1], 32, (*shape, 2)),
    random_bits=_bits,
    fold_in=_fold_in,
    name="kbel_hash",
    tag="kbel",
)


def step_key(seed: jax.Array | int, number: jax.Array | int) -> jax.Array:
    """An ordinary `jax.random` key, for step `number` of a run."""
    return jax.random.fold_in(jax.random.key(seed, impl=_GENERATOR), number)
