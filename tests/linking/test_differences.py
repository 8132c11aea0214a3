"""The shipped model tells a difference that makes another entity from one that does not."""

import pytest

from kbel_jax import Linker, Mention

NAMES = [
    *("Hypernatremia", "Acute sinusitis", "Left atrial enlargement", "potassium nitrate", "Bisoprolol 5 mg tablet"),
    *("Bisoprolol 10 mg tablet", "Nadia K. Orrin", "Tolland Freight Ltd", "Western Moor Water", "Harbour Lights"),
]


@pytest.fixture(scope="module")
def linker(default_model):
    return Linker.from_kb([{"id": name, "name": name} for name in NAMES], model=default_model, name_columns=["name"])


@pytest.mark.parametrize(
    "text",
    [
        *("Hyponatremia", "Chronic sinusitis", "Right atrial enlargement", "potassium nitrite", "Harbour Lights 2"),
        *("Bisoprolol 20 mg tablet", "Nadia P. Orrin", "Victor Orrin", "Eastern Moor Water", "N/A"),
    ],
)
def test_a_near_twin_is_nil(linker, text):
    assert linker.link(text).entity is None


@pytest.mark.parametrize(
    ("text", "entity"),
    [
        ("hypernatraemia", "Hypernatremia"),
        ("potasium nitrate", "potassium nitrate"),
        ("bisoprolol 0.01 g tab", "Bisoprolol 10 mg tablet"),
        ("Orrin NK", "Nadia K. Orrin"),
        ("Tolland Freight Limited", "Tolland Freight Ltd"),
    ],
)
def test_another_wording_is_linked(linker, text, entity):
    assert linker.link(text).entity == entity


def test_a_nil_can_be_sure(linker):
    assert linker.link("Chronic sinusitis").confidence > 0.85


def test_each_sentence_chooses_its_own_namesake(example_linker):
    text = "Halcyon builds ferries in Bergen. Halcyon sells payroll software in Lisbon."
    links = example_linker.link_all([Mention(text, 0, 7), Mention(text, 34, 41)])
    assert [link.entity for link in links] == ["002", "001"]


@pytest.mark.parametrize(
    "rest",
    [
        " | Paid | Ann Smith | Marketing | EUR",
        " | 2024-01-03 | Open | PO-1234 | 120.00",
        ", Inc.",
        ", Halcyon, Ironbark.",
    ],
)
def test_cells_and_names_that_are_about_something_else_are_no_conflict(example_linker, rest):
    link = example_linker.link(Mention(f"Quillfeather{rest}", 0, 12))
    assert (link.entity, link.confidence > 0.7) == ("008", True)


def test_a_rows_date_counts_only_beside_another_conflict(default_model):
    rows = [("Ada Brell", "OH", "1950-03-04"), ("Ivo Marsh", "CA", "1961-05-06"), ("Una Pike", "TX", "1972-07-08")]
    people = [dict(zip(("name", "state", "born"), row, strict=True)) for row in rows]
    asked = [Mention(f"Ada Brell | {rest}", 0, 9) for rest in ("2024-01-03 | 120.00", "1990-12-12 | NY")]
    links = Linker.from_kb(people, model=default_model).link_all(asked)
    assert [link.entity is None for link in links] == [False, True]
