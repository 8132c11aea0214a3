import dataclasses
import itertools
import random

import numpy as np
import pandas as pd
import pytest

from kbel_jax import Document, Linker, Mention, Span
from kbel_jax.inputs.tokens import pair
from kbel_jax.readers.corpus import read_corpus
from tests.toys import EXAMPLES

DOCUMENTS = list(read_corpus(EXAMPLES / "news.labelled.jsonl"))
MENTIONS = [mention for document in DOCUMENTS for mention in document.mentions()]


def at(text, surface):
    return Mention(text, text.rindex(surface), text.rindex(surface) + len(surface))


def test_context_separates_namesakes_and_an_absent_entity_is_nil(example_linker):
    answers = [link.entity for _, links in example_linker.link_documents(DOCUMENTS) for link in links]
    assert answers == [span.gold[0] if span.gold else None for document in DOCUMENTS for span in document.spans]


def test_an_abbreviation_takes_its_meaning_from_the_document(example_linker):
    assert example_linker.link(at("Ironbark Mining (IM) grew. Later IM shrank.", "IM")).entity == "015"


def test_near_twins_are_told_apart(default_model):
    names = ["galectin-1", "galectin-3", "Nimbus Phone 64 GB", "Nimbus Phone 128 GB", "Amp STR-DG820", "Amp STR-DG920"]
    linker = Linker.from_kb(
        [{"id": str(number), "name": name} for number, name in enumerate(names)], model=default_model
    )
    asked = ["Galectin 1", "galectin3", "nimbus phone, 64GB", "128GB Nimbus phone", "STRDG820 amp", "amp STRDG920"]
    assert [link.entity for link in linker.link_all(asked)] == list("012345")


@pytest.mark.parametrize("size", [1, 2, 10])
def test_tiny_kbs_link_and_still_say_nil(default_model, size):
    trees = ["Alder", "Birch", "Cedar", "Elm", "Fir", "Hazel", "Larch", "Maple", "Oak", "Pine"][:size]
    linker = Linker.from_kb(pd.DataFrame({"name": [f"{tree} Lodge" for tree in trees]}), model=default_model)
    known, unknown = linker.link_all(["alder lodge", "Ministry of Finance"])
    assert (linker.name(linker.entity(known.entity)), unknown.entity) == ("Alder Lodge", None)
    assert len(unknown.candidates) == size
    assert 0.8 < unknown.confidence + sum(c.score for c in unknown.candidates) <= 1


@pytest.mark.parametrize(
    ("names", "asked"),
    [
        (["Cola 500 ml", "Cola 5 L", "Cola 50 ml"], ["cola 0.5 L", "Cola 5 litres", "cola 5cl"]),
        (['Elbow 1/2"', 'Elbow 1-1/2"', 'Elbow 2"'], ["elbow 0.5 inch", "1½ in elbow", "2 inch elbow"]),
        (["Henry V", "Henry IV", "Henry VI"], ["Henry 5", "Henry the Fourth", "henry 6th"]),
        (["C", "C++", "C#", ".NET", "NET"], ["c", "c++", "c#", ".net", "net"]),
        (["東京大学", "京都大学", "東京電力"], ["東京大学医学部", "京都大", "東京電力株式会社"]),
        (["काम", "कम", "ガス", "カス"], ["काम", "कम", "ｶﾞｽ", "カス"]),
    ],
)
def test_values_and_scripts_tell_names_apart(default_model, names, asked):
    linker = Linker.from_kb([{"id": f"e{n}", "name": name} for n, name in enumerate(names)], model=default_model)
    assert [link.candidates[0].name for link in linker.link_all(asked)] == names


def test_context_chooses_among_more_namesakes_than_a_pool_holds(default_model):
    rows = [
        {"id": f"s{n}", "name": "Springfield", "county": f"Shire{chr(97 + n % 26)}{chr(97 + n // 26)}x"}
        for n in range(400)
    ]
    linker = Linker.from_kb(rows, model=default_model, name_columns=["name"])
    asked = [Mention(f"Springfield, {row['county']}, had rain.", 0, 11) for row in rows[::57]]
    assert [link.candidates[0].id for link in linker.link_all(asked)] == [row["id"] for row in rows[::57]]


