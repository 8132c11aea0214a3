"""What works on Python 3.15, where Grain and TFDS are not installed."""

import subprocess
import sys

import pytest

from configs.tiny import DATA
from tests.runs import TAC_DATA, TAC_KB, launch
from tests.toys import EXAMPLES


@pytest.fixture(autouse=True)
def hidden_from_new_processes(tmp_path_factory, monkeypatch):
    folder, hidden = tmp_path_factory.mktemp("site"), dict.fromkeys(["grain", "tensorflow_datasets", "array_record"])
    (folder / "sitecustomize.py").write_text(f"import sys; sys.modules.update({hidden})")
    monkeypatch.setenv("PYTHONPATH", str(folder))


@pytest.mark.parametrize("launcher", ["train", "sweep"])
def test_training_launchers_say_which_python_to_use_before_they_read_the_config(launcher, tmp_path):
    (config := tmp_path / "config.py").write_text("raise AttributeError('no config loads on Python 3.15')")
    _, log = launch(launcher, status=2, config=config, workdir=tmp_path / "run")
    assert "Use Python 3.14" in log and len(log.splitlines()) == 1
    assert not (tmp_path / "run").exists()


def test_the_other_launchers_work(toy, tmp_path):
    model, index, linked = tmp_path / "model", tmp_path / "index", tmp_path / "linked.jsonl"
    launch("export", workdir=toy.workdir, out=model)
    assert "Search: exact" in launch("index", kb=DATA / "people.kb.jsonl", model=model, out=index)[1]
    launch("link", input=DATA / "people.dev.jsonl", index=index, model=model, out=linked)
    assert len(linked.read_text().splitlines()) == len((DATA / "people.dev.jsonl").read_text().splitlines())
    printed, _ = launch("evaluate_tac", model=model, kb=TAC_KB, data=TAC_DATA, year=2010, out=tmp_path / "tac")
    assert "B-cubed+" in printed


def test_fine_tuning_works(example_index, tmp_path):
    words = ["train", EXAMPLES / "emails.labelled.jsonl", "--index", example_index, "--out", tmp_path / "model"]
    subprocess.run([sys.executable, "-m", "kbel_jax", *words], check=True)
    assert (tmp_path / "model" / "ranker.safetensors").exists()
