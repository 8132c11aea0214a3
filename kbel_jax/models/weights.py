"""A module's parameters as a flat dict of arrays, which is how checkpoints and model folders store them."""

import hashlib
from collections.abc import Mapping
from typing import Any

import jax.numpy as jnp
import numpy as np
from flax import nnx


def parameters(module: nnx.Module) -> dict[str, nnx.Variable]:
    """By dotted path, such as `bert.layers.0.query.kernel`."""
    return {".".join(map(str, path)): value for path, value in nnx.to_flat_state(nnx.state(module, nnx.Param))}


def weights_of(module: nnx.Module) -> dict[str, np.ndarray]:
    return {name: np.asarray(parameter[...]) for name, parameter in parameters(module).items()}


def digest_of(weights: Mapping[str, np.ndarray]) -> str:
    digest = hashlib.sha256()
    for array in weights.values():
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()[:24]


def fill(module: nnx.Module, weights: Mapping[str, Any]) -> None:
    for name, parameter in parameters(module).items():
        if weights[name].shape != parameter.get_value().shape:
            raise ValueError(f"{name} has shape {weights[name].shape}")
        parameter.set_value(jnp.asarray(weights[name]))
