"""The searches that read letters and words. Those by spelling give names, and the others rows."""

import numpy as np

from kbel_jax.arrays import Hits
from kbel_jax.retrieval.batch import Batch
from kbel_jax.retrieval.contexts import closeness
from kbel_jax.retrieval.scope import Scope

_TRIGRAM_BUDGET, _WORD_BUDGET = 5000, 1500  # Postings read for one phrase.
_NAMES_PER_POSTING = 30  # In a larger KB even a rare trigram is in many names, so the budget grows.


def spelled_alike(batch: Batch, scope: Scope, count: int) -> tuple[Hits, Hits]:
    """Names that share trigrams with the phrase: the most alike, and those that lie most wholly inside it."""
    search, phrases = batch.lexical.names, batch.phrases

    def weigh(names: np.ndarray) -> np.ndarray:
        return (1 if scope.names is None else scope.names[names]) / search.norms[names]

    budget = max(_TRIGRAM_BUDGET, len(search.norms) // _NAMES_PER_POSTING)
    shared = search.trigrams.accumulate(phrases.trigrams, budget, weigh).best(8 * count)
    cosines = shared.scores / phrases.norms[shared.queries]
    inside = cosines * (shared.scores / search.norms[shared.items]) ** 2
    return shared._replace(scores=cosines).best(2 * count), shared._replace(scores=inside).best(count)


def spelled_whole(batch: Batch, scope: Scope, count: int) -> Hits:
    """Names that the phrase is, holds or abbreviates. A budget of trigrams can pass over one made of common ones."""
    search, phrases = batch.lexical.names, batch.phrases
    owners = np.concatenate([np.arange(len(phrases)), phrases.of_span.owners, phrases.acronyms.groups.owners])
    keys = np.concatenate([phrases.wholes, phrases.span_keys, phrases.acronyms.values])
    order = np.argsort(owners, kind="stable")
    which, names = search.holding(keys[order], 2 * count if scope.names is None else None)
    owners, keys = owners[order[which]], keys[order[which]]
    held = np.where(keys == phrases.wholes[owners], 1, np.minimum(search.norms[names] / phrases.norms[owners], 1))
    hits = Hits(owners, names, np.where(keys == search.phrases[names], held, 0.5 / phrases.lengths[owners] ** 0.5))
    hits = hits.take((order[which] < len(phrases)) | (keys != phrases.wholes[owners]))  # The whole is a span too.
    return (hits if scope.names is None else hits.take(scope.names[hits.items])).best(count)


def _records(batch: Batch, scope: Scope, terms: Hits, budget: int | np.ndarray) -> Hits:
    postings = batch.lexical.records.postings
    weighted = terms._replace(scores=terms.scores * postings.idf[terms.items])
    return postings.accumulate(weighted, budget, None if scope.rows is None else scope.rows.__getitem__)


def holding_phrase(batch: Batch, scope: Scope) -> Hits:
    """For each phrase, the records that have its words or values."""
    return _records(batch, scope, batch.phrases.own_terms, _WORD_BUDGET)


def holding_context(batch: Batch, scope: Scope, budgets: np.ndarray) -> Hits:
    """For each mention, the records that have what stands near it."""
    near = batch.contexts
    terms = Hits(near.mentions, near.terms, near.rarity * closeness(near.distance))
    return _records(batch, scope, terms.take(near.distance > 0), budgets)
