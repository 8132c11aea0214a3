"""Lexical search over whole records: their words, their short values, and how prominent each entity is."""

import dataclasses
import itertools
from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np

from kbel_jax.arrays import Arrays, Ragged, numbered, starts_of
from kbel_jax.index.names import NameSearch, NameTable
from kbel_jax.index.postings import Postings, PostingsBuilder
from kbel_jax.inputs.entities import Schema
from kbel_jax.inputs.names import Naming
from kbel_jax.records import Entity
from kbel_jax.text.keys import is_phrase, phrase_keys, word_keys
from kbel_jax.text.words import words_of_each

LONGEST_VALUE = 6  # Words. A value up to this long is also a term as a whole.
NAME, OTHER = 0, 63  # Slots: one for all names, one each for the commonest attributes, and one for the rest.
_SEARCHED_CHARACTERS = 2000  # Of each value.
_CHUNK = 16_384


@dataclasses.dataclass(frozen=True, eq=False)
class RecordSearch(Arrays):
    postings: Postings  # Rows are entities. Keys below 2**32 are words, and the others whole values.
    slots: np.ndarray  # Beside `postings.terms.values`: the attribute that each term came from.
    counts: np.ndarray  # Likewise: how often the record has it.
    term_slots: np.ndarray  # Term -> a bit for each slot in which it is some entity's whole value.
    row_slots: np.ndarray  # Row -> a bit for each slot that it fills.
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
        builder, slots, counts, filled, magnitude = PostingsBuilder(), [], [], [], []
        for chunk in itertools.batched(entities, _CHUNK):
            keys, terms, chunk_slots = _terms(chunk, slot_of)
            kept, repeats = builder.add(keys, terms)
            slots.append(chunk_slots[kept])
            counts.append(repeats)
            filled.append(np.zeros(len(chunk), np.uint64))
            np.bitwise_or.at(filled[-1], terms.groups.owners, np.uint64(1) << chunk_slots)
            standings = [np.searchsorted(scale, _numbers(chunk, a)) / len(scale) for a, scale in scales.items()]
            magnitude.append(np.max([np.zeros(len(chunk)), *standings], axis=0))
        postings, entry_slots = builder.finish(), np.concatenate(slots)
        is_value = is_phrase(postings.keys)[postings.terms.values] & (entry_slots != NAME)
        term_slots = np.zeros(len(postings.keys) + 1, np.uint64)
        np.bitwise_or.at(term_slots, postings.terms.values[is_value], np.uint64(1) << entry_slots[is_value])
        cited = np.bincount(postings.terms.values[is_value], minlength=len(postings.keys) + 1)
        rows = np.arange(len(table.of_entity))
        citations = cited[postings.lookup(names.phrases[table.shown(rows)])].astype(np.int32)
        size = np.concatenate(magnitude).astype(np.float32)
        prominence = (
            size**4 + np.tanh(np.log1p(citations) / 4) + np.tanh(np.log(table.of_entity.lengths(rows)) / 3)
        ) / 3
        word_terms = postings.lookup(names.vocabulary.keys).astype(np.int32)
        row_slots, prominence = np.concatenate(filled), prominence.astype(np.float32)
        return cls(
            postings,
            entry_slots,
            np.concatenate(counts),
            term_slots,
            row_slots,
            word_terms,
            citations,
            size,
            prominence,
        )


def _terms(entities: Sequence[Entity], slot_of: dict[str, int]) -> tuple[np.ndarray, Ragged, np.ndarray]:
    """Keys, each entity's places among them, and the slot of each place.

    An entity lists its whole values and then their words. Within both, names come first.
    """
    cells = [entity.attributes for entity in entities]
    sizes = [len(values) for attributes in cells for values in attributes.values()]
    owners = np.arange(len(cells)).repeat(list(map(len, cells))).repeat(sizes)
    slots = np.array([slot_of[attribute] for attributes in cells for attribute in attributes], int).repeat(sizes)
    values = [value for attributes in cells for values in attributes.values() for value in values]
    # An id with letters may be a code that people write, such as a part number. It counts only as a whole.
    coded = [owner for owner, entity in enumerate(entities) if not entity.id.isdigit()]
    texts, numbers = numbered(values + [entities[owner].id for owner in coded])
    vocabulary, words = words_of_each(text[:_SEARCHED_CHARACTERS] for text in texts)
    keys = word_keys(vocabulary)
    wholes, lengths = phrase_keys(keys[words.values], words.starts[:-1], words.starts[1:]), np.diff(words.starts)
    # Each text gives two lists of places: that of its whole, unless it is long, and those of its words.
    is_short = (lengths > 0) & (lengths <= LONGEST_VALUE)
    starts = starts_of(np.append(is_short, lengths))
    lists = Ragged(np.append(is_short.nonzero()[0] + len(keys), words.values), starts)
    chosen = np.append(numbers, numbers[: len(values)] + len(texts))
    owners = np.concatenate([owners, np.array(coded, int), owners])
    slots = np.concatenate([slots, np.full(len(coded), OTHER), slots])
    order = np.lexsort((slots, chosen >= len(texts), owners))
    terms = lists.joined(Ragged(chosen[order], starts_of(np.bincount(owners, minlength=len(entities)))))
    return np.append(keys, wholes), terms, slots[order].astype(np.uint8).repeat(lists.lengths(chosen[order]))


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
