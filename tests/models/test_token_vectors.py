import dataclasses
import random

import numpy as np
import pytest

from kbel_jax import Linker
from kbel_jax.models.token_vectors import UNIT, TokenVectors
from tests.toys import EXAMPLES


@pytest.mark.parametrize("seed", range(3))
def test_a_texts_vector_is_the_unit_sum_of_its_tokens_rows(seed, default_model):
    tokenizer, rng = default_model.token_vectors.tokenizer, random.Random(seed)
    table = np.random.default_rng(seed).normal(size=(30523, 128)).astype(np.float32)
    texts = [
        "x" + "".join(rng.choices(["ab", "C", " ", "-", "é", "東", "7", " xylem "], k=rng.randint(1, 12)))
        for _ in range(40)
    ]
    sums = np.array([table[ids].sum(0) for ids in tokenizer.extended(["xylem"]).encode(texts)])
    found = TokenVectors.quantised(tokenizer, table, ["xylem"]).encode_phrases([*texts, " "]) / UNIT
    assert (found[:-1] * sums).sum(1) / np.linalg.norm(sums, axis=1) == pytest.approx(1, abs=0.02)  # In four bits.
    assert tokenizer.extended(["xylem"]).encode(["Xylem"]) == [[30522]] != tokenizer.encode(["Xylem"])
    assert not found[-1].any()


def test_an_index_serves_a_model_with_other_token_vectors(example_index, example_linker):
    vectors = example_linker.model.token_vectors
    other = dataclasses.replace(
        example_linker.model, token_vectors=dataclasses.replace(vectors, codes=vectors.codes[::-1])
    )
    borrowed, own = Linker.load(example_index, model=other), Linker.from_kb(EXAMPLES / "companies.csv", model=other)
    assert borrowed.link("Ironbark mines") == own.link("Ironbark mines") != example_linker.link("Ironbark mines")


def test_a_paraphrase_is_found(default_model):
    rows = [{"name": name} for name in ("kidney failure", "heart attack", "broken arm", "hair loss", "sore throat")]
    links = Linker.from_kb(rows, model=default_model).link_all(["renal insufficiency", "going bald"])
    assert [link.candidates[0].name for link in links] == ["kidney failure", "hair loss"]
