"""What release 0.1.0 stored opens whole. `fixtures/stored-by-0.1.0/make.py` says how each file was made."""

import errno
import json
import pickle
import shutil

import pytest
import safetensors.numpy

from configs.tiny import DATA, TINY
from kbel_jax import KbelError, Linker, storage
from kbel_jax.index import build, folder
from kbel_jax.models.bundle import Model
from kbel_jax.readers.corpus import read_corpus
from kbel_jax.training.export import trained_model
from kbel_jax.training.paper import recipe
from kbel_jax.training.ranker.finetune import fine_tune
from tests.runs import changed, losses, toy_stages
from tests.toys import EXAMPLES, STORED

ANSWERS = json.loads((STORED / "answers.json").read_text())
REMEMBERED = {"the 0.5 L people": "003", "ヤード造船": "002", "Project IV": "001", "our lawyers": "004"}


@pytest.fixture
def stored(tmp_path):
    shutil.unpack_archive(STORED / "folders.tar.xz", tmp_path, filter="data")
    (tmp_path / "companies.csv").unlink()  # An upgrade must do without the KB's file.
    return tmp_path


def links(linker, path):
    return [link for _, own in linker.link_documents(read_corpus(path)) for link in own]


def assert_whole(linker):
    """Entity 016 was deleted from the index after it was built."""
    scratch = storage.Scratch()
    fresh = Linker.from_kb(EXAMPLES / "companies.csv", model=linker.model, out=scratch.folder)
    assert list(linker.index.entities.in_kb_order()) == list(fresh.index.entities.in_kb_order())[:-1]
    assert linker.notes == fresh.notes
    found = links(linker, EXAMPLES / "news.labelled.jsonl")
    assert [link.entity for link in found] == [entity for entity, _ in ANSWERS["default"]]


def test_an_index_is_rebuilt_once_from_its_own_entities(stored, default_model):
    assert_whole(first := Linker.load(stored / "index", model=default_model))
    assert Linker.load(stored / "index", model=default_model).index.manifest == first.index.manifest
    assert (first.index.manifest["format_version"], len(folder.generations(stored / "index"))) == (3, 1)
    assert first.update({"id": "017", "name": "Alder Lodge"}).added == ("017",)


def test_an_index_of_release_0_3_is_rebuilt_too(tmp_path, default_model):
    shutil.unpack_archive(STORED.with_name("stored-by-0.3.0") / "index.tar.xz", tmp_path, filter="data")
    assert folder.read_manifest(tmp_path / "index")["format_version"] == 2
    assert_whole(Linker.load(tmp_path / "index", model=default_model))


@pytest.mark.parametrize("step", [(build._Build, "write_records"), (storage, "write_manifest")])
def test_a_stopped_upgrade_leaves_the_index_as_it_was(stored, default_model, monkeypatch, step):
    def stop(*_):
        raise KeyboardInterrupt

    manifest = folder.read_manifest(stored / "index")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(*step, stop)
        Linker.load(stored / "index", model=default_model)
    assert folder.read_manifest(stored / "index") == manifest and folder.verified_data(stored / "index", manifest)
    assert_whole(Linker.load(stored / "index", model=default_model))


@pytest.mark.parametrize("cache_too", [False, True])
def test_a_read_only_index_is_upgraded_elsewhere(stored, default_model, monkeypatch, cache_too):
    locked, files = folder.locked, sorted(stored.rglob("*"))
    read_only = [stored / "index", *[storage.cache_folder("indexes")] * cache_too]

    def refusing(path):  # Permissions do not bind root, whom CI runs as.
        if any(map(path.is_relative_to, read_only)):
            raise OSError(errno.EROFS, "Read-only file system")
        return locked(path)

    monkeypatch.setattr(folder, "locked", refusing)
    assert_whole(linker := Linker.load(stored / "index", model=default_model))
    again = pickle.loads(pickle.dumps(linker))
    assert (again.index.folder == linker.index.folder, linker.newest()) == (not cache_too, linker)
    with pytest.raises(OSError, match="Read-only"):
        linker.update(delete="001")
    assert sorted(stored.rglob("*")) == files


def test_the_wrong_model_does_not_rebuild_an_index(stored, default_model):
    with pytest.raises(KbelError, match="another model"):
        Linker.load(stored / "paper-index", model=default_model)
    assert folder.read_manifest(stored / "paper-index")["format_version"] == 1


def test_the_papers_index_keeps_its_vectors_and_its_links(stored):
    linker = Linker.load(stored / "paper-index", model=stored / "paper")
    assert (linker.index.manifest["format_version"], linker.index.manifest["encoded"]) == (3, 0)
    found = links(linker, DATA / "ships.dev.jsonl")
    assert [link.confidence for link in found] == pytest.approx([score for _, score in ANSWERS["paper"]], abs=1e-3)
    assert [link.entity for link in found] == [entity for entity, _ in ANSWERS["paper"]]


def test_a_fine_tuned_model_keeps_its_weights_and_labels(stored, example_index):
    linker = Linker.load(stored / "index", model=STORED / "tuned")
    weights = safetensors.numpy.load_file(STORED / "tuned" / "ranker.safetensors")
    assert {name: w.tolist() for name, w in linker.model.ranker.weights.items()} == {
        n: w.tolist() for n, w in weights.items()
    }
    found = links(linker, EXAMPLES / "emails.labelled.jsonl")
    assert [link.entity for link in found] == [entity for entity, _ in ANSWERS["tuned"]]
    assert [link.confidence for link in found] == pytest.approx([score for _, score in ANSWERS["tuned"]], abs=0.05)
    linker.model.save(stored / "saved")
    for opened in (linker, Linker.load(example_index, model=stored / "saved")):
        assert [link.entity for link in opened.link_all(REMEMBERED)] == list(REMEMBERED.values())


def test_a_fine_tuned_model_can_be_tuned_again(example_index):
    linker = Linker.load(example_index, model=STORED / "tuned")
    model = fine_tune(linker, read_corpus(EXAMPLES / "emails.labelled.jsonl")).model
    assert model.labels == linker.model.labels
    assert [link.entity for link in Linker(linker.index, model).link_all(REMEMBERED)] == list(REMEMBERED.values())


def test_a_stopped_run_resumes_to_the_same_loss_and_exports(stored):
    manifest = stored / "workdir" / "manifest.json"
    text = manifest.read_text().replace("/tmp/kbel-0.1.0/data", DATA.as_posix())
    manifest.write_text(text.replace("/tmp/kbel-0.1.0", stored.as_posix()))
    recipe.run(changed(TINY, toy_stages(stored / "bert")), stored / "workdir")
    assert losses(stored / "workdir")["reranker", 10] == pytest.approx(ANSWERS["last_loss"], abs=1e-4)
    exported, earlier = trained_model(stored / "workdir"), Model.load(stored / "paper")
    assert (exported.retriever.fingerprint, exported.linking) == (earlier.retriever.fingerprint, earlier.linking)
