"""What kind of mention it is, which tells the ranker how to weigh the rest."""

import numpy as np

from kbel_jax.arrays import objects
from kbel_jax.retrieval.batch import Batch
from kbel_jax.scoring.name_pairs import code_size
from kbel_jax.text.words import is_in_capitals


def mention_length(batch: Batch) -> np.ndarray:
    """How many words it has."""
    return np.log(batch.phrases.lengths[batch.phrase]) / 2


def mention_in_capitals(batch: Batch) -> np.ndarray:
    """It is short and written in capitals."""
    return np.array(list(map(is_in_capitals, batch.written)))


def mention_in_lower_case(batch: Batch) -> np.ndarray:
    """It has no capital."""
    return np.array(list(map(str.islower, batch.expanded)))


def mention_parts(batch: Batch) -> np.ndarray:
    """How many punctuation marks divide it."""
    return np.minimum(batch.phrases.of_word.max(batch.phrases.parts), 3)[batch.phrase] / 3


def mention_code(batch: Batch) -> np.ndarray:
    """The size of its longest code."""
    return code_size(objects([codes[-1] if codes else "" for codes in batch.phrases.codes]))[batch.phrase]


def mention_expanded(batch: Batch) -> np.ndarray:
    """Its document defines an abbreviation in it."""
    return batch.phrase != batch.written_phrase


def mention_unknown_share(batch: Batch) -> np.ndarray:
    """The share of its weight in words that no record has."""
    phrases = batch.phrases
    return (phrases.of_word.sum(phrases.weights * (phrases.terms < 0)) / phrases.total_weights)[batch.phrase]


def context_length(batch: Batch) -> np.ndarray:
    """How many other words its document has."""
    return np.log1p(batch.contexts.word_counts) / 7
