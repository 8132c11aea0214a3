"""What kind of KB it is. A short list lacks most things, and a KB of long titles is seldom quoted word for word."""

import numpy as np

from kbel_jax.retrieval.batch import Batch

_SAMPLE = 1000  # Words.


def kb_smallness(batch: Batch) -> np.ndarray:
    """From 1 for a handful of entities to 0 for some thousands."""
    return np.full(len(batch), 1 / (1 + len(batch.index.entities) / 300))


def kb_record_length(batch: Batch) -> np.ndarray:
    """How much its records have beside their names, and so how far they can show that something is absent."""
    names, terms = batch.index.names, batch.lexical.records.postings.terms
    words = len(batch.lexical.names.words.values) / len(names.texts) * len(names.of_entity.values)
    return np.full(len(batch), max(1 - words / len(terms.values), 0) if len(terms.values) else 0)


def kb_name_length(batch: Batch) -> np.ndarray:
    """How many words its names have."""
    words = batch.lexical.names.words
    return np.full(len(batch), np.log(len(words.values) / len(words)) / 2)


def kb_listed_share(batch: Batch) -> np.ndarray:
    """The share of its names' words that a dictionary has: high for concepts, and low for people or products."""
    names = batch.lexical.names
    sample = names.words.values[:: len(names.words.values) // _SAMPLE + 1]
    return np.full(len(batch), batch.model.known_words.listed[names.vocabulary.keys[sample]].mean() ** 3)