def test_half_a_character_in_the_context_does_no_harm(example_linker):
    assert example_linker.link(Mention("Okonta \ud83d", 0, 6)).entity == "012"


def test_ties_break_alike_for_any_row_order(default_model):
    rows = [{"id": f"s{number}", "name": "Springfield" if number % 2 else f"Town {number}"} for number in range(200)]
    orders = [random.Random(seed).sample(rows, len(rows)) for seed in range(3)]
    assert len({Linker.from_kb(order, model=default_model).link("Springfield") for order in orders}) == 1


def test_documents_stream(example_linker):
    endless = (Document(number, "Okonta", (Span(0, 6),)) for number in itertools.count())
    ((document, (link,)),) = itertools.islice(example_linker.link_documents(endless), 1)
    assert (document.id, link.entity) == (0, "012")


def test_links_left_unread_stay_with_their_document(example_linker):
    documents = [Document(1, "Okonta Okonta", (Span(0, 6), Span(7, 13))), Document(2, "See Okonta", (Span(4, 10),))]
    assert [next(links).start for _, links in example_linker.stream_documents(documents)] == [0, 4]


@pytest.mark.parametrize("seed", range(6))
def test_any_text_gets_a_sound_link(default_model, seed):
    rng = random.Random(seed)
    pieces = [
        " ",
        "\n",
        "(",
        ")",
        "[SEP]",
        "é",
        "e\u0301",
        "🙂",
        "東京",
        "-",
        "007",
        "AB",
        "of",
        "x" * 400,
        "\x00",
        "İ",
        "½",
    ]

    def text(most):
        return "".join(rng.choices(pieces, k=rng.randint(1, most)))

    rows = [{"id": str(n), "attributes": {"name": text(3), "note": text(9)}} for n in range(rng.choice([1, 20]))]
    linker = Linker.from_kb(rows, model=default_model)
    texts = [text(30) for _ in range(40)]
    mentions = [Mention(t, *sorted(rng.sample(range(len(t) + 1), 2))) for t in texts]
    for mention, link in zip(mentions, linker.link_all(mentions, top_k=5), strict=True):
        scores = [candidate.score for candidate in link.candidates]
        assert link.text == mention.surface
        assert 0 <= link.confidence <= 1
        assert scores == sorted(scores, reverse=True)
        assert len(scores) == min(5, len(rows))


def test_the_papers_preset_ranks_by_the_cross_encoder_alone(paper_model):
    linker, reranker = Linker.from_kb(EXAMPLES / "companies.csv", model=paper_model), paper_model.reranker
    link = linker.link(MENTIONS[0])
    entities = reranker.entity_text(linker.index.schema)([linker.entity(c.id) for c in link.candidates])
    scores = reranker.score([pair(reranker.mention_tokens(MENTIONS[:1])[0], entity) for entity in entities])
    assert [c.score for c in link.candidates] == pytest.approx(np.exp(scores) / np.exp(scores).sum(), abs=1e-5)
    assert (link.entity, len(link.candidates)) == (link.candidates[0].id, 16)


def test_a_cascade_cross_encodes_only_the_best_few_of_mentions_in_doubt(example_linker, paper_model):
    settings = dataclasses.replace(example_linker.model.linking, rerank_depth=3, rerank_below=0.9)
    model = dataclasses.replace(example_linker.model, reranker=paper_model.reranker, linking=settings)
    cascade = Linker(example_linker.index, model)
    assert cascade.link("Okonta Pharmaceuticals") == example_linker.link("Okonta Pharmaceuticals")
    before, after = (linker.link("Halcyon").candidates for linker in (example_linker, cascade))
    assert after[:3] != before[:3]
    assert after[3:] == before[3:]
    assert sum(c.score for c in after[:3]) == pytest.approx(sum(c.score for c in before[:3]), abs=1e-5)
