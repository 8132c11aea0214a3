"""The sketch's vectors for single words, which tell a synonym ("inherited", "hereditary") from a conflict."""

from collections.abc import Sequence

import numpy as np

from kbel_jax.index.index import Index
from kbel_jax.inputs.mentions import phrases
from kbel_jax.models.bundle import Model

_TOKENS = 10  # Of one word, with [CLS] and [SEP].


class Meanings:
    def __init__(self, index: Index, model: Model) -> None:
        self._sketch, self._tokenizer = model.sketch, model.retriever.tokenizer
        words = len(index.lexical.names.vocabulary) if index.lexical else 0
        # Zeros take no memory until they are written, so only the words that come up cost any.
        self._vectors = np.zeros((words, self._sketch.size if self._sketch else 1), np.float32)
        self._known = np.zeros(words, bool)

    def of(self, words: Sequence[str]) -> np.ndarray:
        """[words, D]; zeros if the model has no sketch."""
        if not self._sketch:
            return np.zeros((len(words), 1), np.float32)
        return self._sketch(phrases(self._tokenizer, words, _TOKENS))

    def of_kb(self, numbers: np.ndarray, spellings: Sequence[str]) -> np.ndarray:
        """The same for words of the KB's vocabulary, each computed once."""
        if fresh := (~self._known[numbers]).nonzero()[0].tolist():
            self._vectors[numbers[fresh]] = self.of([spellings[place] for place in fresh])
            self._known[numbers[fresh]] = True
        return self._vectors[numbers]
