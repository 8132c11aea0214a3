import random

import numpy as np
import pytest

from kbel_jax.arrays import Hits, numbered_rows
from kbel_jax.index.clusters import ClusterSearch
from kbel_jax.index.names import NameTable
from kbel_jax.index.postings import PostingsBuilder
from kbel_jax.index.synonyms import Synonyms
from kbel_jax.inputs.names import Naming
from kbel_jax.models.token_vectors import UNIT, rounded
from kbel_jax.records import Entity
from kbel_jax.text.keys import word_keys


def postings_of(*chunks):
    builder = PostingsBuilder()
    for keys, rows in map(numbered_rows, chunks):
        builder.add(np.array(keys, np.uint64), rows)
    return builder.finish()


@pytest.mark.parametrize("seed", range(10))
def test_postings_sum_the_same_weights_as_a_scan(seed):
    rng = random.Random(seed)
    rows = [rng.choices(range(rng.choice([30, 3000])), k=rng.randint(0, 6)) for _ in range(400)]
    postings = postings_of(rows[:150], rows[150:])
    queries = [{key: rng.random() + 0.1 for key in rng.sample(range(30), size)} for size in (4, 0, 2)]
    owners, keys, weights = np.array([(n, *item) for n, query in enumerate(queries) for item in query.items()]).T
    found = postings.accumulate(Hits(owners.astype(int), postings.lookup(keys.astype(np.uint64)), weights), 10_000)
    assert {(query, row): total for query, row, total in zip(*found, strict=True)} == pytest.approx(
        {
            (query, number): total
            for query, asked in enumerate(queries)
            for number, row in enumerate(rows)
            if (total := sum(asked.get(key, 0) for key in set(row)))
        }
    )


def test_each_querys_budget_keeps_its_rarest_terms():
    postings = postings_of([[1, 2] if row == 7 else [1] for row in range(50)])
    found = postings.accumulate(Hits(np.array([0, 0, 1, 1]), np.array([0, 1, 0, 1]), np.ones(4)), np.array([10, 51]))
    assert (found.items[found.queries == 0].tolist(), (found.queries == 1).sum()) == ([7], 50)


def test_synonyms_are_learned_from_repeated_swaps():
    cells = [(f"{organ} cancer", f"neoplasms, {organ}") for organ in ("lung", "skin", "bone", "liver")]
    entities = [Entity(str(i), {"n": names}) for i, names in enumerate([*cells, ("old mill", "new mill")])]
    table, spelled, vocabulary = NameTable.build(entities, Naming((("n",),)))
    synonyms = Synonyms.build(table.of_entity, spelled, word_keys(vocabulary))
    ours, theirs = word_keys(["cancer", "neoplasm", "old", "cancer"]), word_keys(["neoplasm", "cancer", "new", "new"])
    assert synonyms.between(ours, theirs) == pytest.approx([4 / 6, 4 / 6, 0, 0])
    assert synonyms.has(ours).tolist() == [True, True, False, True]


def clustered(count, seed):
    rng = np.random.default_rng(seed)
    vectors = rng.normal(size=(60, 64))[rng.integers(60, size=count + 40)] + 0.7 * rng.normal(size=(count + 40, 64))
    return np.split(rounded(vectors), [count])


@pytest.mark.parametrize(("count", "recall"), [(3, 1), (3000, 1), (20_000, 0.95)])
def test_clusters_find_the_nearest_vectors_in_any_batch(count, recall):
    vectors, queries = clustered(count, 0)
    search, cosines = ClusterSearch.build(vectors), queries.astype(float) @ vectors.T / UNIT**2
    found = search.nearest(queries, 10)
    assert found.scores.tolist() == cosines[found.queries, found.items].tolist()
    assert len(found.items) == len(queries) * min(count, 10)
    assert np.mean(found.scores >= np.sort(cosines)[:, -min(count, 10)][found.queries] - 1e-4) >= recall
    assert found.items.tolist() == [item for query in queries for item in search.nearest(query[None], 10).items]


def test_a_subset_of_clusters_is_searched_alone():
    (vectors, queries), subset = clustered(20_000, 1), np.arange(5, 20_000, 400)
    found = ClusterSearch.build(vectors).among(subset).nearest(queries, 1)
    assert found.items.tolist() == subset[(queries.astype(float) @ vectors[subset].T).argmax(1)].tolist()
