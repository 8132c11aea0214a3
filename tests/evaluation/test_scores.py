import random

import pytest
import scipy.stats

from kbel_jax import Candidate, Link, Span
from kbel_jax.evaluation.coverage import Coverage
from kbel_jax.evaluation.end_to_end import EndToEnd
from kbel_jax.evaluation.metrics import Metrics, Proportion, as_table
from kbel_jax.review.review import group_of

# The answer, the candidates, the right ids, and where a report puts the mention.
CASES = [
    ("a", "ab", "a", "right"),
    ("b", "ba", "zb", "right"),
    ("a", "abcde", "e", "misranked"),
    ("a", "ab", "z", "not_retrieved"),
    (None, "ab", "a", "nil"),
    ("a", "ab", "", "nil"),
    (None, "ab", "", "right"),
]


def link(entity, candidates):
    return Link(0, 1, "x", entity, 0.5, tuple(Candidate(key, key, 0.1) for key in candidates))


def test_a_mention_that_was_not_retrieved_counts_as_wrong():
    metrics = Metrics(8)
    for entity, candidates, gold, _ in CASES:
        metrics.add(link(entity, candidates), tuple(gold))
    assert {name: (one.right, one.count) for name, one in metrics.named().items()} == {
        "recall@4": (3, 5),
        "recall@8": (4, 5),
        "in_kb_accuracy": (3, 5),
        "retrieved_accuracy": (3, 4),
        "overall_accuracy": (3, 7),
        "nil_accuracy": (1, 2),
    }


@pytest.mark.parametrize(("entity", "candidates", "gold", "group"), CASES)
def test_errors_are_split_by_cause(entity, candidates, gold, group):
    assert group_of(Span(0, 1, tuple(gold)), link(entity, candidates), labelled=True) == group


@pytest.mark.parametrize(("right", "count"), [(0, 5), (7, 7), (310, 400)])
def test_intervals_are_wilsons(right, count):
    expected = scipy.stats.binomtest(right, count).proportion_ci(method="wilson")
    assert Proportion(right, count).interval == pytest.approx(tuple(expected), abs=1e-6)


def test_a_figure_with_no_mentions_has_no_value():
    assert as_table({"nil_accuracy": Proportion()}).splitlines()[1].split() == [
        "nil_accuracy",
        "-",
        "-",
        "0",
        "of",
        "0",
    ]


def test_end_to_end_needs_both_the_span_and_the_entity():
    scores = EndToEnd()
    labels = [Span(0, 4, ("a",)), Span(5, 9, ("b",)), Span(10, 14, ("c",)), Span(15, 19, ()), Span(20, 24, ("d",))]
    scores.add(labels, {(0, 4): "a", (5, 8): "b", (10, 14): "x", (15, 19): "y", (20, 24): None, (30, 34): "z"})
    assert (scores.precision.value, scores.recall.value, scores.f1) == pytest.approx((1 / 5, 1 / 4, 2 / 9))


def test_precision_against_coverage_matches_a_direct_count():
    rng, coverage = random.Random(0), Coverage()
    answers = [(confidence := round(rng.random(), 4), rng.random() < confidence) for _ in range(2000)]
    for answer in answers:
        coverage.add(*answer)
    for threshold in (0.0, 0.5, 0.9):
        kept, point = [right for confidence, right in answers if confidence >= threshold], coverage.at(threshold)
        assert (point.coverage, point.precision) == pytest.approx((len(kept) / 2000, sum(kept) / len(kept)))
