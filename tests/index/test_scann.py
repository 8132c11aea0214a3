"""CI also runs this file alone on Python 3.13. If it skipped there, pytest would find no test and fail."""

import numpy as np
import pytest

from kbel_jax import Linker
from kbel_jax.index import approximate, dense
from kbel_jax.index.dense import DenseSearch
from tests.toys import write_jsonl
from tests.vectors import clustered, recall

pytest.importorskip("scann", reason="ScaNN needs Python 3.13 on Linux")


@pytest.fixture(autouse=True)
def small_kbs_use_scann(monkeypatch):
    monkeypatch.setattr(approximate, "EXACT_UP_TO", 100)


def test_shards_agree_with_exact_search_after_a_move(tmp_path, monkeypatch, capfd):
    monkeypatch.setattr(approximate, "_SHARD_VALUES", 3000 * 32)
    (tmp_path / "built").mkdir()
    starts = approximate.build_shards(vectors := clustered(6000, 1).astype(np.float16), tmp_path / "built")
    search = DenseSearch.open(vectors, (tmp_path / "built").rename(tmp_path / "moved"), starts)
    assert starts == [0, 3000] and search.note == "Search: ScaNN, over 6,000 vectors."
    assert recall(search, clustered(50, 2)) >= 0.98
    assert capfd.readouterr().err == ""


def test_an_index_says_that_it_uses_scann_and_links_the_same_without_it(kbel, lexical_model, tmp_path, monkeypatch):
    lexical_model.save(model := tmp_path / "model")
    kb = write_jsonl(tmp_path / "kb.jsonl", [{"id": f"t{number}", "name": f"Town {number}"} for number in range(3000)])
    status, _, log = kbel("index", kb, "--model", model, "--out", tmp_path / "index")
    assert status == 0 and "Search: ScaNN, over 3,000 vectors." in log
    with_scann = Linker.load(tmp_path / "index", model=model)
    monkeypatch.setattr(dense, "has_scann", lambda: False)
    without = Linker.load(tmp_path / "index", model=model)
    assert without.index.dense.note.startswith("Search: exact")
    for linker in (with_scann, without):
        assert [link.entity for link in linker.link_all(["Town 7", "Town 2999"])] == ["t7", "t2999"]
