import os

import pytest

from kbel_jax import KbelError, Linker

spacy = pytest.importorskip("spacy")
pytestmark = pytest.mark.usefixtures("workspace")

TEXTS = ["🧀 The cheese from Halcyon in Cork.", "", "Halcyon builds ferries in Bergen for the Ministry of Finance."]


def pipeline(patterns=(), **config):
    nlp = spacy.blank("en")
    if patterns:
        nlp.add_pipe("entity_ruler").add_patterns([{"label": label, "pattern": text} for text, label in patterns])
    nlp.add_pipe("kbel", config=config)
    return nlp


def entities(doc):
    return [(ent.text, ent.label_, ent.kb_id_) for ent in doc.ents]


def test_it_finds_mentions_and_links_a_batch_in_one_call(example_index, monkeypatch):
    calls, link_all = [], Linker.link_all
    monkeypatch.setattr(Linker, "link_all", lambda self, m, **more: calls.append(len(m)) or link_all(self, m, **more))
    docs = list(pipeline(index=str(example_index)).pipe(TEXTS))
    assert list(map(entities, docs)) == [[("Halcyon", "ENTITY", "003")], [], [("Halcyon", "ENTITY", "002")]]
    assert calls == [2]
    assert docs[0].ents[0]._.kbel_confidence == docs[0].ents[0]._.kbel_candidates[0]["score"]


def test_it_links_an_earlier_components_entities_and_keeps_their_labels(example_index):
    patterns = [("Halcyon", "ORG"), ("Bergen", "GPE"), ("Ministry of Finance", "ORG")]
    doc = pipeline(patterns, index=str(example_index), labels=["ORG"])(TEXTS[2] + " Okonta paid.")
    assert entities(doc) == [("Halcyon", "ORG", "002"), ("Bergen", "GPE", ""), ("Ministry of Finance", "ORG", "NIL")]


def test_a_saved_pipeline_needs_no_kb_file():
    nlp = pipeline(kb="companies.csv", where={"country": ["Ireland", "Norway"]})
    nlp.to_disk("saved")
    os.remove("companies.csv")
    assert entities(spacy.load("saved")(TEXTS[0] + " Okonta paid.")) == [("Halcyon", "ENTITY", "003")]


def test_it_needs_a_kb():
    with pytest.raises(KbelError, match='"kb" or "index"'):
        pipeline()
