import json

import pytest

from kbel_jax.errors import KbelError
from kbel_jax.readers.kb import KbOptions, read_kb


def entities(path):
    return {entity.id: entity.attributes for entity in read_kb(path)}


def item(number, title, **claims):
    statements = {
        key: [{"rank": "normal", "mainsnak": {"datavalue": {"type": kind, "value": value}}}]
        for key, (kind, value) in claims.items()
    }
    return {"id": f"Q{number}", "claims": statements, "sitelinks": {"enwiki": {"title": title}}}


def dump(*items):
    return "[\n" + ",\n".join(map(json.dumps, items)) + "\n]\n"


def test_edge_cases(samples):
    kb = read_kb(samples / "wikidata/made-up-edge-cases.json")
    found = {entity.id: entity.attributes for entity in kb}
    assert list(found) == [f"Q99000000{number}" for number in (1, 3, 4, 5, 6, 7)]
    assert found["Q990000001"] == {
        "label": ("Orla Venn",),
        "description": ("Brellian footballer",),
        "alias": ("O. Venn",),
        "place of birth": ("Tarnwick",),
        "occupation": ("footballer",),
        "date of birth": ("1974",),
        "height": ("1.70 metre",),
    }
    assert found["Q990000003"]["population"] == ("81204",)
    assert found["Q990000003"]["coordinate location"] == ("54.5, -3",)
    assert found["Q990000003"]["P99999999"] == ("value of a deleted property",)
    assert found["Q990000007"] == {"label": ("Up/Down (band)",)}
    assert kb.skipped["values that point to an entity with no label"] == 1
    assert kb.skipped["items and properties with no English Wikipedia page"] == 14


@pytest.mark.parametrize(
    ("time", "precision", "text"),
    [
        ("+00000001901-02-30", 11, "30 February 1901"),
        ("+1901-02-01", 10, "February 1901"),
        ("-0044-03-15", 9, "44 BCE"),
        ("+1987-00-00", 8, "1980s"),
        ("+2000-00-00", 7, "20th century"),
        ("-2001-00-00", 6, "3rd millennium BCE"),
        ("-13798000000-00-00", 3, "13798000000 BCE"),
    ],
)
def test_times_follow_their_precision(write, time, precision, text):
    path = write("d.json", dump(item(1, "A", P1=("time", {"time": f"{time}T00:00:00Z", "precision": precision}))))
    assert entities(path)["Q1"]["P1"] == (text,)


def test_pages_that_are_not_articles_and_unknown_types_are_counted(write):
    def pointing(number):
        return "wikibase-entityid", {"entity-type": "item", "numeric-id": number}

    items = [item(1, "A", P1=pointing(2), P2=("new", 1)), item(2, "Category:B"), item(3, "C", P31=pointing(4167410))]
    kb = read_kb(write("d.json", dump(*items)))
    assert [entity.attributes for entity in kb] == [{"label": ("A",), "P1": ("Category:B",)}]
    assert kb.skipped == {
        "values of the unknown type new": 1,
        "categories, templates and other pages that are not articles": 1,
        "disambiguation pages": 1,
    }


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("whole", [item(1, "A"), [item(1, "A")], {"entities": {"Q1": item(1, "A")}}])
def test_single_entities(write, whole, indent):
    assert entities(write("d.json", json.dumps(whole, indent=indent))) == {"Q1": {"label": ("A",)}}


def test_a_changed_dump_is_read_again_and_a_cut_one_refused(write):
    assert list(entities(write("d.json", dump(item(1, "A"))))) == ["Q1"]
    text = dump(item(1, "A"), item(2, "B"))
    assert list(entities(write("d.json", text))) == ["Q1", "Q2"]
    with pytest.raises(KbelError, match="line 3: this is not a whole Wikidata entity"):
        list(read_kb(write("d.json", text[:-9]), KbOptions(format="wikidata")))


def test_real_excerpts(shared):
    folder = shared / "formats/samples/wikidata"
    excerpt = entities(folder / "dump-excerpt.json.gz")
    assert (len(excerpt), excerpt["Q31"]["P571"]) == (12, ("4 October 1830",))
    assert entities(folder / "dump-excerpt.multistream.json.bz2") == excerpt
    assert entities(folder / "Q42-2025.entitydata.json.gz")["Q42"]["label"] == ("Douglas Adams",)
