import numpy as np
import pytest

from kbel_jax.arrays import Groups, Hits, PairSet, Texts, numbered_rows, top


def test_ties_go_to_the_earlier_place():
    assert top(np.array([1.0, 3, 2, 3, 2, 2]), 4).tolist() == [1, 3, 2, 4]


def test_texts_survive_saving(tmp_path):
    Texts.of(["", "Zürich", "🙂"]).save(tmp_path / "texts")
    assert list(Texts.load(tmp_path / "texts")) == ["", "Zürich", "🙂"]


def test_rows_are_joined_end_to_end():
    letters, rows = numbered_rows(["ab", "", "ba", "c"])
    assert list(Texts.of(letter * 2 for letter in letters).joined(rows)) == ["aabb", "", "bbaa", "cc"]


@pytest.mark.parametrize("seed", range(10))
def test_the_best_hits_are_those_of_a_stable_sort(seed):
    rng = np.random.default_rng(seed)
    queries = np.sort(rng.integers(9, size=rng.choice([20, 5000])))
    scores = rng.integers(200, size=len(queries)) * rng.choice([2**-20, 2**-6, 4])  # With ties, and at any scale.
    found = Hits(queries, np.arange(len(queries)), scores).best(5)
    for query in range(9):
        (own,) = (queries == query).nonzero()
        assert found.of(np.array([query])).items.tolist() == own[top(scores[own], 5)].tolist()


@pytest.mark.parametrize("seed", range(5))
def test_a_pair_set_finds_what_a_dict_does(seed):
    rng = np.random.default_rng(seed)
    held, asked = np.unique(rng.integers(40, size=(seed * 200, 2)), axis=0), rng.integers(-1, 40, size=(500, 2))
    places = {pair: place for place, pair in enumerate(map(tuple, held.tolist()))}
    assert PairSet(*held.T).find(*asked.T).tolist() == [places.get(pair, -1) for pair in map(tuple, asked.tolist())]


def test_a_groups_first_highest_value_wins():
    assert Groups(np.array([0, 0, 0, 2]), 3).argmax(np.array([1.0, 3, 3, 0])).tolist() == [1, -1, 3]
