"""A linker in other processes."""

import dataclasses
import gc
import multiprocessing
import pickle
import subprocess
import sys

import pytest

from kbel_jax import KbelError, Linker
from tests.toys import EXAMPLES

ASKED = ["Halcyon Marine", "Okonta", "Ironbark"] * 20
forks = pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")


def python(program, *arguments):
    command = [sys.executable, "-c", program, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=200, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_a_pickle_is_a_reference_that_keeps_the_scope(example_linker):
    narrowed = example_linker.where({"country": ["Norway", "Ireland"]}).where({"city": "Bergen"})
    pickled = pickle.dumps(narrowed)
    assert len(pickled) < 1000
    assert (len(copy := pickle.loads(pickled)), copy.link("Halcyon")) == (1, narrowed.link("Halcyon"))


def test_a_pickle_outlives_a_linker_made_from_dicts_and_sees_its_updates(default_model):
    linker = Linker.from_kb([{"id": "a", "name": "Alder Lodge"}], model=default_model)
    assert len(pickle.loads(pickle.dumps(linker))) == 1
    linker.update({"id": "b", "name": "Birch Farm"})
    pickled = pickle.dumps(linker)
    del linker
    gc.collect()
    assert pickle.loads(pickled).link("Birch Farm").entity == "b"


def test_a_model_that_has_no_folder_cannot_be_pickled(example_linker):
    with pytest.raises(KbelError, match="Save the model"):
        pickle.dumps(Linker(example_linker.index, dataclasses.replace(example_linker.model)))


@pytest.mark.parametrize("method", [pytest.param("fork", marks=forks), "spawn"])
def test_a_pool_links_as_its_parent_does_and_none_needs_jax(method):
    program = f"""
import multiprocessing, sys
from kbel_jax import Linker
linker = Linker.from_kb([{{"name": name}} for name in {ASKED[:3]}])
links = list(linker.link_all(f"{{text}} {{n}}" for n, text in enumerate({ASKED})))
with multiprocessing.get_context("{method}").Pool(2) as pool:
    print(pool.map(linker.link, [link.text for link in links]) == links, "jax" in sys.modules)
print(linker.index.folder.exists())
"""
    assert python(program).split() == ["True", "False", "True"]


@forks
def test_a_fork_keeps_the_default_model_working_and_refuses_jax_at_once(paper_model, tmp_path):
    paper_model.save(tmp_path / "paper")
    program = """
import os, sys
from kbel_jax import KbelError, Linker
default, paper = (Linker.from_kb(sys.argv[1], model=model) for model in (None, sys.argv[2]))
asked = [f"Okonta {n}" for n in range(99)]
links, _ = list(default.link_all(asked)), paper.link("Okonta")
if os.fork() == 0:
    try:
        print(list(default.link_all(asked)) == links, flush=True)
        paper.link("Okonta")
    except KbelError as error:
        print(error, flush=True)
    os._exit(0)
os.wait()
"""
    same, message = python(program, EXAMPLES / "companies.csv", tmp_path / "paper").splitlines()
    assert (same, "spawn" in message) == ("True", True)


@forks
def test_spacy_pipes_through_several_processes_after_first_use():
    program = """
import spacy, sys
nlp = spacy.blank("en")
nlp.add_pipe("kbel", config={"kb": sys.argv[1]})
nlp("Okonta Pharmaceuticals")
print(*(doc.ents[0].kb_id_ for doc in nlp.pipe(["Halcyon Marine", "Ironbark Mining"], n_process=2, batch_size=1)))
"""
    assert python(program, EXAMPLES / "companies.csv") == "002 015"
