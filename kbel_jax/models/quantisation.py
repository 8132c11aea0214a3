"""Matrices in a few bits for each weight, with a scale for each row."""

from collections.abc import Mapping

import numpy as np


def quantised(name: str, matrix: np.ndarray, bits: int) -> dict[str, np.ndarray]:
    """A row's length must be a multiple of 8. Its largest weight is kept exactly, so a second pass changes nothing."""
    most = 2 ** (bits - 1) - 1
    scales = np.maximum(np.abs(matrix).max(1, keepdims=True), 1e-12).astype(np.float32) / most
    levels = (np.rint(matrix / scales) + most).astype(np.uint8)
    planes = [np.packbits(levels >> bit & 1, axis=1) for bit in range(bits)]
    return {f"{name}.bits": np.stack(planes), f"{name}.scales": scales}


def restored(arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """In float32, by the names that `quantised` was given. Other arrays pass through."""
    weights = {name: array for name, array in arrays.items() if not name.endswith((".bits", ".scales"))}
    for name in (name.removesuffix(".bits") for name in arrays if name.endswith(".bits")):
        planes = arrays[f"{name}.bits"]
        levels = np.bitwise_or.reduce([np.unpackbits(plane, axis=1) << bit for bit, plane in enumerate(planes)])
        weights[name] = (levels - np.float32(2 ** (len(planes) - 1) - 1)) * arrays[f"{name}.scales"]
    return weights
