import random

import numpy as np
import pytest

from kbel_jax.arrays import Texts, top
from kbel_jax.index.names import NameTable
from kbel_jax.index.postings import PostingsBuilder
from kbel_jax.index.synonyms import Substitutes
from kbel_jax.inputs.names import Naming
from kbel_jax.records import Entity
from kbel_jax.text.words import word_keys


@pytest.mark.parametrize("seed", range(10))
def test_postings_sum_the_same_weights_as_a_scan(seed):
    rng, builder = random.Random(seed), PostingsBuilder()
    rows = [rng.choices(range(rng.choice([30, 3000])), k=rng.randint(0, 6)) for _ in range(400)]
    for chunk in (rows[:150], rows[150:]):
        owners = np.repeat(np.arange(len(chunk)), [len(row) for row in chunk])
        builder.add(len(chunk), owners, np.array([key for row in chunk for key in row], np.uint64))
    postings = builder.finish()
    weights = {key: rng.random() + 0.1 for key in rng.sample(range(100), 4)}
    terms = postings.lookup(np.array(list(weights), np.uint64))
    found, sums = postings.accumulate(terms, np.array(list(weights.values())), 10_000)
    expected = {number: total for number, row in enumerate(rows) if (total := sum(weights.get(k, 0) for k in set(row)))}
    assert dict(zip(found.tolist(), sums.tolist(), strict=True)) == pytest.approx(expected)


def test_a_budget_keeps_the_rarest_terms():
    builder = PostingsBuilder()
    builder.add(50, np.append(np.arange(50), 7), np.array([1] * 50 + [2], np.uint64))
    assert builder.finish().accumulate(np.array([0, 1]), np.ones(2), 10)[0].tolist() == [7]


def test_ties_go_to_the_earlier_place():
    assert top(np.array([1.0, 3, 2, 3, 2, 2]), 4).tolist() == [1, 3, 2, 4]


def test_texts_survive_saving(tmp_path):
    Texts.of(["", "Zürich", "🙂"]).save(tmp_path / "texts")
    assert list(Texts.load(tmp_path / "texts")) == ["", "Zürich", "🙂"]


def test_substitutes_are_learned_from_repeated_swaps():
    cells = [(f"{organ} cancer", f"neoplasms, {organ}") for organ in ("lung", "skin", "bone", "liver")]
    entities = [Entity(str(i), {"n": names}) for i, names in enumerate([*cells, ("old mill", "new mill")])]
    table, spelled, vocabulary = NameTable.build(entities, Naming((("n",),)))
    substitutes = Substitutes.build(table.of_entity, spelled, word_keys(vocabulary))
    strengths = substitutes.among(word_keys(["cancer", "neoplasm", "old"]), word_keys(["neoplasm", "cancer", "new"]))
    np.testing.assert_allclose(strengths, np.diag([4 / 6, 4 / 6, 0]), atol=1e-6)
