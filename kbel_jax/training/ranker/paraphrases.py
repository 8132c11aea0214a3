"""The texts that train the token vectors."""

import random
from collections.abc import Iterator, Sequence

from kbel_jax.index.build import naming_of
from kbel_jax.inputs.entities import by_frequency, count_attributes
from kbel_jax.readers.kb import read_kb
from kbel_jax.records import Entity
from kbel_jax.training.ranker.sources import SourceConfig
from kbel_jax.training.ranker.token_vectors import is_reserved

_SYNONYMS = 8  # Of one entity.


def _groups(wordnet: Sequence[Entity], sources: Sequence[SourceConfig], data: str, seed: int) -> Iterator[list[str]]:
    for entity in wordnet:
        if not is_reserved(entity.id):
            cells = entity.attributes
            yield [*cells["name"], *(v for a in ("synonyms", "definition", "related") for v in cells.get(a, ())[:4])]
    for source in sources:
        if source.synonyms:
            entities = list(read_kb(source.file(data, "kb")))
            random.Random(seed).shuffle(entities)
            naming = naming_of(entities, by_frequency(count_attributes(entities)), None, source.name)
            yield from (naming.written(entity)[:_SYNONYMS] for entity in entities if not is_reserved(entity.id))


def paraphrases(wordnet: Sequence[Entity], sources: Sequence[SourceConfig], data: str, seed: int) -> list[list[str]]:
    """Groups of two texts or more that mean the same."""
    return [group for texts in _groups(wordnet, sources, data, seed) if len(group := list(dict.fromkeys(texts))) > 1]
