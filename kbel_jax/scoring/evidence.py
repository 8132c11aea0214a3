"""A pool's features, as the arrays that the ranker reads."""

import inspect
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any

import numpy as np

from kbel_jax.errors import KbelError
from kbel_jax.models.ranker import Evidence, RankerConfig
from kbel_jax.scoring.features import (
    codes,
    conflicts,
    context,
    forms,
    identifiers,
    kb,
    labels,
    meaning,
    mention,
    name,
    record,
    spelling,
    words,
)
from kbel_jax.scoring.pool import Pool

Features = dict[str, Callable[[Any], np.ndarray]]


def features_of(*modules: ModuleType) -> Features:
    return {
        title: function
        for module in modules
        for title, function in vars(module).items()
        if inspect.isfunction(function) and function.__module__ == module.__name__ and not title.startswith("_")
    }


OF_PAIRS = features_of(spelling, codes, words, meaning, conflicts, forms)
OF_NAMES = features_of(name)
OF_ENTITIES = features_of(record, context, identifiers, labels)
OF_MENTIONS = features_of(mention, kb)


def _table(wanted: Sequence[str], size: int, *kinds: tuple[Features, Any, Any]) -> np.ndarray:
    """[size + 1, wanted], whose last row is zeros. A kind has features, their input, and each row's place in it."""
    table = np.zeros((len(wanted), size + 1), np.float32)
    for row, title in zip(table, wanted, strict=True):
        for features, source, places in kinds:
            if title in features:
                row[:-1] = features[title](source)[places]
                break
        else:
            raise KbelError(f"this model reads the feature {title!r}, which this kbel lacks. Upgrade kbel.")
    return np.ascontiguousarray(table.T)


def gather_evidence(pool: Pool, config: RankerConfig) -> Evidence:
    """The features that `config` names."""
    names, whole = pool.names, slice(None)
    by_name = _table(
        config.name_features, len(names.pair), (OF_PAIRS, names.pairs, names.pair), (OF_NAMES, pool, whole)
    )
    by_entity = _table(
        config.entity_features, len(pool.rows), (OF_ENTITIES, pool, whole), (OF_MENTIONS, pool.batch, pool.mentions)
    )
    return Evidence(by_name[names.grid[pool.grid]], by_entity[pool.grid], pool.grid >= 0)
