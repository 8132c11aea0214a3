"""A transformer's vectors on disk. Each is filed under a digest of its tokens, so that none is computed twice.

That one rule lets a killed build resume, an update encode only what changed, and several hosts share a build.
"""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from kbel_jax.arrays import find
from kbel_jax.errors import KbelError
from kbel_jax.index.store import digest
from kbel_jax.inputs.tokens import Tokens

if TYPE_CHECKING:
    from kbel_jax.models.stages import RetrieverStage


def _paths(folder: Path, retriever: "RetrieverStage") -> tuple[Path, Path]:
    return folder / f"vectors.{retriever.fingerprint}.f16", folder / f"vectors.{retriever.fingerprint}.keys"


def open_vectors(folder: Path, retriever: "RetrieverStage") -> np.ndarray:
    """[vectors, H] float16, memory-mapped. What a kill left half written is not part of it."""
    vectors, keys = _paths(folder, retriever)
    size = retriever.network.bert.config.hidden_size
    count = min(keys.stat().st_size // 8, vectors.stat().st_size // (2 * size)) if keys.exists() else 0
    return np.asarray(np.memmap(vectors, "<f2", mode="r", shape=(count, size))) if count else np.zeros((0, size), "<f2")


class _Donor:
    def __init__(self, folder: Path, retriever: "RetrieverStage") -> None:
        self.vectors = open_vectors(folder, retriever)
        keys = np.fromfile(_paths(folder, retriever)[1], "<u8", len(self.vectors)) if len(self.vectors) else np.zeros(0)
        self.order = np.argsort(keys)
        self.keys = keys[self.order]


def write_vectors(
    chunks: Iterable[Sequence[Tokens]], retriever: "RetrieverStage", folder: Path, donor_folders: Sequence[Path]
) -> int:
    """Writes a vector for every sequence, and returns how many had to be computed."""
    donors = [_Donor(other, retriever) for other in donor_folders]
    vectors_path, keys_path = _paths(folder, retriever)
    computed = 0
    with vectors_path.open("wb") as vectors_file, keys_path.open("wb") as keys_file:
        for chunk in chunks:
            keys = np.array([digest(str(tokens.ids).encode()) for tokens in chunk], "<u8")
            distinct, first, places = np.unique(keys, return_index=True, return_inverse=True)
            vectors = np.empty((len(distinct), retriever.network.bert.config.hidden_size), "<f2")
            missing = np.arange(len(distinct))
            for donor in donors:
                found = find(donor.keys, distinct[missing])
                vectors[missing[found >= 0]] = donor.vectors[donor.order[found[found >= 0]]]
                missing = missing[found < 0]
            if len(missing):
                fresh = retriever.encode_entities([chunk[number] for number in first[missing]])
                if not np.isfinite(fresh).all():
                    raise KbelError("the model gave vectors that are not finite. Set KBEL_PRECISION=float32.")
                vectors[missing] = fresh
                computed += len(missing)
            vectors_file.write(vectors[places].data)
            vectors_file.flush()
            os.fsync(vectors_file.fileno())  # A key on disk vouches for its vector.
            keys_file.write(keys.data)
            keys_file.flush()
    return computed
