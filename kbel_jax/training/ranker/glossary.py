"""Glossaries cut from WordNet, whose mentions say the same thing in other words."""

import random
from collections.abc import Sequence

from kbel_jax.records import Document, Entity, Span
from kbel_jax.training.ranker.token_vectors import is_reserved
from kbel_jax.training.ranker.variants import Task


def make_glossary(wordnet: Sequence[Entity], size: int, count: int, rng: random.Random) -> Task:
    """About `size` nouns on a few topics. A mention is a definition or a synonym that the glossary lacks, or a name."""
    nouns = [entity for entity in wordnet if entity.id.startswith("n")]
    runs = [rng.randrange(len(nouns) - size) for _ in range(3)]  # Neighbours in the file are kin in meaning.
    chosen = {e.id: e for start in runs for e in rng.sample(nouns[start : start + size], size // 3)}
    with_definitions, with_synonyms = rng.random() < 0.5, rng.random() < 0.7
    dropped = {
        "topic",
        "related",
        "opposite",
        *(["definition"] * (not with_definitions)),
        *(["synonyms"] * (not with_synonyms)),
    }
    dropped |= {"kind of"} if rng.random() < 0.5 else set()
    cells = {key: {a: v for a, v in e.attributes.items() if a not in dropped} for key, e in chosen.items()}
    documents = []
    answers = [entity for entity in chosen.values() if is_reserved(entity.id)]
    for entity in rng.sample(answers, min(count, len(answers))):
        synonyms, definition = entity.attributes.get("synonyms", ()), entity.attributes.get("definition", ())
        if rng.random() < 0.15 or not (synonyms or definition):
            text = entity.attributes["name"][0]
        elif synonyms and (with_definitions or not definition or rng.random() < 0.7):
            text = rng.choice(synonyms)
        else:
            text = definition[0]
        for attribute in ("synonyms", "definition"):
            cells[entity.id][attribute] = tuple(v for v in cells[entity.id].get(attribute, ()) if v != text)
        documents.append(Document(None, text, (Span(0, len(text), (entity.id,)),)))
    entities = [Entity(key, {a: values for a, values in row.items() if values}) for key, row in cells.items()]
    return Task(entities, documents, ["name", "synonyms"] if with_synonyms else ["name"])
