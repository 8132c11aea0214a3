import itertools
import os
import random
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from kbel_jax import Entity, KbelError, Linker
from kbel_jax.index.folder import generations

NAMES = [
    "".join(parts).title() for parts in itertools.product(["bar", "cor", "del", "fen"], ["ato", "iva", "umo"], "kxz")
]
ROWS = [{"id": f"{number:03}", "name": name, "zone": f"z{number % 6}"} for number, name in enumerate(NAMES)]
NEW = {"id": "900", "name": "Quorvath", "zone": "z1"}


@pytest.fixture
def saved(lexical_model, tmp_path):
    return Linker.from_kb(ROWS, model=lexical_model, out=tmp_path / "index")


def reopened(linker, folder=None):
    return Linker.load(folder or linker.index.folder, model=linker.model)


def contents(linker):
    return {entity.id: entity.attributes for entity in linker.index.entities}


@pytest.mark.parametrize("seed", range(2))
def test_updates_give_a_rebuilds_answers(saved, seed):
    rng, rows = random.Random(seed), {row["id"]: row for row in ROWS}
    for turn in range(3):
        gone, *changed = rng.sample(sorted(rows), 4)
        upserts = [{"id": key, "name": f"{rng.choice(NAMES)} {turn}", "zone": "z9"} for key in [*changed, f"n{turn}"]]
        saved.update(upserts, [gone])
        rows = {key: row for key, row in rows.items() if key != gone} | {row["id"]: row for row in upserts}
    rebuilt = Linker.from_kb(list(rows.values()), model=saved.model)
    assert contents(reopened(saved)) == contents(rebuilt)
    for ours, theirs in zip(saved.link_all(NAMES), rebuilt.link_all(NAMES), strict=True):
        assert ours.entity == theirs.entity and ours.confidence == pytest.approx(theirs.confidence, abs=1e-3)


def test_only_what_changed_is_encoded(saved):
    changes = saved.update([NEW, ROWS[0] | {"name": "Renamed"}, ROWS[1] | {"zone": "moved"}, ROWS[2]], "003")
    assert (changes.added, changes.changed, changes.unchanged) == (("900",), ("000", "001"), ("002",))
    assert (changes.deleted, changes.encoded) == (("003",), 2)
    assert [link.entity for link in saved.link_text("Ask Quorvath.")] == ["900"]


def test_a_few_rows_are_read_as_the_kb_was(lexical_model, tmp_path):
    (tmp_path / "kb.csv").write_text("sku,name,aka\nA-1,Alder,x1;x2\nA-2,Birch,y1;y2\nA-3,Cedar,z1;z2\n")
    (tmp_path / "more.csv").write_text("Name,AKA,SKU\nDogwood,w1;w2,A-4\n")
    linker = Linker.from_kb(tmp_path / "kb.csv", model=lexical_model, out=tmp_path / "index")
    linker.update(tmp_path / "more.csv")
    assert linker.entity("A-4") == Entity("A-4", {"sku": ("A-4",), "name": ("Dogwood",), "aka": ("w1", "w2")})


def test_row_numbers_are_never_given_twice(lexical_model):
    linker = Linker.from_kb([{"name": name} for name in NAMES[:3]], model=lexical_model)
    linker.update(delete="3")
    assert linker.update({"name": "Quorvath"}).added == ("4",)
    assert linker.update({"name": "Quorvath"}).unchanged == ("4",)
    with pytest.raises(KbelError, match="every entity"):
        linker.update(delete=["1", "2", "4"])


def test_updating_a_cached_kb_leaves_the_cache_true_to_the_file(lexical_model, tmp_path):
    (tmp_path / "kb.csv").write_text("id,name\n1,Alder\n2,Birch\n")
    linker = Linker.from_kb(tmp_path / "kb.csv", model=lexical_model)
    linker.update(delete="1")
    assert (len(linker), len(Linker.from_kb(tmp_path / "kb.csv", model=lexical_model))) == (1, 2)


def test_a_kill_at_any_write_leaves_the_old_index_or_the_new(saved, tmp_path, monkeypatch):
    old, left = contents(saved), []

    def copying_first(call):  # A copy of the folder is what a kill at this moment would leave.
        def wrapped(*args, **options):
            left.append(shutil.copytree(saved.index.folder, tmp_path / f"killed-{len(left)}"))
            return call(*args, **options)

        return wrapped

    with monkeypatch.context() as patch:
        for name in ("fsync", "replace", "rmdir"):
            patch.setattr(os, name, copying_first(getattr(os, name)))
        saved.update(NEW, "000")
    states = [contents(reopened(saved, folder)) for folder in left]
    assert all(state in (old, contents(saved)) for state in states) and states[0] != states[-1]
    reopened(saved, left[0]).update(NEW, "000")
    assert contents(reopened(saved, left[0])) == contents(saved) and len(generations(left[0])) == 1


def test_a_killed_writer_does_not_block_the_next(saved):
    program = "import sys, pathlib; from kbel_jax.index.folder import locked\n"
    program += "with locked(pathlib.Path(sys.argv[1])): print(flush=True); input()"
    command = [sys.executable, "-c", program, saved.index.folder]
    with ThreadPoolExecutor() as pool, subprocess.Popen(command, stdin=-1, stdout=-1) as writer:
        writer.stdout.readline()
        waiting = pool.submit(saved.update, NEW)
        with pytest.raises(TimeoutError):
            waiting.result(0.5)
        writer.send_signal(signal.SIGKILL)
        assert waiting.result().added == ("900",)


def test_writers_at_once_all_count_and_a_reader_keeps_working(saved):
    writers = [reopened(saved) for _ in range(4)]
    with ThreadPoolExecutor() as pool:
        running = [pool.submit(w.update, NEW | {"id": f"w{n}"}, f"{n:03}") for n, w in enumerate(writers)]
        while not all(one.done() for one in running):
            assert len(reopened(saved)) == len(ROWS)
    assert [one.result().added for one in running] == [("w0",), ("w1",), ("w2",), ("w3",)]
    assert saved.link_text(f"See {NAMES[0]}.")[0].entity == "000"
    assert set(contents(saved.newest())) == {"w0", "w1", "w2", "w3", *(row["id"] for row in ROWS[4:])}


def test_where_fills_the_top_k_and_outlives_an_update(saved):
    zone = saved.where({"zone": "Z1"})
    assert {c.id for c in zone.link(NAMES[0], top_k=6).candidates} == {r["id"] for r in ROWS if r["zone"] == "z1"}
    zone.update([NEW, NEW | {"id": "901", "zone": "z2"}])
    assert (len(zone), zone.link("Quorvath").entity, zone.entity("901")) == (7, "900", None)


def test_an_upsert_may_name_its_rows_in_the_column_of_any_kind_of_row(default_model):
    rows = [{"id": "1", "person": "Ada Brell"}, {"id": "2", "person": "Ivo Marsh"}, {"id": "3", "place": "Quenn Bay"}]
    linker = Linker.from_kb(rows, model=default_model, name_columns=["person", "place"])
    assert linker.update({"id": "4", "place": "Alder Cove"}).added == ("4",)
