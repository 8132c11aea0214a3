import dataclasses

import numpy as np
import pytest

from kbel_jax import Linker, Mention
from kbel_jax.inputs.tokens import Tokens
from kbel_jax.models.token_vectors import Sketch
from kbel_jax.readers.corpus import read_corpus
from tests.toys import EXAMPLES

DOCUMENTS = list(read_corpus(EXAMPLES / "news.labelled.jsonl"))


def with_linking(model, **settings):
    return dataclasses.replace(model, linking=dataclasses.replace(model.linking, **settings))


@pytest.fixture(scope="module")
def sketched(default_model):
    return Linker.from_kb(EXAMPLES / "companies.csv", model=with_linking(default_model, sketch_above=0))


@pytest.mark.parametrize("seed", range(3))
def test_a_sketch_is_the_unit_sum_of_its_tokens_rows(seed):
    rng = np.random.default_rng(seed)
    table = rng.normal(size=(50, 16)).astype(np.float32)
    texts = [rng.integers(50, size=rng.integers(1, 9)).tolist() for _ in range(40)]
    sums = np.array([table[ids].sum(0) for ids in texts])
    found = Sketch.quantised(table)([Tokens([1, *ids, 2]) for ids in [*texts, []]])
    assert found[:-1] == pytest.approx(sums / np.linalg.norm(sums, axis=1, keepdims=True), abs=0.01)
    assert not found[-1].any()


def test_a_sketched_index_encodes_no_name_and_links_as_well(sketched, example_linker):
    assert (sketched.index.manifest["encoded"], example_linker.index.sketch) == (0, None)
    answers = [link.entity for _, links in sketched.link_documents(DOCUMENTS) for link in links]
    assert answers == [span.gold[0] if span.gold else None for document in DOCUMENTS for span in document.spans]


def test_an_index_outlives_a_change_of_the_models_sketch(sketched, tmp_path):
    sketched.save(tmp_path / "index")
    newer = dataclasses.replace(sketched.model, sketch=Sketch.quantised(np.ones((30522, 8), np.float32)))
    (pool,) = Linker.load(tmp_path / "index", model=newer).retrieve([Mention("Ironbark")], 16)
    assert pool.similarities.tolist() == sketched.retrieve([Mention("Ironbark")], 16)[0].similarities.tolist()


def test_a_paraphrase_is_found_with_or_without_the_sketch(default_model):
    rows = [{"name": name} for name in ("kidney failure", "heart attack", "broken arm", "hair loss", "sore throat")]
    for model in (default_model, with_linking(default_model, sketch_above=0)):
        links = Linker.from_kb(rows, model=model).link_all(["renal insufficiency", "going bald"])
        assert [link.candidates[0].name for link in links] == ["kidney failure", "hair loss"]
