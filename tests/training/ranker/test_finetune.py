import dataclasses
import json

import numpy as np
import pytest

from kbel_jax import KbelError, Linker
from kbel_jax.cli.main import main
from kbel_jax.models.bundle import Model
from kbel_jax.models.ranker import Ranker, calibrated, log_sum_exp
from kbel_jax.readers.corpus import read_corpus
from kbel_jax.training.ranker import finetune
from kbel_jax.training.ranker.examples import collect_examples
from kbel_jax.training.ranker.fit import log_probabilities
from kbel_jax.training.ranker.network import RankerNetwork, untrained
from tests.toys import EXAMPLES, write_jsonl

LABELLED = EXAMPLES / "emails.labelled.jsonl"


@pytest.fixture(scope="module")
def tuned(example_index, tmp_path_factory):
    out = tmp_path_factory.mktemp("tuned")
    assert main(["train", str(LABELLED), "--index", str(example_index), "--out", str(out)]) == 0
    return Model.load(out)


def test_tuning_learns_the_users_words_and_still_says_nil(tuned, example_linker):
    asked = ["the yard", "our lawyers", "Brightwater Robotics", "Pelham Ocean Freight"]
    assert example_linker.link("our lawyers").entity != "004"
    assert [link.entity for link in Linker(example_linker.index, tuned).link_all(asked)] == ["002", "004", "009", None]


def test_labels_do_not_carry_over_to_another_kb_with_the_same_ids(tuned):
    rows = [{"id": f"{number:03}", "name": f"Lot {number}"} for number in range(1, 17)]
    assert Linker.from_kb(rows, model=tuned).link("our lawyers").entity is None


def test_widening_leaves_the_ranking_as_it_was(tuned, example_linker):
    ranker = example_linker.model.ranker
    first = Ranker(dataclasses.replace(ranker.config, nil_bias=0.0, missed=0.0), ranker.weights)
    wider = finetune._widened(first)
    before, after = (
        log_probabilities(ranker, collect_examples(example_linker.index, tuned, read_corpus(LABELLED), ranker.config))
        for ranker in (first, wider)
    )
    assert after == pytest.approx(before, abs=1e-2)


def test_jax_trains_the_network_that_numpy_runs(example_linker):
    ranker = example_linker.model.ranker
    evidence = collect_examples(
        example_linker.index, example_linker.model, read_corpus(LABELLED), ranker.config
    ).evidence
    members = np.asarray(RankerNetwork.of(ranker)(evidence))
    assert np.exp(calibrated(log_sum_exp(members, 1)[:, 0] - np.log(members.shape[1]), ranker.config)) == pytest.approx(
        np.exp(ranker(evidence)), abs=1e-3
    )


def test_a_model_that_scores_worse_is_not_kept(kbel, example_index, loaded_once, tmp_path, monkeypatch):
    def ruined(start, *_):
        return untrained(start.config, 0)

    monkeypatch.setattr(finetune, "_fitted", ruined)
    documents = [json.loads(line) for line in (EXAMPLES / "news.labelled.jsonl").read_text("utf-8").splitlines()]
    copies = [d | {"id": f"{d['id']}-{n}", "text": d["text"] + " " * n} for n in range(4) for d in documents]
    labelled = write_jsonl(tmp_path / "labelled.jsonl", copies)
    status, output, _ = kbel("train", labelled, "--index", example_index, "--out", tmp_path / "model")
    assert (status, "scored worse" in output) == (0, True)
    kept, default = (
        folder / "ranker.safetensors" for folder in (tmp_path / "model", EXAMPLES.parent / "kbel_jax/default_model")
    )
    assert kept.read_bytes() == default.read_bytes()
    assert not (tmp_path / "model" / "labels.json").exists()


def test_copies_of_a_text_are_never_on_both_sides():
    folds, held_out = finetune._split(list(read_corpus(LABELLED)) * 3, "labelled", 0)
    assert sum(map(len, folds)) + len(held_out) == 3 * 42
    assert {d.text for d in held_out}.isdisjoint(d.text for fold in folds for d in fold)


def test_too_few_labels_and_a_model_without_a_ranker_are_refused(example_linker, paper_model):
    with pytest.raises(KbelError, match="12 mentions in 7 documents are too few"):
        finetune.fine_tune(example_linker, read_corpus(EXAMPLES / "news.labelled.jsonl"))
    with pytest.raises(KbelError, match=r"launch\.train"):
        finetune.fine_tune(Linker(example_linker.index, paper_model), read_corpus(LABELLED))
