import dataclasses
import json
import shutil
import subprocess
import sys

import numpy as np
import pytest

from kbel_jax import Entity, KbelError, Linker
from kbel_jax.config import RetrieverConfig
from kbel_jax.index import build
from kbel_jax.index.build import build_index, encode_share
from kbel_jax.index.index import Index
from kbel_jax.index.store import EntityStore
from kbel_jax.models.stages import RetrieverStage


def towns(count):
    return [Entity(f"t{number}", {"name": (f"Town {number}",)}) for number in range(count)]


@pytest.fixture
def folder(tmp_path, lexical_model):
    return build_index(towns(10), tmp_path / "index", lexical_model).folder


def test_rows_keep_the_order_and_the_bytes_of_format_version_1(tmp_path):
    names = ['Zürich "HB"', "a/b\\c\t\x7f\u2028", "🙂", np.str_("plain")]
    EntityStore.write([Entity(str(number), {"name": (name,)}) for number, name in enumerate(names)], tmp_path)
    assert [entity.id for entity in EntityStore(tmp_path)] == ["1", "3", "2", "0"]
    # A workdir resumes only on a KB with the same digest, which is taken over these bytes.
    first = '{"id":"0","attributes":{"name":["Zürich \\"HB\\""]},"former_ids":[]}\n'
    assert (tmp_path / "entities.jsonl").read_bytes().startswith(first.encode())


def test_an_index_loads_after_a_move(folder, lexical_model):
    linker = Linker.load(folder.rename(folder.with_name("moved")), model=lexical_model)
    assert linker.link("Town 7").entity == "t7"


def test_another_model_is_refused(folder, lexical_model, tiny_bert):
    other = RetrieverStage.from_backbone(RetrieverConfig(backbone=str(tiny_bert)))
    with pytest.raises(KbelError, match="built with another model"):
        Index.load(folder, dataclasses.replace(lexical_model, retriever=other))


def test_damage_to_any_file_is_noticed_and_a_rebuild_mends_it(folder, lexical_model):
    files = list(next(folder.glob("data-*")).iterdir())
    assert len(files) > 20
    for path in files:
        sound = path.read_bytes()
        path.write_bytes(sound[:-1] + bytes([sound[-1] ^ 1]))
        with pytest.raises(KbelError, match=f"damaged .{path.name}"):
            Index.load(folder, lexical_model)
        path.write_bytes(sound)
    next(folder.glob("data-*/*.f16")).write_bytes(bytes(640))
    assert build_index(towns(10), folder, lexical_model).manifest["encoded"] == 10


@pytest.mark.parametrize("manifest", ["", "[]", json.dumps({"format": "kbel-index", "format_version": 1})])
def test_a_damaged_manifest_is_refused_and_can_be_rebuilt(folder, lexical_model, manifest):
    (folder / "manifest.json").write_text(manifest)
    with pytest.raises(KbelError, match=r"damaged.*kbel index"):
        Index.load(folder, lexical_model)
    assert len(build_index(towns(3), folder, lexical_model).entities) == 3


def test_a_folder_that_is_not_an_index_is_left_alone(tmp_path, lexical_model):
    (tmp_path / "manifest.json").write_text('{"name": "my app"}')
    with pytest.raises(KbelError, match="not a kbel index"):
        build_index(towns(1), tmp_path, lexical_model)
    assert [path.name for path in tmp_path.iterdir()] == ["manifest.json"]


def test_a_failed_first_build_leaves_nothing(tmp_path, lexical_model):
    with pytest.raises(KbelError, match="no entities"):
        build_index([], tmp_path / "index", lexical_model)
    assert not (tmp_path / "index").exists()


KILLED_BUILD = """
import os, signal, sys
from kbel_jax import Entity
from kbel_jax.index import build
from kbel_jax.models.bundle import Model

chunks = build._Build._token_chunks
def two_chunks(*arguments):
    stream = chunks(*arguments)
    yield from (next(stream), next(stream))
    os.kill(os.getpid(), signal.SIGKILL)
build._Build._token_chunks, build._CHUNK["name"] = two_chunks, 8
build.build_index([Entity(f"c{n}", {"name": (f"City {n}",)}) for n in range(30)], sys.argv[1], Model.load(sys.argv[2]))
"""


def test_a_killed_build_keeps_the_old_index_and_resumes(folder, lexical_model, tmp_path, monkeypatch):
    lexical_model.save(tmp_path / "model")
    assert subprocess.run([sys.executable, "-c", KILLED_BUILD, folder, tmp_path / "model"]).returncode == -9
    assert Linker.load(folder, model=lexical_model).link("Town 7").entity == "t7"
    cities = [Entity(f"c{number}", {"name": (f"City {number}",)}) for number in range(30)]
    monkeypatch.delattr(build.RecordSearch, "build")  # That step was finished, and must not run again.
    assert build_index(cities, folder, lexical_model).manifest["encoded"] == 30 - 16
    assert len(list(folder.glob("data-*"))) == 1
    assert not list(folder.rglob("*.receipt"))
    assert Linker.load(folder, model=lexical_model).link("City 27").entity == "c27"


def test_a_stopped_build_of_another_kb_is_not_taken_over(tmp_path, lexical_model, monkeypatch):
    with monkeypatch.context() as patch:
        patch.delattr(build, "build_shards")
        with pytest.raises(NameError):
            build_index(towns(5), tmp_path / "index", lexical_model)
    index = build_index([Entity("t1", {"name": ("Hamlet",)})], tmp_path / "index", lexical_model)
    assert list(index.names.texts) == ["Hamlet"]


def test_hosts_can_share_the_encoding(tmp_path, lexical_model, monkeypatch):
    monkeypatch.setitem(build._CHUNK, "name", 4)
    for share in range(2):
        encode_share(towns(21), tmp_path / "index", lexical_model, share, 2)
    index = build_index(towns(21), tmp_path / "index", lexical_model)
    assert index.manifest["encoded"] == 0
    assert Linker(index, lexical_model).link("Town 17").entity == "t17"


def test_a_cached_index_is_reused_until_its_file_changes(tmp_path, lexical_model):
    kb = tmp_path / "kb.csv"
    kb.write_text("id,name\n1,Alder\n2,Birch\n")
    first, again = (Linker.from_kb(kb, model=lexical_model).index for _ in range(2))
    assert again.manifest["data"] == first.manifest["data"]
    times = shutil.copy2(kb, tmp_path / "before.csv")
    kb.write_text("id,name\n1,Alder\n2,Beech\n")
    shutil.copystat(times, kb)  # The same size and time: only the content tells.
    changed = Linker.from_kb(kb, model=lexical_model)
    assert (changed.link("Beech").candidates[0].name, changed.index.manifest["encoded"]) == ("Beech", 1)
    kb.unlink()
    Linker.from_kb(times, model=lexical_model)
    assert not first.folder.exists()


def test_an_index_made_in_memory_can_be_saved(tmp_path, lexical_model):
    Linker.from_kb([{"id": "007", "name": "Alder"}], model=lexical_model).save(tmp_path / "index")
    assert Linker.load(tmp_path / "index", model=lexical_model).link("alder").entity == "007"
