import json
import shutil

import pytest

from kbel_jax.errors import KbelError
from kbel_jax.evaluation import tac
from kbel_jax.evaluation.tac_batch import evaluate_tac
from kbel_jax.records import Candidate, Link
from tests.runs import FIXTURES, TAC_DATA, TAC_KB

SCORING = FIXTURES / "tac" / "scoring"


def table(name):
    return [line.split("\t") for line in (SCORING / name).read_text().splitlines()]


def link(system, best="E0", text="x"):
    entity = None if tac.is_nil(system) else system
    return Link(0, 1, text, entity, 1.0, (Candidate(entity or best, "", 1.0),))


@pytest.fixture
def answers():
    gold = {query: (entity, kind) for query, _, _, entity, _, kind in table("gold.neleval.tsv")}
    return [tac.Answer(query, system, *gold[query], link(system)) for query, system, _ in table("system.tab")]


def test_scores_agree_with_neleval(answers):
    expected = {row[-1]: list(map(float, row[4:7])) for row in table("expected.neleval.txt")[1:]}
    scores = tac.score(answers)
    assert list(scores["b_cubed_plus"].values()) == pytest.approx(expected["b_cubed_plus"], abs=5e-4)
    recalls = [expected[f"strong_{name}_match"][1] for name in ("all", "link", "nil")]
    found = [scores[f"{name}_accuracy"] for name in ("overall", "official_in_kb", "nil")]
    assert found == pytest.approx(recalls, abs=5e-4)
    assert [line.split("\t")[:2] for line in tac.system_tab(answers).splitlines()] == [
        r[:2] for r in table("system.tab")
    ]


def test_a_type_is_scored_within_the_clusters_of_all_queries(answers):
    organisations = tac.score(answers)["by_type"]["ORG"]
    # The third organisation shares its NIL cluster with a person.
    assert organisations["b_cubed_plus"]["precision"] == pytest.approx((1 + 1 + 1 / 2) / 3)
    assert (organisations["scored_queries"], organisations["overall_accuracy"]) == (3, 1)


def test_the_papers_accuracy_ignores_a_nil_answer_and_unlabelled_queries_are_not_scored():
    doubtful = link("NIL1", best="E1")
    scores = tac.score([tac.Answer("1", "NIL1", "E1", "PER", doubtful), tac.Answer("2", "E1", None, None, link("E1"))])
    assert (scores["queries"], scores["scored_queries"], scores["nil_accuracy"]) == (2, 1, None)
    assert (scores["in_kb_accuracy"], scores["official_in_kb_accuracy"], scores["overall_accuracy"]) == (1, 0, 0)


def test_nil_answers_are_clustered_by_their_words():
    links = [link("NIL", text="Kip Dorrow"), link("E1"), link("NIL", text="Rook"), link("NIL", text="KIP\nDORROW")]
    assert tac.system_ids(links) == ["NIL0001", "E1", "NIL0002", "NIL0001"]


def test_a_query_whose_document_is_missing_is_still_answered(toy, tmp_path):
    data = shutil.copytree(TAC_DATA / "data" / "2012", tmp_path / "2012")
    next(data.rglob("APW*")).unlink()
    evaluate_tac([toy.model], TAC_KB, data, 2012, tmp_path / "out")
    queries = next(data.rglob("*queries.xml")).read_text().count("<query ")
    assert len((tmp_path / "out" / "system.tab").read_text().splitlines()) == queries
    metrics = json.loads((tmp_path / "out" / "metrics.json").read_text())
    assert metrics["scored_queries"] == queries and metrics["reading"]["skipped"]


def test_a_wrong_model_is_refused_before_any_work(tmp_path):
    with pytest.raises(KbelError, match="absent: no such folder"):
        evaluate_tac([tmp_path / "absent"], TAC_KB, TAC_DATA, 2010, tmp_path / "out")
    assert not (tmp_path / "out").exists()
