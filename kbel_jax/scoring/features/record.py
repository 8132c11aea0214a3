"""How the rest of each candidate's record fits a mention and its document. Shapes: C candidates, Q mention words."""

from typing import NamedTuple

import numpy as np

from kbel_jax.arrays import find
from kbel_jax.index.index import Index
from kbel_jax.index.records import NAME, OTHER
from kbel_jax.retrieval.contexts import Query
from kbel_jax.scoring.features.words import word_weights

_TERMS = 1000  # Of each record; whole values come first.
_ONE = np.uint64(1)


class RecordEvidence(NamedTuple):
    features: dict[str, np.ndarray]  # [C] each.
    in_words: np.ndarray  # [C, Q]: the record has this word of the mention.
    in_names: np.ndarray  # [C, Q]: one of its names has.
    in_values: np.ndarray  # [C, Q]: the word is part of a phrase that is one of the record's values, names aside.


def compare_records(query: Query, rows: np.ndarray, index: Index) -> RecordEvidence:
    assert index.lexical
    records, phrase, context, count = index.lexical.records, query.phrase, query.context, len(rows)
    postings = records.postings
    owners, places = postings.terms.places(rows, _TERMS)
    terms, slots = postings.terms.values[places], records.slots[places]
    filled = np.zeros(count, np.uint64)
    has_terms = postings.terms.lengths(rows) > 0
    filled[has_terms] = np.bitwise_or.reduceat(_ONE << slots, owners.searchsorted(has_terms.nonzero()[0]))

    (maybe,) = context.may_hold(terms).nonzero()
    in_document, near = find(context.distinct, terms[maybe]), find(query.terms, terms[maybe])
    kept = in_document >= 0
    owners, terms, slots, in_document, near = (
        *(a[maybe[kept]] for a in (owners, terms, slots)),
        in_document[kept],
        near[kept],
    )
    distance = np.append(query.distance, [1000])[near]
    is_value, is_name = postings.keys[terms] >> np.uint64(32) > 0, slots == NAME
    marked = np.append(query.marked, [False])[near]
    rarity = context.distinct_rarity[in_document]
    weight = (0.1 + postings.idf[terms]) * rarity
    # A term that many candidates share does little to tell them apart.
    telling = weight / np.sqrt(np.bincount(in_document)[in_document]) if len(terms) else weight
    close, outside = 1 / (1 + distance / 8), distance > 0
    attribute, word = is_value & ~is_name, ~is_value & outside

    # A long record matches more by chance, so sums are discounted as in BM25.
    bulk = 0.4 + 0.6 * postings.terms.lengths(rows) / max(1, len(postings.terms.values) / len(postings.terms))

    def total(selected: np.ndarray, amounts: np.ndarray) -> np.ndarray:
        return np.log1p(2 * np.bincount(owners[selected], amounts[selected], count) / bulk)

    def strongest(selected: np.ndarray, amounts: np.ndarray) -> np.ndarray:
        result = np.zeros(count)
        np.maximum.at(result, owners[selected], amounts[selected])
        return result

    held = np.zeros((3, count, len(query.terms) + 1), bool)  # As another attribute's word, as its value, in a name.
    held[np.where(is_name, 2, is_value), owners, near] = True
    held[:, :, -1] = False
    in_others, _, in_names = held[:, :, find(query.terms, phrase.terms)]
    in_words = in_others | in_names
    (values,) = (phrase.value_terms >= 0).nonzero()
    positions = np.arange(len(phrase.words))
    spanned = (phrase.starts[values, None] <= positions) & (positions < phrase.ends[values, None])  # [values, Q]
    value_held = held[1][:, find(query.terms, phrase.value_terms[values])]
    in_values = value_held @ spanned
    is_whole = (phrase.ends - phrase.starts)[values] == len(positions)

    # A conflict: the text has some entity's value of an attribute, for which this candidate has only other values.
    agreed = np.zeros(count, np.uint64)
    np.bitwise_or.at(agreed, owners[attribute & (near >= 0)], _ONE << slots[attribute & (near >= 0)])
    spoken = records.term_slots[query.terms] & ~(_ONE << np.uint64(OTHER))
    (claims,) = ((spoken > 0) & query.marked).nonzero()
    conflicts = (spoken[claims] & (filled & ~agreed)[:, None] > 0) & ~held[:, :, claims].any(0)
    # A value that many records share is surely of that kind, such as a country or a colour.
    claim_weight = query.rarity[claims] * np.tanh(np.log1p(postings.holders(query.terms[claims])) / 3)
    conflicts, gaps = conflicts * claim_weight, query.distance[claims]

    ours = word_weights(phrase.idf, phrase.rarity)
    name_counts = index.names.of_entity.lengths(rows)
    features = {
        "record_share": in_words @ ours / ours.sum(),
        "all_names_share": in_names @ ours / ours.sum(),
        "mention_is_value": value_held[:, is_whole] @ postings.idf[phrase.value_terms[values[is_whole]]],
        "values_in_mention": total(attribute & ~outside, weight),
        "best_value_in_mention": strongest(attribute & ~outside, weight),
        "value_beside": strongest(attribute & outside & (distance <= 3), rarity * (0.5 + 0.5 * marked)),
        "values_near": total(attribute & outside, weight * close),
        "marked_values_near": total(attribute & outside & marked, rarity * close),
        "values_in_document": total(attribute & outside, weight),
        "telling_value": strongest(attribute & outside, telling),
        "word_beside": strongest(word & (distance <= 2), rarity),
        "words_near": total(word, weight * close),
        "telling_words_near": total(word, telling * close),
        "words_in_document": total(word, telling) / 2,
        "other_name_in_document": strongest(is_value & is_name & outside, weight),
        "conflict_in_mention": conflicts[:, gaps == 0].max(1, initial=0),
        "conflict_beside": conflicts[:, (gaps > 0) & (gaps <= 3)].max(1, initial=0),
        "conflict_near": (conflicts * query.closeness[claims])[:, gaps > 3].max(1, initial=0),
        "citations": np.tanh(np.log1p(records.citations[rows]) / 5),
        "magnitude": records.magnitude[rows] ** 3,
        "name_count": np.tanh(np.log(name_counts) / 3),
    }
    return RecordEvidence(features, in_words, in_names, in_values)
