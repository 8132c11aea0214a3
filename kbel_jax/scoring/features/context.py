"""What the mention's own sentence, its fields and a fuller name in its document say for or against each candidate."""

import numpy as np

from kbel_jax.scoring.pool import Pool

_OPENING = 2000  # Characters of a document that say what it is about.


def sentence_similarity(pool: Pool) -> np.ndarray:
    """The cosine of the token vectors of the record and of the rest of the mention's sentence."""
    return 2 * pool.cosines(pool.batch.rest_of_sentences)


def document_similarity(pool: Pool) -> np.ndarray:
    """The same for the opening of its document."""
    return 2 * pool.cosines([text[:_OPENING] for text in pool.batch.documents.texts], pool.batch.document)


def values_in_sentence(pool: Pool) -> np.ndarray:
    """The weight of the record's values in the rest of the sentence, less for those that other candidates have."""
    terms = pool.records
    return terms.total(terms.is_attribute & terms.outside & terms.in_sentence, terms.telling)


def words_in_sentence(pool: Pool) -> np.ndarray:
    """The same for its words."""
    terms = pool.records
    return terms.total(terms.is_word & terms.outside & terms.in_sentence, terms.telling)


def fields_agree(pool: Pool) -> np.ndarray:
    """How many of the mention's fields are like a value of the record."""
    return np.tanh(pool.fields.candidates.sum(pool.fields.agreement) / 2)


def code_field_agrees(pool: Pool) -> np.ndarray:
    """How like one the closest field is that is not a name: a date, a code or an address."""
    return pool.fields.candidates.max(pool.fields.agreement * ~pool.fields.is_name)


def code_fields_conflict(pool: Pool) -> np.ndarray:
    """How many of those are unlike the record's value of their shape."""
    return np.tanh(pool.fields.candidates.sum(pool.fields.conflict * ~pool.fields.is_name) / 1.5)


def name_fields_conflict(pool: Pool) -> np.ndarray:
    """How many names follow the mention after commas that the record lacks, while it has others."""
    return np.tanh(pool.fields.candidates.sum(pool.fields.conflict * pool.fields.is_name) / 1.5)


def fuller_name_agrees(pool: Pool) -> np.ndarray:
    """The record has a word that a fuller name in the document adds to the mention."""
    added = pool.fuller
    return added.candidates.max(added.weights * added.is_held)


def fuller_name_differs(pool: Pool) -> np.ndarray:
    """It lacks one, of a fuller name that stands elsewhere."""
    added = pool.fuller
    return added.candidates.max(added.weights * ~(added.is_held | added.is_around))


def name_around_differs(pool: Pool) -> np.ndarray:
    """It lacks one, of a longer name that the mention is part of."""
    added = pool.fuller
    return added.candidates.max(added.weights * (added.is_around & ~added.is_held))
