"""The sums of token vectors that an index keeps: for the words of names, for whole records, and for names."""

import dataclasses
import itertools
from collections.abc import Iterable
from typing import Self

import numpy as np

from kbel_jax.arrays import Arrays
from kbel_jax.index.clusters import ClusterSearch
from kbel_jax.index.names import NameSearch, NameTable
from kbel_jax.models.token_vectors import TokenVectors
from kbel_jax.records import Entity

_RECORD = 600  # Characters.
_CHUNK = 100_000


def sums_of(texts: Iterable[str], vectors: TokenVectors | None) -> np.ndarray:
    """Without token vectors, no text is like another in meaning."""
    listed = list(texts)
    return vectors.encode_phrases(listed) if vectors else np.zeros((len(listed), 1), np.int8)


def _record_text(entity: Entity) -> str:
    """The shortest values come first, so that neither a long one nor the order of the columns decides what is cut."""
    values = sorted(itertools.chain.from_iterable(entity.attributes.values()))
    return " ".join(sorted(values, key=len))[:_RECORD]


@dataclasses.dataclass(frozen=True, eq=False)
class Meanings(Arrays):
    words: np.ndarray  # Beside the vocabulary of `NameSearch`.
    records: ClusterSearch

    @classmethod
    def build(cls, names: NameSearch, entities: Iterable[Entity], vectors: TokenVectors | None) -> Self:
        records = [sums_of(chunk, vectors) for chunk in itertools.batched(map(_record_text, entities), _CHUNK)]
        return cls(sums_of(names.vocabulary.spellings, vectors), ClusterSearch.build(np.concatenate(records)))


def name_clusters(names: NameTable, vectors: TokenVectors) -> ClusterSearch:
    return ClusterSearch.build(sums_of(names.texts, vectors))
