"""Lexical search over whole records: their words, their short values, and how prominent each entity is."""

import dataclasses
import functools
import itertools
from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np

from kbel_jax.arrays import Arrays, starts_of
from kbel_jax.index.names import NameSearch, NameTable
from kbel_jax.index.postings import Postings, PostingsBuilder
from kbel_jax.inputs.entities import Schema
from kbel_jax.inputs.names import Naming
from kbel_jax.records import Entity
from kbel_jax.text.words import phrase_keys, word_keys, words

LONGEST_VALUE = 6  # Words. A value up to this long is also a term as a whole.
NAME, OTHER = 0, 63  # Slots: one for all names, one each for the commonest attributes, and one for the rest.
_SEARCHED_CHARACTERS = 2000  # Of each value.
_CHUNK = 4096


@functools.lru_cache(maxsize=1 << 14)
def _value_words(value: str) -> list[str]:
    return words(value)


@dataclasses.dataclass(frozen=True, eq=False)
class RecordSearch(Arrays):
    postings: Postings  # Rows are entities. Keys below 2**32 are words, and the others whole values.
    slots: np.ndarray  # Beside `postings.terms.values`: the attribute that each term came from.
    term_slots: np.ndarray  # Term -> a bit for each slot in which it is some entity's whole value.
    word_terms: np.ndarray  # Word number of `NameSearch` -> term.
    citations: np.ndarray  # Row -> how many other records have its shown name as a value.
    magnitude: np.ndarray  # Row -> its standing from 0 to 1 in a column such as population or sales, or 0.
    prominence: np.ndarray  # Row -> a blend from 0 to 1, which orders namesakes when a pool cannot hold them all.

    @classmethod
    def build(
        cls,
        entities: Iterable[Entity],
        sample: Sequence[Entity],
        schema: Schema,
        naming: Naming,
        table: NameTable,
        names: NameSearch,
    ) -> Self:
        slot_of = {attribute: min(rank + 1, OTHER) for rank, attribute in enumerate(schema)}
        slot_of |= {attribute: NAME for column in naming.columns for attribute in column}
        scales = _scales(sample)
        builder, slots, magnitude = PostingsBuilder(), [], []
        for chunk in itertools.batched(entities, _CHUNK):
            owners, keys, chunk_slots = _terms(chunk, slot_of)
            slots.append(chunk_slots[builder.add(len(chunk), owners, keys)])
            standings = [np.searchsorted(scale, _numbers(chunk, a)) / len(scale) for a, scale in scales.items()]
            magnitude.append(np.max([np.zeros(len(chunk)), *standings], axis=0))
        postings, entry_slots = builder.finish(), np.concatenate(slots)
        is_value = (postings.keys >> np.uint64(32) > 0)[postings.terms.values] & (entry_slots != NAME)
        term_slots = np.zeros(len(postings.keys) + 1, np.uint64)
        np.bitwise_or.at(term_slots, postings.terms.values[is_value], np.uint64(1) << entry_slots[is_value])
        cited = np.bincount(postings.terms.values[is_value], minlength=len(postings.keys) + 1)
        rows = np.arange(len(table.of_entity))
        citations = cited[postings.lookup(names.phrases(table.shown(rows)))].astype(np.int32)
        size = np.concatenate(magnitude).astype(np.float32)
        prominence = (
            size**4 + np.tanh(np.log1p(citations) / 4) + np.tanh(np.log(table.of_entity.lengths(rows)) / 3)
        ) / 3
        word_terms = postings.lookup(names.word_keys).astype(np.int32)
        return cls(postings, entry_slots, term_slots, word_terms, citations, size, prominence.astype(np.float32))


def _terms(entities: Sequence[Entity], slot_of: dict[str, int]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Owner, key and slot of every whole value, then of every word; names come first within each."""
    values = [
        (slot_of[attribute], owner, _value_words(value[:_SEARCHED_CHARACTERS]))
        for owner, entity in enumerate(entities)
        for attribute, cell in entity.attributes.items()
        for value in cell
    ]
    # An id with letters may be a code that people write, such as a part number.
    ids = [(OTHER, owner, words(e.id)) for owner, e in enumerate(entities) if not e.id.isdigit()]
    values.sort(key=lambda value: value[0])
    slots, owners, spelled = zip(*values, *ids, (OTHER, 0, []), strict=True)
    lengths = np.array(list(map(len, spelled)))
    keys, starts = word_keys(list(itertools.chain.from_iterable(spelled))), starts_of(lengths)
    (short,) = ((lengths > 0) & (lengths <= LONGEST_VALUE)).nonzero()
    sources = np.append(short, np.arange(len(values)).repeat(lengths[: len(values)]))
    all_keys = np.append(phrase_keys(keys, starts[short], starts[short + 1]), keys[: starts[len(values)]])
    return np.array(owners)[sources], all_keys, np.array(slots, np.uint8)[sources]


def _number(entity: Entity, attribute: str) -> float:
    digits = entity.attributes.get(attribute, ("",))[0].replace(",", "")
    return float(digits) if digits.isdecimal() and not digits.startswith("0") else 0.0


def _numbers(entities: Sequence[Entity], attribute: str) -> np.ndarray:
    return np.array([_number(entity, attribute) for entity in entities])


def _scales(sample: Sequence[Entity]) -> dict[str, np.ndarray]:
    """The sorted values of each column of counts with a long tail, which years, ratings and codes do not have."""
    scales = {}
    counts = dict.fromkeys(attribute for entity in sample[:200] for attribute in entity.attributes)
    for attribute in counts:
        numbers = np.sort(_numbers(sample, attribute))
        numbers = numbers[numbers > 0]
        if len(numbers) >= max(5, 0.3 * len(sample)) and np.quantile(numbers, 0.98) > 8 * np.median(numbers):
            scales[attribute] = numbers
    return scales
