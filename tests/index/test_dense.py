import numpy as np
import pytest

from kbel_jax.index import approximate, dense, exact
from kbel_jax.index.approximate import ScannSearch
from kbel_jax.index.dense import DenseSearch
from kbel_jax.models.hardware import PRECISIONS
from tests.vectors import clustered, recall


def assert_exact(search, queries, count, allowed=None):
    """Against a scan in float64. Vectors that float32 cannot tell apart may come in either order."""
    allowed = np.arange(len(search.vectors)) if allowed is None else allowed
    truth = queries.astype(np.float64) @ search.vectors.astype(np.float64).T
    rounding = 3e-7 * np.linalg.norm(queries, axis=1).max() * np.linalg.norm(search.vectors, axis=1).max()
    for row, (numbers, scores) in zip(truth, search.search(queries, count), strict=True):
        best = np.sort(row[allowed])[::-1][:count]
        assert len(set(numbers)) == len(best) and np.isin(numbers, allowed).all()
        np.testing.assert_allclose([row[numbers], scores], [best, best], atol=rounding, rtol=0)


@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize("seed", range(6))
def test_exact_search_finds_what_a_scan_finds(precision, seed, monkeypatch):
    monkeypatch.setenv("KBEL_PRECISION", precision)
    rng, size = np.random.default_rng(seed), [1, 70, 2048, 2500, 9001, 40_000][seed]
    vectors = (clustered(size, seed, 8) * rng.uniform(0.2, 20, (size, 1))).astype(np.float16)
    search, queries = DenseSearch(vectors), 5 * clustered(7, seed + 100, 8)
    allowed = np.sort(rng.choice(size, rng.integers(1, size + 1), replace=False))
    for count in (1, 40):
        assert_exact(search, queries, count)
        assert_exact(search.among(allowed), queries, count, allowed)


@pytest.mark.parametrize("spread", [0.03, 0.003])
def test_vectors_closer_than_bfloat16_can_tell_are_still_ranked(spread, monkeypatch):
    monkeypatch.setenv("KBEL_PRECISION", "bfloat16")
    vectors = (1 + spread * np.random.default_rng(0).normal(size=(9001, 8))).astype(np.float16)
    search, queries = DenseSearch(vectors), clustered(7, 1, 8)  # Some have only negative scores.
    assert_exact(search, queries, 10)
    assert max(map(len, exact.ExactSearch(vectors).shortlists(queries, 10))) < len(vectors) / 10


def test_more_queries_than_one_pass_and_more_vectors_than_stay_resident(monkeypatch):
    monkeypatch.setattr(exact, "resident_bytes", lambda: 200_000)
    search, queries = DenseSearch(clustered(40_000, 1, 8).astype(np.float16)), clustered(263, 2, 8)
    assert_exact(search, queries, 5)
    assert search.search(queries[:0], 5) == []


def test_equal_vectors_come_in_order():
    vectors = np.tile(clustered(90, 1, 8), (100, 1)).astype(np.float16)
    ((numbers, scores),) = DenseSearch(vectors).search(vectors[7:8].astype(np.float32), 20)
    assert numbers.tolist() == list(range(7, 1800, 90)) and len(set(scores)) == 1


def test_without_scann_a_large_kb_is_searched_exactly_and_the_note_says_why(tmp_path, monkeypatch):
    for module in (approximate, dense):
        monkeypatch.setattr(module, "has_scann", lambda: False)
    vectors = clustered(approximate.EXACT_UP_TO + 1, 1, 8).astype(np.float16)
    assert approximate.build_shards(vectors, tmp_path) == []
    search = DenseSearch.open(vectors, tmp_path, [0])  # As built where ScaNN was installed.
    assert search.note == "Search: exact, over 150,001 vectors. ScaNN is not installed; it needs Python 3.13 on Linux."
    assert_exact(search, clustered(7, 2, 8), 10)


def test_one_shards_rough_scores_do_not_crowd_out_anothers():
    class Shard:
        def __init__(self, vectors, bias):
            self.vectors, self.bias = vectors.astype(np.float32), bias

        def search_batched_parallel(self, queries, count, leaves_to_search):
            scores = queries @ self.vectors.T
            numbers = np.argsort(-scores)[:, :count]
            return numbers, np.take_along_axis(scores, numbers, 1) + self.bias

    vectors = clustered(4000, 1).astype(np.float16)
    shards = {start: Shard(vectors[start : start + 500], start) for start in range(0, 4000, 500)}
    assert recall(DenseSearch(vectors, ScannSearch(vectors, shards)), clustered(20, 2)) == 1
