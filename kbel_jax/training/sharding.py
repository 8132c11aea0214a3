"""Where arrays live: one mesh axis over every device of every host."""

from typing import Any

import jax
import numpy as np

AXIS = "data"


def make_mesh() -> jax.sharding.Mesh:
    return jax.sharding.Mesh(np.array(jax.devices()), (AXIS,))


def split(mesh: jax.sharding.Mesh, shape: tuple[int, ...], axis: int | None) -> jax.NamedSharding:
    """Along `axis` if the devices divide it. Otherwise every device gets the whole array."""
    divides = axis is not None and len(shape) > axis and shape[axis] % mesh.size == 0
    return jax.NamedSharding(mesh, jax.P(*[None] * (axis or 0), AXIS) if divides else jax.P())


def of_state(mesh: jax.sharding.Mesh, state: Any, sharded: bool) -> Any:
    """The shardings of weights and optimizer state. If `sharded`, each matrix is split along its longest fit axis."""

    def choose(leaf: Any) -> jax.NamedSharding:
        fit = [axis for axis, size in enumerate(leaf.shape) if size % mesh.size == 0 and sharded and leaf.ndim > 1]
        return split(mesh, leaf.shape, max(fit, key=leaf.shape.__getitem__, default=None))

    return jax.tree.map(choose, state)


def place(array: np.ndarray, sharding: jax.NamedSharding) -> jax.Array:
    """Each host has the whole array, and sends its own devices their parts."""
    return jax.make_array_from_callback(array.shape, sharding, array.__getitem__)


def to_host(array: jax.Array) -> np.ndarray:
    """A copy of the whole array. Every host must call this together."""
    if not (array.is_fully_addressable or array.is_fully_replicated):
        array = jax.device_put(array, jax.NamedSharding(array.sharding.mesh, jax.P()))  # type: ignore[attr-defined]
    return np.array(array)
