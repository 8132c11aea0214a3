"""A mention that is a code or an address."""

import random

import pytest

from kbel_jax import Linker
from kbel_jax.scoring import evidence
from kbel_jax.scoring.features import identifiers
from kbel_jax.training.ranker.identifiers import make_register

FEATURES = list(evidence.features_of(identifiers))
EXACT, PLAIN = {"is_identifier": 1, "is_plain_identifier": 1}, {"is_plain_identifier": 1}
DOMAIN = {"domain_in_mention": 1}


def rows():
    for number in range(200):
        name = "".join(random.Random(number).choices("aeioubdklmnrst", k=8))
        yield {
            "id": str(722500 + number),
            "name": name.title(),
            "zip": f"{1000 + 7 * number:05}",
            "part": f"KT-{number:03}.5B",
            "site": f"https://www.site{number}.example/",
            "contact": f"desk{number}@agency.example",
            "founded": str(1800 + number),
            "staff": str(int(1.07**number) + 30 + number),
        }


@pytest.fixture(scope="module")
def register(default_model):
    return Linker.from_kb(rows(), model=default_model, name_columns=["name"])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("722511", EXACT),
        ("01077", EXACT),
        ("1077", PLAIN),
        ("1077.0", PLAIN),
        ("KT-011.5B", EXACT),
        ("kt 0115b", PLAIN),
        ("sector 722511", {"identifier_in_mention": 1}),
        ("site11.example", EXACT | DOMAIN),
        ("http://shop.SITE11.example/basket?a=1", DOMAIN),
        ("ann.lee@site11.example", DOMAIN),
        ("Desk11@agency.example", EXACT),
    ],
)
def test_an_identifier_puts_its_entity_in_the_pool(register, pooled, text, expected):
    pool = pooled(register, text, FEATURES)
    assert pool.pop("722511") == expected
    assert {name for own in pool.values() for name in own} <= {"other_identifier", "other_domain"}


@pytest.mark.parametrize(
    ("text", "feature"),
    [
        ("01078", "other_identifier"),
        ("10770", "other_identifier"),
        ("1811", "other_identifier"),  # A year.
        ("43", "other_identifier"),  # An amount.
        ("site11.example.org", "other_domain"),
        ("mysite11.example", "other_domain"),
        ("stranger@agency.example", "other_domain"),
    ],
)
def test_a_near_miss_is_nobodys(register, pooled, text, feature):
    assert all(own == {feature: 1} for own in pooled(register, text, FEATURES).values())


def test_row_numbers_are_no_identifiers(default_model, pooled):
    linker = Linker.from_kb([{"name": row["name"]} for row in rows()], model=default_model)
    assert not any(pooled(linker, "111", FEATURES).values())


def test_the_scope_holds(register, pooled):
    assert list(pooled(register, "722511", conditions=(("founded", ("1800",)),))) == ["722500"]


def test_an_update_brings_its_identifiers(default_model, pooled):
    linker = Linker.from_kb(rows(), model=default_model, name_columns=["name"])
    linker.update({"id": "990001", "name": "Birch Farm", "zip": "00901"})
    assert pooled(linker, "901", FEATURES)["990001"] == PLAIN


@pytest.mark.parametrize("seed", range(8))
def test_a_made_up_register_has_identifiers_and_near_misses(default_model, pooled, seed):
    task = make_register([row["name"] for row in rows()], 80, 60, random.Random(seed))
    linker, held, absent = task.linker(default_model), 0, 0
    for document in task.documents:
        pool, gold = pooled(linker, document.mentions()[0], FEATURES[:4]), document.spans[0].gold
        assert {key for key, own in pool.items() if own} <= set(gold)
        held, absent = held + any(pool.values()), absent + (not gold)
    assert held > 25 and absent > 3
