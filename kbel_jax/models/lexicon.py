"""What a model knows of words, whatever the KB: which are real, which can be left out, and which pair up."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import Self

import numpy as np
import safetensors.numpy

from kbel_jax.arrays import find
from kbel_jax.storage import replacing_file

FILE = "lexicon.safetensors"
_STEPS = 255


def pair_keys(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    """One key for two word keys, in either order."""
    return (np.minimum(ours, theirs) * np.uint64(0x9E3779B1) + np.maximum(ours, theirs)) & np.uint64(0xFFFFFFFF)


@dataclasses.dataclass(frozen=True, eq=False)
class Table:
    """A value from 0 to 1 for each of some keys below 2**32, and 0 for any other."""

    keys: np.ndarray = dataclasses.field(default_factory=lambda: np.zeros(1, np.uint32))  # Sorted.
    values: np.ndarray = dataclasses.field(default_factory=lambda: np.zeros(1, np.uint8))

    @classmethod
    def of(cls, values: Mapping[int, float]) -> Self:
        keys, shares = zip(*sorted({0: 0.0, **values}.items()), strict=True)
        return cls(np.array(keys, np.uint32), np.rint(np.clip(shares, 0, 1) * _STEPS).astype(np.uint8))

    def __getitem__(self, keys: np.ndarray) -> np.ndarray:
        places = find(self.keys, keys.astype(np.uint32))
        return self.values[places] * (places >= 0) / np.float32(_STEPS)


@dataclasses.dataclass(frozen=True, eq=False)
class Lexicon:
    frequency: Table = Table()  # An eighth of the Zipf frequency, in the language where that is highest.
    listed: Table = Table()  # 1 for a word that a dictionary has, which a common misspelling is not.
    optional: Table = Table()  # How often another name of the same entity leaves just this word out.
    paired: Table = Table()  # 1 for a word that has synonyms or opposites.
    synonyms: Table = Table()  # By `pair_keys`.
    opposites: Table = Table()

    @classmethod
    def load(cls, path: Path) -> Self:
        arrays = safetensors.numpy.load_file(path)
        names = (field.name for field in dataclasses.fields(cls))
        return cls(*(Table(arrays[f"{name}.keys"], arrays[f"{name}.values"]) for name in names))

    def save(self, path: Path) -> None:
        arrays = {f"{name}.{part}": array for name, table in vars(self).items() for part, array in vars(table).items()}
        with replacing_file(path) as temporary:
            temporary.write_bytes(safetensors.numpy.save(arrays))
