"""How a name fits beside the mention's context, the rest of its record, and the other candidates' names."""

import numpy as np

from kbel_jax.arrays import Groups, Hits
from kbel_jax.retrieval.contexts import FAR
from kbel_jax.scoring.pool import Pool


def _gaps(pool: Pool) -> np.ndarray:
    names = pool.names
    return names.mentions.max(names.similarities)[names.mentions.owners] - names.similarities


def _as_term(pool: Pool) -> np.ndarray:
    lexical = pool.batch.lexical
    return lexical.records.postings.lookup(lexical.names.phrases[pool.names.names])


def _distance(pool: Pool) -> np.ndarray:
    return pool.batch.contexts.distances(pool.names.mentions.owners, _as_term(pool))


def similarity(pool: Pool) -> np.ndarray:
    """The dot product of the mention's vector and the name's."""
    return pool.names.similarities


def similarity_gap(pool: Pool) -> np.ndarray:
    """How far that is behind the best of the pool."""
    return 2 * _gaps(pool)


def similarity_best(pool: Pool) -> np.ndarray:
    """1 for the best of the pool, falling fast behind it."""
    return np.exp(-25 * _gaps(pool))


def is_encoded(pool: Pool) -> np.ndarray:
    """The vectors are a transformer's, whose similarities have a scale of their own."""
    return np.full(len(pool.names.names), pool.batch.model.retriever is not None)


def is_shown(pool: Pool) -> np.ndarray:
    """It is the name that is shown, or that name without its bracketed qualifier."""
    table, rows = pool.batch.index.names, pool.rows[pool.names.candidates]
    return (pool.names.names == table.shown(rows)) | (pool.names.names == table.unqualified[rows])


def inside_longer_name(pool: Pool) -> np.ndarray:
    """The name is inside the mention, and another candidate's name holds those words and more."""
    phrases, spans = pool.batch.phrases, pool.names.pairs.span[pool.names.pair]
    (held,) = (spans >= 0).nonzero()
    mentions, spans = pool.names.mentions.owners[held], spans[held]
    own, rivals, _ = Hits(mentions, spans, spans).of(mentions)
    starts, ends = phrases.span_starts, phrases.span_ends
    is_longer = (starts[rivals] <= starts[spans[own]]) & (ends[rivals] >= ends[spans[own]]) & (rivals != spans[own])
    return Groups(held[own], len(pool.names.pair)).sum(is_longer) > 0


def missing_beside(pool: Pool) -> np.ndarray:
    """How much of what the mention lacks of the name stands within three words of it."""
    return pool.missing.share(pool.missing.distance <= 3)


def missing_near(pool: Pool) -> np.ndarray:
    """How much of it stands near the mention."""
    return pool.missing.share(pool.missing.distance < FAR)


def missing_in_document(pool: Pool) -> np.ndarray:
    """How much of it the document has anywhere."""
    return pool.missing.share(pool.missing.in_document)


def name_in_document(pool: Pool) -> np.ndarray:
    """The document has the whole name, outside the mention."""
    documents = pool.batch.document[pool.names.mentions.owners]
    return (pool.batch.documents.read.distinct.find(documents, _as_term(pool)) >= 0) & (_distance(pool) > 0)


def name_beside(pool: Pool) -> np.ndarray:
    """The whole name touches or overlaps the mention."""
    return _distance(pool) == 1


def unsaid_in_names(pool: Pool) -> np.ndarray:
    """How much of what the name lacks of the mention is in the entity's other names."""
    words = pool.unsaid
    return words.names.sum(words.weights * words.in_names) / (words.total + 0.02)


def unsaid_in_record(pool: Pool) -> np.ndarray:
    """How much of it is anywhere in the record."""
    words = pool.unsaid
    return words.names.sum(words.weights * words.in_record) / (words.total + 0.02)


def unsaid_in_values(pool: Pool) -> np.ndarray:
    """The weight of it that makes whole values of the record."""
    words = pool.unsaid
    return np.log1p(2 * words.names.sum(words.weights * words.in_values))


def unexplained_share(pool: Pool) -> np.ndarray:
    """The share of the mention's weight that neither the name nor the record has."""
    words, names = pool.unsaid, pool.names
    return words.names.sum(words.weights * ~words.in_record) / names.pairs.aligned.our_total[names.pair]


def worst_unexplained(pool: Pool) -> np.ndarray:
    """The weightiest such word."""
    words = pool.unsaid
    return words.names.max(words.weights * ~words.in_record)
