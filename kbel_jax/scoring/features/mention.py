"""What kind of mention it is, which tells the ranker how to weigh the rest."""

import statistics

import numpy as np

from kbel_jax.arrays import objects
from kbel_jax.retrieval.batch import Batch
from kbel_jax.scoring.name_pairs import code_size
from kbel_jax.text.variants import PLACEHOLDERS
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


def mention_is_placeholder(batch: Batch) -> np.ndarray:
    """It is what a table has in place of a name, such as "N/A"."""
    return np.array([letters in PLACEHOLDERS for letters in batch.phrases.letters])[batch.phrase]


def mention_in_title_case(batch: Batch) -> np.ndarray:
    """The share of its words that start with a capital, but for the first of several."""
    words = (text.split() for text in batch.phrases.texts)
    return np.array([statistics.fmean([word[0].isupper() for word in own[1:] or own] or [0]) for own in words])[
        batch.phrase
    ]


def mention_rarity(batch: Batch) -> np.ndarray:
    """How rare its rarest word is in the language."""
    phrases = batch.phrases
    return phrases.of_word.max(1 - batch.model.known_words.frequency[phrases.keys])[batch.phrase]


def mention_listed_share(batch: Batch) -> np.ndarray:
    """The share of its words that a dictionary has."""
    phrases = batch.phrases
    return (phrases.of_word.sum(batch.model.known_words.listed[phrases.keys]) / phrases.lengths)[batch.phrase]


def mention_is_optional(batch: Batch) -> np.ndarray:
    """It has only words that a name can do without, such as "Ltd"."""
    phrases = batch.phrases
    return phrases.of_word.min(batch.model.known_words.optional[phrases.keys], 1)[batch.phrase]


def mention_fields(batch: Batch) -> np.ndarray:
    """How many fields come with it: cells of its row, or names after a comma."""
    return np.tanh(np.array(list(map(len, batch.fields))) / 2)


def context_length(batch: Batch) -> np.ndarray:
    """How many other words its document has."""
    return np.log1p(batch.contexts.word_counts) / 7


def mention_respelled(batch: Batch) -> np.ndarray:
    """It is in another script than the KB: from 0.1 if its words sound just as the KB's do, to 1 if one does not."""
    return np.array([one.doubt for one in batch.respelled])
