"""Nothing but its own document, the KB and the model decides a link."""

import dataclasses
import random

import pytest

from kbel_jax import Document, Linker, Mention, Span, parallel
from kbel_jax.config import LinkingConfig
from kbel_jax.linking import batches
from kbel_jax.linking.pipeline import Pipeline
from kbel_jax.retrieval import documents
from kbel_jax.training.ranker.catalogue import make_catalogue
from tests.toys import EXAMPLES


@pytest.fixture(scope="module")
def catalogue(default_model):
    """Near twins, in enough names to need clusters, and mentions that share wordings and documents."""
    rng = random.Random(0)
    words = ["".join(rng.choices("aeioubcdklmnrst", k=6)) for _ in range(900)]
    entities, listings = make_catalogue(words, 7000, rng)
    mentions = [listing.mentions()[0] for listing in rng.sample(listings, 120)]
    text = "; ".join(mention.surface for mention in mentions[:40])
    mentions += [Mention(text, start := text.index(m.surface), start + len(m.surface)) for m in mentions[:40]]
    linker = Linker.from_kb(entities, model=default_model)
    assert "clusters" in linker.index.dense.note
    return linker, mentions, [linker.link(mention) for mention in mentions]


@pytest.mark.parametrize(("cores", "size"), [(1, 256), (2, 256), (5, 33)])
def test_batches_neighbours_and_cores_change_no_digit(catalogue, monkeypatch, cores, size):
    linker, mentions, alone = catalogue
    monkeypatch.setattr(parallel, "cores", lambda: cores)
    monkeypatch.setattr(batches, "_BATCH", size)
    order = random.Random(cores).choices(range(len(mentions)), k=400)
    assert list(linker.link_all(mentions[number] for number in order)) == [alone[number] for number in order]


def test_top_k_only_cuts_the_list(catalogue):
    linker, mentions, _ = catalogue
    longest = list(linker.link_all(mentions, top_k=1000))
    assert {len({candidate.id for candidate in link.candidates}) for link in longest} == {1000}
    for top_k in (1, 5, 32, 33, 300):
        cut = [dataclasses.replace(link, candidates=link.candidates[:top_k]) for link in longest]
        assert list(linker.link_all(mentions, top_k=top_k)) == cut


def test_top_k_only_cuts_the_papers_list_too(paper_model):
    model = dataclasses.replace(paper_model, linking=LinkingConfig(candidates=4, rerank_depth=4))
    linker = Linker.from_kb(EXAMPLES / "companies.csv", model=model)
    short, long = (linker.link("Halcyon", top_k=top_k) for top_k in (3, 300))
    assert (short.confidence, short.candidates, len(long.candidates)) == (long.confidence, long.candidates[:3], 16)


def counted(monkeypatch, owner, name):
    calls, original = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *args: calls.append(args) or original(*args))
    return calls


def test_a_value_that_repeats_is_linked_once(example_linker, monkeypatch):
    calls = counted(monkeypatch, Pipeline, "link")
    rows = (Document(n, text, (Span(0, len(text)),)) for n, text in enumerate(["Okonta", "Ironbark Mining"] * 6000))
    assert [links[0].entity for _, links in example_linker.link_documents(rows)] == ["012", "015"] * 6000
    assert [len(mentions) for _, mentions, *_ in calls] == [2]


def test_a_long_document_is_read_once(example_linker, monkeypatch):
    monkeypatch.setattr(parallel, "cores", lambda: 1)
    monkeypatch.setattr(batches, "_WINDOW", 300)
    calls, text = counted(monkeypatch, documents, "Occurrences"), "Okonta sells. " * 700
    links = example_linker.link_all(Mention(text, start, start + 6) for start in range(0, len(text), 14))
    assert ([link.entity for link in links], len(calls)) == (["012"] * 700, 1)


def test_a_stream_follows_an_update(default_model, monkeypatch):
    monkeypatch.setattr(batches, "_WINDOW", 1)
    linker = Linker.from_kb([{"id": "a", "name": "Alder Lodge"}], model=default_model)
    links = linker.link_all(["Birch Farm"] * 2)
    assert next(links).entity is None
    linker.update({"id": "b", "name": "Birch Farm"})
    assert next(links).entity == "b"
