import dataclasses
import json
import shutil

import pytest

from kbel_jax import KbelError, Linker, Mention
from kbel_jax.config import RetrieverConfig, from_dict
from kbel_jax.models.bundle import DEFAULT, Model
from tests.toys import EXAMPLES


@pytest.fixture(scope="module")
def saved(paper_model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved") / "model"
    paper_model.save(folder)
    return folder


def test_a_moved_model_gives_the_same_links_and_opens_the_same_index(paper_model, saved, tmp_path):
    before = Linker.from_kb(EXAMPLES / "companies.csv", model=paper_model, out=tmp_path / "index")
    after = Linker.load(tmp_path / "index", model=shutil.copytree(saved, tmp_path / "moved"))
    assert after.model.reranker.schema == ("name", "city")
    assert after.link(Mention("at Halcyon", 3, 10)) == before.link(Mention("at Halcyon", 3, 10))


@pytest.mark.parametrize("part", ["retriever/weights", "reranker/tokenizer.json"])
def test_a_damaged_model_is_refused(saved, tmp_path, part):
    folder = shutil.copytree(saved, tmp_path / "model")
    (folder / part).rename(tmp_path / "gone")
    with pytest.raises(KbelError, match="this model is damaged"):
        Model.load(folder)


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "manifest.json").write_text(json.dumps({"format": "kbel-model", "format_version": 99}))
    with pytest.raises(KbelError, match=r"format version 99.*Upgrade kbel"):
        Model.load(tmp_path)


def test_saving_replaces_only_a_model(paper_model, saved, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(KbelError, match="not a kbel model"):
        paper_model.save(tmp_path)
    folder = shutil.copytree(saved, tmp_path / "model")
    shutil.copy(tmp_path / "notes.txt", folder)
    dataclasses.replace(paper_model, reranker=None).save(folder)
    assert Model.load(folder).reranker is None
    assert sorted(path.name for path in folder.iterdir()) == ["manifest.json", "notes.txt", "retriever"]


def test_the_default_model_is_small():
    assert sum(path.stat().st_size for path in DEFAULT.iterdir()) < 15e6


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"poling": "cls"}, "unknown setting 'poling'"),
        ({"text": {"style": "json"}}, "config.text.style: 'json' is not one of"),
        ({"text": {"entity_tokens": "many"}}, "expected int"),
    ],
)
def test_bad_settings_are_named(values, message):
    with pytest.raises(KbelError, match=message):
        from_dict(RetrieverConfig, values)
