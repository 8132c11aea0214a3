"""A pool's evidence, as the arrays that the ranker reads. Shapes: C candidates, N names each, Q mention words."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from kbel_jax.arrays import find
from kbel_jax.errors import KbelError
from kbel_jax.index.index import Index
from kbel_jax.models.ranker import Evidence, RankerConfig
from kbel_jax.retrieval import priors as precedents
from kbel_jax.retrieval.contexts import Query
from kbel_jax.retrieval.fusion import NAMES_PER_CANDIDATE, Pool
from kbel_jax.scoring.features.record import compare_records
from kbel_jax.scoring.features.words import compare_names, word_weights
from kbel_jax.scoring.meanings import Meanings

Features = dict[str, np.ndarray]


def _mention_features(query: Query) -> dict[str, float]:
    phrase, text = query.phrase, query.written.text
    weights = word_weights(phrase.idf, phrase.rarity)
    return {
        "mention_length": np.log(len(phrase.words)) / 2,
        "mention_in_capitals": len(text) < 9 and text.isupper(),
        "mention_in_lower_case": phrase.text.islower(),
        "mention_parts": min(phrase.parts[-1], 3) / 3,
        "mention_code": min(max(map(len, phrase.codes), default=0), 10) / 10,
        "mention_expanded": phrase is not query.written,
        "mention_unknown_share": weights[phrase.terms < 0].sum() / weights.sum(),
        "context_length": np.log1p(max(0, len(query.context.words) - query.last + query.first)) / 7,
    }


def pool_features(pool: Pool, index: Index, meanings: Meanings) -> tuple[Features, Features]:
    """Features of names, [C, N] each, and of entities, [C] each or one number for all."""
    assert pool.query and index.lexical
    query, context = pool.query, pool.query.context
    distinct, places = np.unique(pool.names, return_inverse=True)
    places = places.reshape(pool.names.shape)
    names, records = (
        compare_names(query.phrase, query.written, distinct, index, meanings),
        compare_records(query, pool.rows, index),
    )

    # The words of a name that the mention lacks may be close by, or elsewhere in the document.
    distance = np.append(query.distance, [1000])[find(query.terms, names.terms)]
    elsewhere = find(context.distinct, names.terms) >= 0
    lacking = names.missing.sum(1) + 0.02
    whole = index.lexical.records.postings.lookup(index.lexical.names.phrases(distinct))
    whole_distance = np.append(query.distance, [1000])[find(query.terms, whole)]
    by_name = names.features | {
        "missing_beside": (names.missing * (distance <= 3)).sum(1) / lacking,
        "missing_near": (names.missing * (distance < 1000)).sum(1) / lacking,
        "missing_in_document": (names.missing * elsewhere).sum(1) / lacking,
        "name_in_document": (find(context.distinct, whole) >= 0) & (whole_distance > 0),
        "name_beside": whole_distance == 1,
    }

    grid: Any = places.tolist()

    def is_shown(name: int, shown: int) -> bool:
        return name == shown or names.texts[shown].startswith(names.texts[name] + " (")

    # The words of the mention that a name lacks may be in the rest of its record.
    weights = word_weights(query.phrase.idf, query.phrase.rarity)
    unsaid = ((1 - names.covered) * weights)[places]  # [C, N, Q]
    left = unsaid.sum(-1)
    in_words, in_values = ((unsaid * held[:, None]).sum(-1) for held in (records.in_words, records.in_values))
    gaps = pool.similarities.max(initial=0) - pool.similarities
    name_features = dict(zip(by_name, np.array(list(by_name.values()), np.float32)[:, places], strict=True)) | {
        "similarity": pool.similarities,
        "similarity_gap": 2 * gaps,
        "similarity_best": np.exp(-25 * gaps),
        "is_encoded": np.full(gaps.shape, index.sketch is None),  # The sketch's similarities have a scale of their own.
        "is_shown": np.array([[is_shown(name, row[-1]) for name in row] for row in grid]),
        "unsaid_in_names": (unsaid * records.in_names[:, None]).sum(-1) / (left + 0.02),
        "unsaid_in_record": in_words / (left + 0.02),
        "unsaid_in_values": np.log1p(2 * in_values),
        "unexplained_share": (left - in_words) / weights.sum(),
        "worst_unexplained": (unsaid * ~records.in_words[:, None]).max(-1),
    }
    labels = {} if pool.precedents is None else dict(zip(precedents.FEATURES, pool.precedents.T, strict=True))
    return name_features, records.features | _mention_features(query) | labels


def gather_evidence(
    pools: Sequence[Pool], index: Index, meanings: Meanings, config: RankerConfig, size: int
) -> Evidence:
    """Pools padded to `size` candidates, with the features that `config` names."""
    names = np.zeros((len(pools), len(config.name_features), size, NAMES_PER_CANDIDATE), np.float32)
    entities = np.zeros((len(pools), len(config.entity_features), size), np.float32)
    present = np.zeros((len(pools), size), bool)
    for number, pool in enumerate(pools):
        by_name, by_entity = pool_features(pool, index, meanings)
        count = len(pool.rows)
        try:
            names[number, :, :count] = [by_name[feature] for feature in config.name_features]
            for place, feature in enumerate(config.entity_features):
                entities[number, place, :count] = by_entity[feature]
        except KeyError as error:
            raise KbelError(f"this model reads the feature {error}, which this kbel lacks. Upgrade kbel.") from error
        present[number, :count] = True
    return Evidence(np.moveaxis(names, 1, -1), np.moveaxis(entities, 1, -1), present)
