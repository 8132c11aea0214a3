import json
import shutil

import numpy as np
import pytest

from kbel_jax.errors import KbelError
from kbel_jax.models.bundle import Model
from kbel_jax.models.weights import digest_of, weights_of
from kbel_jax.training.checkpoints import read_progress, read_weights
from kbel_jax.training.export import export, trained_model
from kbel_jax.training.loop import checkpoint_folder
from kbel_jax.training.paper import recipe
from kbel_jax.training.workdir import claimed, read_manifest, record_start
from tests.runs import changed, losses


@pytest.fixture
def finished(toy, tmp_path):
    return shutil.copytree(toy.workdir, tmp_path / "run")


def test_the_export_holds_the_best_weights_and_separators_counted_over_every_kb(toy):
    model, folder = Model.load(toy.model), checkpoint_folder(toy.workdir, "reranker")
    assert model.reranker.schema == ("name", "occupation", "place of birth", "vessel_type", "home_port")
    np.testing.assert_equal(weights_of(model.reranker.network), read_weights(folder, read_progress(folder).best_step))
    counts = read_manifest(toy.workdir)["stages"]["reranker"]["datasets"]["people"]
    assert counts["train"]["skipped"] == {"NIL mentions": 1} and 0 < counts["gold_inserted"] < 144


def test_stages_run_one_at_a_time_and_hard_negatives_add_a_round(toy, tmp_path):
    config = changed(toy.config, {"retriever.hard_negatives": 1})
    with pytest.raises(KbelError, match="Run --stage=retriever first"):
        recipe.run(config, tmp_path, "reranker")
    recipe.run(config, tmp_path, "data")
    with pytest.raises(KbelError, match="no checkpoint yet"):
        export(tmp_path, tmp_path / "model")
    recipe.run(config, tmp_path, "retriever")
    found = losses(tmp_path)
    assert {stage for stage, _ in found} == {"retriever", "retriever_hard_negatives"}
    assert found["retriever", 10] == losses(toy.workdir)["retriever", 10]
    model = trained_model(tmp_path)
    assert model.reranker is None
    assert digest_of(weights_of(model.retriever.network)) != digest_of(
        weights_of(Model.load(toy.model).retriever.network)
    )


def test_a_changed_config_is_refused_with_the_difference(toy, finished):
    with pytest.raises(KbelError, match=r"config\.reranker\.optimizer\.learning_rate was 0\.0003 and is now 0\.5"):
        recipe.run(changed(toy.config, {"reranker.optimizer.learning_rate": 0.5}), finished)
    assert read_manifest(finished) == read_manifest(toy.workdir)


def test_moved_folders_and_a_setting_that_kbel_has_gained_are_no_change(toy, finished):
    manifest = read_manifest(finished)
    del manifest["config"]["shard_parameters"]
    (finished / "manifest.json").write_text(json.dumps(manifest))
    recipe.run(changed(toy.config, {"folders.prepared": str(finished / "elsewhere")}), finished)
    assert losses(finished) == losses(toy.workdir)


def test_a_stage_does_not_resume_on_other_data(finished):
    with pytest.raises(KbelError, match="before a change to the dataset people"):
        record_start(finished, "reranker", {"the dataset people": "another digest"}, {})


def test_two_jobs_cannot_share_a_workdir(toy, tmp_path):
    with claimed(tmp_path, toy.config), pytest.raises(KbelError, match="another job"):
        recipe.run(toy.config, tmp_path)


def test_a_damaged_checkpoint_is_named(finished, tmp_path):
    for weights in finished.glob("reranker/checkpoints/*/weights"):
        shutil.rmtree(weights)
    with pytest.raises(KbelError, match=r"reranker/checkpoints/\d+: this checkpoint is damaged"):
        export(finished, tmp_path / "model")
    assert not (tmp_path / "model").exists()


def test_the_memory_figure_covers_the_weights_and_both_moments(toy):
    model = Model.load(toy.model)
    for stage, size in recipe.step_memory(toy.config).items():
        assert size > 3 * sum(array.nbytes for array in weights_of(getattr(model, stage).network).values())


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"retriever.micro_batches": 3}, "3 micro_batches do not divide a batch_size of 8"),
        ({"reranker.epochs": -1.0}, r"config\.reranker\.epochs is -1"),
        ({"reranker.datasets": ("boats",)}, "there is no 'boats'"),
        ({"datasets.ships.held_out": 5}, "both held_out and a validation corpus"),
        ({"datasets.people.train.path": "absent.jsonl"}, r"absent\.jsonl: no such file"),
        ({"retriever.model.text.mention_tokens": 65}, "reads 64 tokens, not 65"),
    ],
)
def test_bad_settings_are_refused(toy, tmp_path, changes, message):
    with pytest.raises(KbelError, match=message):
        recipe.run(changed(toy.config, changes), tmp_path)
