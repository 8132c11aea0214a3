import random

import pytest

from kbel_jax import Entity, KbelError
from kbel_jax.index.names import NameTable
from kbel_jax.inputs.names import Naming, infer_naming


def inferred(rows):
    entities = [
        Entity(str(i), {k: (v,) if isinstance(v, str) else v for k, v in row.items()}) for i, row in enumerate(rows)
    ]
    return infer_naming(entities, lambda naming: {naming.written(e)[0].casefold() for e in entities}).labels


def word(rng):
    return "".join(rng.choice("bdfgklmnprstv") + rng.choice("aeiou") for _ in range(3)).title()


@pytest.mark.parametrize("seed", range(8))
def test_values_alone_tell_names_from_references_codes_and_prose(seed):
    rng = random.Random(seed)
    names = [f"{word(rng)} {word(rng)} Institute" for _ in range(80)]
    cities = [word(rng) for _ in range(9)]
    columns = {
        "name": names,
        "synonym": [(f"Institute of {name[:13]}",) for name in names],
        "acronym": ["".join(part[0] for part in name.split()) for name in names],
        "parent": names[1:] + names[:1],
        "city": rng.choices(cities, k=80),
        "site": [f"https://{name[:6]}.example" for name in names],
        "code": [f"X{rng.randrange(10**6)}" for _ in names],
        "about": [f"The {name} " + "does work of many kinds and " * 4 + "more." for name in names],
    }
    disguise = {f"col{place}": key for place, key in enumerate(rng.sample(list(columns), len(columns)))}
    rows = [{column: columns[key][row] for column, key in disguise.items()} for row in range(80)]
    rows = [{c: v for c, v in row.items() if disguise[c] in ("name", "city") or rng.random() < 0.7} for row in rows]
    main, *others = (disguise[column] for column in inferred(rows))
    assert (main, set(others)) == ("name", {"synonym", "acronym"})


def test_a_header_settles_what_values_cannot():
    assert inferred([{"city": "Lyon", "name": "Verreries"}]) == ["name"]


def test_given_and_family_names_are_joined():
    rows = [{"FirstName": first, "Surname": last, "team": "Sales"} for first, last in ["Ab", "Cd", "Ef"]]
    assert inferred(rows) == ["FirstName+Surname"]


def test_a_qualifier_gives_a_second_name_and_respellings_give_none():
    entity = Entity("1", {"name": ("Paris (Texas)",), "aka": ("PARIS", "Lamar")})
    assert list(NameTable.build([entity], Naming((("name",), ("aka",))))[0].texts) == [
        "Paris (Texas)",
        "Paris",
        "Lamar",
    ]


def test_an_entity_without_a_name_goes_by_its_id():
    assert Naming((("name",),)).written(Entity("A-7", {"size": ("3",)})) == ["A-7"]


def test_an_unknown_name_column_is_refused():
    with pytest.raises(KbelError, match=r"kb\.csv: no entity has a value for 'titel'.*title, size"):
        Naming.parse(["titel"], ["title", "size"], "kb.csv")
