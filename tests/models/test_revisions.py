"""A backbone's main branch moves on the hub, and what was built on it must not notice."""

import json
import shutil

import pytest

from kbel_jax import KbelError
from kbel_jax.config import MINILM, RetrieverConfig
from kbel_jax.models.bundle import Model
from kbel_jax.models.migration import DEFAULT_RETRIEVER
from kbel_jax.models.stage_files import save_stage
from kbel_jax.models.stages import RetrieverStage
from kbel_jax.training.export import trained_model
from kbel_jax.training.paper import recipe
from kbel_jax.training.workdir import read_manifest
from tests.runs import changed
from tests.toys import STORED, write_tiny_bert

NAME, FIRST, SECOND = "example/bert", "1" * 40, "2" * 40
RELEASED = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"


@pytest.fixture
def push(tmp_path, monkeypatch):
    """Puts a folder in an offline hub cache, as the commit that `main` now names."""
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))

    def push(folder, commit, name=NAME):
        repository = tmp_path / "hub" / f"models--{name.replace('/', '--')}"
        shutil.copytree(folder, repository / "snapshots" / commit)
        (repository / "refs").mkdir(exist_ok=True)
        (repository / "refs" / "main").write_text(commit)

    return push


def test_a_model_stays_on_the_commit_that_it_was_made_with(push, default_model, tiny_bert, tmp_path):
    push(tiny_bert, FIRST)
    model = Model(retriever=RetrieverStage.from_backbone(RetrieverConfig(backbone=NAME)))
    Model(token_vectors=default_model.token_vectors, backbone=model.retriever.network.config).save(tmp_path / "model")
    push(write_tiny_bert(tmp_path / "retrained", seed=1), SECOND)
    loaded, newer = Model.load(tmp_path / "model"), RetrieverStage.from_backbone(RetrieverConfig(backbone=NAME))
    assert (loaded.bi_encoder.network.config.revision, newer.network.config.revision) == (FIRST, SECOND)
    assert loaded.bi_encoder.fingerprint == model.retriever.fingerprint != newer.fingerprint


def test_the_default_backbone_ignores_the_main_branch(push, tiny_bert):
    push(tiny_bert, SECOND, MINILM)
    with pytest.raises(KbelError, match=f"did not supply it at revision {RELEASED}"):
        RetrieverStage.from_backbone(RetrieverConfig(backbone=MINILM))


def test_a_run_is_exported_on_the_commit_that_it_began_on(push, toy, tiny_bert, tmp_path):
    push(tiny_bert, FIRST)
    recipe.run(changed(toy.config, {"retriever.model.backbone": NAME}), tmp_path / "run", "retriever")
    push(write_tiny_bert(tmp_path / "deeper", layers=3), SECOND)
    assert read_manifest(tmp_path / "run")["stages"]["retriever"]["revision"] == FIRST
    assert trained_model(tmp_path / "run").retriever.network.config.revision == FIRST


def test_a_model_of_format_version_1_gets_the_released_backbone():
    assert Model.load(STORED / "tuned").bi_encoder.network.config.revision == RELEASED


def test_a_stored_copy_of_the_default_backbone_gives_way_to_the_token_vectors(default_model, tmp_path):
    """Up to format version 2, a spaCy pipeline saved its model with MiniLM's weights."""
    folder = shutil.copytree(STORED / "tuned", tmp_path / "model")
    entry = save_stage(default_model.bi_encoder, folder / "retriever")
    manifest = json.loads((folder / "manifest.json").read_text())
    (folder / "manifest.json").write_text(json.dumps(manifest | {"retriever": entry}))
    assert Model.load(folder).encoder.fingerprint == Model.load(STORED / "tuned").encoder.fingerprint


def test_the_default_retriever_keeps_the_fingerprint_that_stored_indexes_have(default_model):
    assert default_model.bi_encoder.fingerprint == DEFAULT_RETRIEVER == "384512e96d9b038364f62e9c"
