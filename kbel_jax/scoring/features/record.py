"""How the rest of each candidate's record fits the mention and its document, and how prominent the entity is."""

import numpy as np

from kbel_jax.arrays import Groups
from kbel_jax.retrieval.contexts import closeness
from kbel_jax.scoring.pool import Pool


def record_similarity(pool: Pool) -> np.ndarray:
    """The cosine of the mention's token vectors and the whole record's."""
    return pool.record_cosines


def context_similarity(pool: Pool) -> np.ndarray:
    """The same for the text around the mention."""
    return 2 * pool.cosines(pool.batch.surroundings)


def record_share(pool: Pool) -> np.ndarray:
    """The share of the mention's weight that the record has."""
    return pool.records.share(pool.records.in_record)


def record_bm25(pool: Pool) -> np.ndarray:
    """The record's BM25 for the words of the mention."""
    return np.log1p(pool.records.bm25)


def record_bm25_share(pool: Pool) -> np.ndarray:
    """The same, as a share of the best of the pool."""
    scores = pool.records.bm25
    return scores / (Groups(pool.mentions, len(pool.batch)).max(scores)[pool.mentions] + 0.05)


def context_bm25(pool: Pool) -> np.ndarray:
    """The record's BM25 for the words around the mention, the closer the more."""
    terms = pool.records
    return np.log1p(
        terms.candidates.sum(terms.stress * terms.rarity * terms.closeness * (terms.is_word & terms.outside))
    )


def record_similarity_rank(pool: Pool) -> np.ndarray:
    """1 for the record whose token vectors are nearest to the mention's, falling fast behind it."""
    cosines = pool.record_cosines
    return np.exp(12 * (cosines - Groups(pool.mentions, len(pool.batch)).max(cosines, -1)[pool.mentions]))


def all_names_share(pool: Pool) -> np.ndarray:
    """The share that its names have between them."""
    return pool.records.share(pool.records.in_names)


def mention_is_value(pool: Pool) -> np.ndarray:
    """The IDF of a mention that is one of the record's values, names aside."""
    phrases, (candidates, spans, idf) = pool.batch.phrases, pool.records.values
    return Groups(candidates, len(pool.rows)).sum(
        idf * (phrases.span_keys[spans] == phrases.wholes[phrases.of_span.owners[spans]])
    )


def values_in_mention(pool: Pool) -> np.ndarray:
    """The weight of the record's values inside the mention."""
    terms = pool.records
    return terms.total(terms.is_attribute & ~terms.outside, terms.weight)


def best_value_in_mention(pool: Pool) -> np.ndarray:
    """The weightiest of them."""
    terms = pool.records
    return terms.strongest(terms.is_attribute & ~terms.outside, terms.weight)


def value_beside(pool: Pool) -> np.ndarray:
    """The rarest value within three words of the mention; in lower case it counts half."""
    terms = pool.records
    is_beside = terms.is_attribute & terms.outside & (terms.distance <= 3)
    return terms.strongest(is_beside, terms.rarity * (0.5 + 0.5 * terms.marked))


def values_near(pool: Pool) -> np.ndarray:
    """The weight of the record's values around the mention, the closer the more."""
    terms = pool.records
    return terms.total(terms.is_attribute & terms.outside, terms.weight * terms.closeness)


def marked_values_near(pool: Pool) -> np.ndarray:
    """The rarity of those that are capitalised or numbers."""
    terms = pool.records
    return terms.total(terms.is_attribute & terms.outside & terms.marked, terms.rarity * terms.closeness)


def values_in_document(pool: Pool) -> np.ndarray:
    """The weight of the record's values in the rest of the document."""
    terms = pool.records
    return terms.total(terms.is_attribute & terms.outside, terms.weight)


def telling_value(pool: Pool) -> np.ndarray:
    """The one of them that best sets this candidate apart from the others."""
    terms = pool.records
    return terms.strongest(terms.is_attribute & terms.outside, terms.telling)


def word_beside(pool: Pool) -> np.ndarray:
    """The rarest word of the record within two words of the mention."""
    terms = pool.records
    return terms.strongest(terms.is_word & terms.outside & (terms.distance <= 2), terms.rarity)


def words_near(pool: Pool) -> np.ndarray:
    """The weight of the record's words around the mention, the closer the more."""
    terms = pool.records
    return terms.total(terms.is_word & terms.outside, terms.weight * terms.closeness)


def telling_words_near(pool: Pool) -> np.ndarray:
    """The same, less for words that other candidates have too."""
    terms = pool.records
    return terms.total(terms.is_word & terms.outside, terms.telling * terms.closeness)


def words_in_document(pool: Pool) -> np.ndarray:
    """The same, wherever in the document they stand."""
    terms = pool.records
    return terms.total(terms.is_word & terms.outside, terms.telling) / 2


def other_name_in_document(pool: Pool) -> np.ndarray:
    """The weightiest of the entity's names that the document has outside the mention."""
    terms = pool.records
    return terms.strongest(terms.is_name & terms.outside, terms.weight)


def conflict_in_mention(pool: Pool) -> np.ndarray:
    """The mention has another entity's value for an attribute in which this one differs."""
    candidates, strengths, distance = pool.records.conflicts
    return candidates.max(strengths * (distance == 0))


def conflict_beside(pool: Pool) -> np.ndarray:
    """Such a value stands within three words of the mention."""
    candidates, strengths, distance = pool.records.conflicts
    return candidates.max(strengths * ((distance > 0) & (distance <= 3)))


def conflict_near(pool: Pool) -> np.ndarray:
    """Such a value stands further off."""
    candidates, strengths, distance = pool.records.conflicts
    return candidates.max(strengths * closeness(distance) * (distance > 3))


def citations(pool: Pool) -> np.ndarray:
    """How many other records have the entity's name as a value."""
    return np.tanh(np.log1p(pool.batch.lexical.records.citations[pool.rows]) / 5)


def magnitude(pool: Pool) -> np.ndarray:
    """Its standing in a column with a long tail, such as population."""
    return pool.batch.lexical.records.magnitude[pool.rows] ** 3


def record_size(pool: Pool) -> np.ndarray:
    """How much its record says, beside the KB's others."""
    terms = pool.batch.lexical.records.postings.terms
    return np.tanh(np.log((terms.lengths(pool.rows) + 1) / (len(terms.values) / len(terms) + 1)) / 2) + 1


def name_count(pool: Pool) -> np.ndarray:
    """How many names it has."""
    return np.tanh(np.log(pool.batch.index.names.of_entity.lengths(pool.rows)) / 3)
