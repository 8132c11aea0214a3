"""The sketch: a vector for each token, whose sum stands in for the retriever in a KB of very many names."""

import dataclasses
import functools
import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np
import safetensors.numpy

from kbel_jax.inputs.tokens import Tokens
from kbel_jax.storage import replacing_file

FILE = "sketch.safetensors"


@dataclasses.dataclass(frozen=True, eq=False)
class Sketch:
    codes: np.ndarray  # [vocabulary, D] int8
    scales: np.ndarray  # [vocabulary] float32

    @classmethod
    def quantised(cls, table: np.ndarray) -> Self:
        scales = (np.abs(table).max(1) / 127 + 1e-12).astype(np.float32)
        return cls(np.round(table / scales[:, None]).astype(np.int8), scales)

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(**safetensors.numpy.load_file(folder / FILE))

    def save(self, folder: Path) -> None:
        with replacing_file(folder / FILE) as temporary:
            temporary.write_bytes(safetensors.numpy.save({"codes": self.codes, "scales": self.scales}))

    @property
    def size(self) -> int:
        return int(self.codes.shape[1])

    @functools.cached_property
    def _table(self) -> np.ndarray:
        return self.codes * self.scales[:, None]

    def __call__(self, sequences: Sequence[Tokens]) -> np.ndarray:
        """[sequences, D], of unit length. [CLS] and [SEP] are left out, so the vector of no text is zero."""
        lengths = np.array([len(sequence.ids) for sequence in sequences], int)
        ids = np.fromiter(itertools.chain.from_iterable(sequence.ids for sequence in sequences), np.int32)
        starts, sums = lengths.cumsum() - lengths, np.empty((len(sequences), self.size), np.float32)
        for length in np.unique(lengths).tolist():  # Several times as fast as `reduceat` over rows.
            (same,) = (lengths == length).nonzero()
            sums[same] = self._table[ids[starts[same] + np.arange(1, length - 1)[:, None]]].sum(0)
        return sums / (np.linalg.norm(sums, axis=1, keepdims=True) + 1e-9)
