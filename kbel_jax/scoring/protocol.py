"""What a scorer gives. Shapes: M mentions with C candidates each."""

from typing import Protocol

import numpy as np

from kbel_jax.retrieval.batch import Batch
from kbel_jax.retrieval.protocol import Candidates


class Scorer(Protocol):
    def score(self, batch: Batch, candidates: Candidates) -> np.ndarray:
        """[M, C + 1] log probabilities. The last place is NIL, and an empty place has minus infinity."""
