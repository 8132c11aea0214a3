"""The paper's own tables, on made-up files in the formats of its corpora."""

import dataclasses
import gzip
import json
import shutil
from xml.etree import ElementTree

import pytest

from configs import paper, rows
from kbel_jax.errors import KbelError
from kbel_jax.evaluation.tac_batch import evaluate_tac
from kbel_jax.models.bundle import Model
from kbel_jax.training.data.prepared import Prepared
from kbel_jax.training.sweep.config import SweepConfig
from kbel_jax.training.sweep.report import as_table
from kbel_jax.training.sweep.run import run_sweep
from kbel_jax.training.sweep.scores import scores_of
from tests.runs import FIXTURES, TAC_DATA, TAC_KB, changed, launch, losses, toy_stages, write_config


def manual_folder(folder):
    shutil.copytree(FIXTURES / "aida", folder)
    dump = FIXTURES / "wikidata" / "made-up-edge-cases.json"
    (folder / "latest-all.json.gz").write_bytes(gzip.compress(dump.read_bytes()))
    for name, source in {"LDC2014T16": TAC_KB, "LDC2018T16": TAC_DATA, "zeshel": FIXTURES / "zeshel"}.items():
        shutil.copytree(source, folder / name)
    for split in ("train", "val"):
        shutil.copy(folder / "zeshel/mentions/test.json", folder / f"zeshel/mentions/{split}.json")
    return folder


@pytest.fixture(scope="module")
def table(toy, tmp_path_factory):
    folders = {
        "folders.manual": str(manual_folder(tmp_path_factory.mktemp("sweep") / "manual")),
        "folders.prepared": "",
    }
    changes = {"retriever.micro_batches": 1, "retriever.max_steps": 2, "reranker.remat": False, "reranker.max_steps": 2}
    base = changed(paper.PAPER, toy_stages(toy.backbone) | changes | folders | {"datasets.tac.held_out": 0})
    two_kbs = rows.table_4(("conll", "wikia"))[1]
    continued = dataclasses.replace(rows.table_5("tac", [1.0], 2e-6, epochs=8)[-1], start=two_kbs.name)
    return SweepConfig(name="table", base=base, rows=(two_kbs, continued), tests=paper.TESTS, seeds=(0, 1))


@pytest.fixture(scope="module")
def swept(table, tmp_path_factory):
    workdir = tmp_path_factory.mktemp("swept")
    return workdir, run_sweep(table, workdir, workdir / "results")


def test_every_row_and_seed_is_trained_on_one_retriever_and_one_candidate_set(table, swept):
    workdir, _ = swept
    saved = json.loads((workdir / "results" / "table.json").read_text())
    assert [(row["seed"], row.get("share")) for row in saved] == [(0, None), (0, 1), (1, None), (1, 1)]
    assert set(saved[0]) == {"variant", "seed", "test_set", "accuracy"}
    assert len(ElementTree.parse(workdir / "results" / "table.svg").findall("{*}circle")) == 4
    first, second = (workdir / table.rows[0].name / f"seed-{seed}" for seed in table.seeds)
    assert losses(first) != losses(second)
    # Three KBs; CoNLL's two splits, Wikia's two (which are copies here), TAC's training set and the test set.
    assert [len(list((workdir / "data" / kind).iterdir())) for kind in ("indexes", "candidates")] == [3, 5]
    schema = Model.load(workdir / table.rows[1].name / "seed-0" / "model").reranker.schema
    assert {"label", "world"} <= set(schema) and "wiki text" not in schema


def test_the_accuracy_is_that_of_evaluate_tac_whose_models_share_an_index(table, swept, tmp_path, monkeypatch):
    monkeypatch.setenv("KBEL_CACHE", str(tmp_path / "cache"))
    workdir, results = swept
    models = [workdir / row.name / "seed-0" / "model" for row in table.rows]
    scores = evaluate_tac(models, TAC_KB, TAC_DATA, 2010, tmp_path / "out")
    assert [score["in_kb_accuracy"] for score in scores.values()] == [result["accuracy"] for result in results[:2]]
    assert all((tmp_path / "out" / name / "system.tab").exists() for name in scores)
    assert len(list((tmp_path / "cache" / "indexes").iterdir())) == 1


def test_finished_runs_are_skipped(table, swept, tmp_path):
    workdir, results = swept
    written = {path: path.stat().st_mtime_ns for path in workdir.rglob("*.json*") if path.name != "manifest.json"}
    printed, _ = launch("sweep", config=write_config(tmp_path / "table.py", table), workdir=workdir, out=tmp_path)
    assert printed.strip() == as_table(results)
    assert written == {path: path.stat().st_mtime_ns for path in written}


def test_a_test_set_may_have_its_own_number_of_candidates(table, swept):
    workdir, results = swept
    tests = {f"one of {name}": dataclasses.replace(test, candidates=1) for name, test in table.tests.items()}
    model = workdir / table.rows[0].name / "seed-0" / "model"
    (scores,) = scores_of(model, tests, Prepared(table.base.folders, workdir)).values()
    assert scores["accuracy"] == scores["recall"] == results[0]["retriever_accuracy"] < results[0]["recall"]


def test_the_table_gives_the_mean_and_the_sample_deviation():
    shared = {"test_set": "t", "variant": "v", "mentions": 4, "recall": 1, "retriever_accuracy": 0}
    results = [shared | {"accuracy": one, "attributes_with_a_separator": ["name"]} for one in (0.25, 0.5, 0.75)]
    assert as_table(results).splitlines()[-1].split() == ["v", "50.0", "±", "25.0", "3", "1"]


def test_mistakes_are_found_before_any_training(table, tmp_path):
    with pytest.raises(KbelError, match="List that row before it"):
        run_sweep(dataclasses.replace(table, rows=table.rows[::-1]), tmp_path, tmp_path)
    with pytest.raises(KbelError, match="License LDC2018T16"):
        absent = changed(table.base, {"datasets.tac.train.path": "absent"})
        run_sweep(dataclasses.replace(table, base=absent), tmp_path, tmp_path)
    assert not list(tmp_path.iterdir())
