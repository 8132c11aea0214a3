import random

import pytest

from kbel_jax import Entity, KbelError
from kbel_jax.index.names import NameTable
from kbel_jax.inputs.name_columns import infer_naming
from kbel_jax.inputs.names import Naming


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


def disguised(rows, rng):
    """What is inferred without the headers and in another order, in the real headers' terms."""
    keys = sorted({key for row in rows for key in row})
    rng.shuffle(keys)
    hidden = [
        {f"col{n}": row[key] for n, key in enumerate(keys) if row.get(key)} for row in rng.sample(rows, len(rows))
    ]
    return ["+".join(keys[int(part[3:])] for part in label.split("+")) for label in inferred(hidden)]


def table(text):
    header, *lines = (line.split(",") for line in text.split(";"))
    return [{key: value for key, value in zip(header, line, strict=True) if value} for line in lines]


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("name,category;Iron Works,gym;Blue Door,bakery;Pell Brothers,garage", ["name"]),
        ("name,category;Atlas Gym,gym;Corner Bakery,bakery;Pell Garage,garage", ["name"]),
        ("name,symbol;millimetre,mm;kilogram,kg;decibel,dB;hectare,ha", ["name", "symbol"]),
        ("name,nick;Charles Varley,Chuck;William Tate,Bill;Margaret Oyle,Peggy", ["name"]),
        (
            "name,about;青山製作所,自動車の部品を製造して販売する会社です。;北川商事,食品を輸入して国内に卸す会社です。",
            ["name"],
        ),
        ("first,last,born;Ольга,Ветрова,1970;Иван,Лосев,1981;Фёдор,Громов,1964", ["first+last"]),
        ("name,capital;New Zealand,Wellington;Sri Lanka,Colombo;Peru,Lima;Costa Rica,Quesada", ["name"]),
    ],
)
def test_tiny_kbs_need_no_headers(text, expected, seed):
    assert disguised(table(text), random.Random(seed)) == expected


@pytest.mark.parametrize("seed", range(6))
def test_a_person_goes_by_every_join_and_by_no_part_alone(seed):
    rows = table(
        "first,middle,last,nick,suffix,state;Charles,R.,Varley,Chuck,Jr.,OH;Maria,,Ortiz,,,CA;William,T.,Tate,Bill,,NY"
    )
    naming = Naming.parse(disguised(rows, random.Random(seed)), list(rows[0]), "kb")
    charles, maria, _ = (naming.written(Entity("1", {k: (v,) for k, v in row.items()})) for row in rows)
    assert charles == [
        "Charles R. Varley Jr.",
        "Charles Varley Jr.",
        "Charles R. Varley",
        "Charles Varley",
        "Chuck Varley",
    ]
    assert set(maria) == {"Maria Ortiz"}


def test_a_plain_join_leaves_out_a_missing_part():
    assert Naming((("first", "last"),)).written(Entity("1", {"last": ("Tate",)})) == ["Tate"]


@pytest.mark.parametrize("seed", range(6))
def test_each_kind_of_row_may_have_its_own_name_column(seed):
    rng = random.Random(seed)
    kinds = rng.choices(["person", "place", "work"], [5, 3, 2], k=90)
    rows = [
        {kind: f"{word(rng)} {word(rng)}", "kind": kind, "note": f"Seen at {word(rng)} in the first of two long years."}
        for kind in kinds
    ]
    assert set(disguised(rows, rng)) == {"person", "place", "work"}


def test_a_list_of_names_beats_a_gloss():
    rng = random.Random(0)
    rows = [
        {"gloss": " ".join(word(rng) for _ in range(9)).lower(), "words": tuple(word(rng).lower() for _ in range(3))}
        for _ in range(40)
    ]
    assert inferred(rows) == ["words"]
