"""Distinct words, with what comparing two of them needs. A KB's names have one such table, and so has each batch."""

import dataclasses
from collections.abc import Sequence
from typing import Self

import numpy as np

from kbel_jax.arrays import Arrays, Ragged, Texts, starts_of
from kbel_jax.inputs.tokenizer import Tokenizer
from kbel_jax.text.keys import code_points, trigram_keys, word_keys
from kbel_jax.text.numbers import VALUES


@dataclasses.dataclass(frozen=True, eq=False)
class Vocabulary(Arrays):
    spellings: Texts
    keys: np.ndarray
    rarity: np.ndarray  # In English at large, where IDF says how rare in this KB.
    is_number: np.ndarray
    lengths: np.ndarray  # In letters.
    first_letters: np.ndarray
    letter_sets: np.ndarray  # A bit for each letter that the word has; letters that are 64 apart share one.

    @classmethod
    def of(cls, words: Sequence[str], tokenizer: Tokenizer) -> Self:
        lengths = np.fromiter(map(len, words), np.int32, len(words))
        points, starts = code_points("".join(words)), starts_of(lengths)[:-1]
        first = points[starts]
        is_number = (first - ord("0") < 10) | np.fromiter(map(VALUES.__contains__, words), bool, len(words))
        letter_sets = np.bitwise_or.reduceat(np.uint64(1) << (points % 64).astype(np.uint64), starts)
        return cls(Texts.of(words), word_keys(words), tokenizer.rarity(words), is_number, lengths, first, letter_sets)

    def trigrams(self) -> tuple[np.ndarray, Ragged]:
        """The keys of all trigrams, and each word's places among them."""
        keys = trigram_keys(list(self.spellings))
        return keys, Ragged(np.arange(len(keys)), starts_of(self.lengths))
