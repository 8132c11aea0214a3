"""What a retriever gives. Shapes: M mentions, C candidates each, N names of each candidate."""

from typing import NamedTuple, Protocol

import numpy as np

from kbel_jax.retrieval.batch import Batch

EMPTY = -1  # The row of a place that no entity fills.


class Candidates(NamedTuple):
    """Best first, and so with any empty places last."""

    rows: np.ndarray  # [M, C]
    names: np.ndarray  # [M, C, N]: those that matched best.
    similarities: np.ndarray  # [M, C, N]: the dot product of the mention's vector with each name's, or the record's.

    @property
    def present(self) -> np.ndarray:
        return self.rows != EMPTY

    def first(self, count: int) -> "Candidates":
        return Candidates(*(part[:, :count] for part in self))


class Retriever(Protocol):
    def retrieve(self, batch: Batch, size: int) -> Candidates:
        """`size` places for each mention."""
