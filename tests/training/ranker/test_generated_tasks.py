import random
import string

import pytest

from kbel_jax.inputs.names import Naming
from kbel_jax.records import Entity
from kbel_jax.text.words import words
from kbel_jax.training.ranker.catalogue import make_catalogue
from kbel_jax.training.ranker.changes import Changes
from kbel_jax.training.ranker.directory import make_directory
from kbel_jax.training.ranker.taxonomy import Hierarchy, make_taxonomy
from kbel_jax.training.ranker.twins import Kinds, make_twins

WORDS = ["".join(random.Random(seed).choices(string.ascii_lowercase, k=7)) for seed in range(900)]
PROPER = [word.title() for word in WORDS[600:]]


@pytest.mark.parametrize("seed", range(12))
def test_twins_have_mentions_of_listed_entities_and_of_absent_ones(seed):
    rng = random.Random(seed)
    made = make_catalogue(WORDS, 300, rng) if seed % 2 else make_directory(WORDS, PROPER, 300, 1, rng)
    kinds = Kinds(made[0], Naming((("title" if seed % 2 else "name",),)))
    task = make_twins(kinds, WORDS, {}, rng.choice([3, 40]), 200, rng)
    names = {entity.id: words(entity.attributes[task.name_columns[0]][0]) for entity in task.entities}
    assert len(names) == len(task.entities)
    assert 10 < sum(not document.spans[0].gold for document in task.documents) < 120
    for document in task.documents:
        (mention,), gold = document.mentions(), document.spans[0].gold
        assert set(gold) <= names.keys()
        # Only its context can make a listed name NIL.
        assert gold or mention.surface != mention.text or words(mention.surface) not in names.values()


@pytest.mark.parametrize("seed", range(20))
def test_a_change_keeps_a_names_number_or_makes_it_another_name(seed):
    changes = Changes(["Upper Garden Hose 30 m"], {"left": ["right"]}, random.Random(seed))
    assert words(changes.another("left valve 250")) != ["left", "valve", "250"]
    assert [word for word in words(changes.kept("250 left valve")) if word.isdigit()] in (["250"], [])


def test_a_taxonomy_lists_neither_the_name_nor_the_definition_of_a_mention():
    entities = [
        Entity(str(n), {"name": (WORDS[n],), "gloss": (WORDS[n + 300],), "parent": (WORDS[n // 6],)})
        for n in range(1, 200)
    ]
    for seed in range(8):
        task = make_taxonomy(Hierarchy(entities, "parent", "gloss"), PROPER, 20, 40, random.Random(seed))
        listed = " ".join(values[0] for entity in task.entities for values in entity.attributes.values()).lower()
        assert len(task.documents) > 20
        for document in task.documents:
            child = next(WORDS.index(word) % 300 for word in WORDS[:600] if word in document.text.lower())
            assert document.spans[0].gold == (str(child // 6),)
            assert WORDS[child] not in listed and WORDS[child + 300] not in listed
