"""Entities as tokens: the paper's three attribute-to-text functions (4.1) and two regularisers (4.2).

With separators for `name` and `occupation` only:

    concatenation   Douglas Adams writer Cambridge
    sep             [SEP] Douglas Adams [SEP] writer [SEP] Cambridge
    attribute       [name] Douglas Adams [occupation] writer [SEP] Cambridge
"""

import dataclasses
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from kbel_jax.config import TextConfig
from kbel_jax.inputs.tokenizer import Tokenizer
from kbel_jax.inputs.tokens import FIRST_SEPARATOR, Tokens
from kbel_jax.records import Entity

Schema = tuple[str, ...]  # Attribute names, the most frequent first.


class Field(NamedTuple):
    separator: int
    ids: list[int]


@dataclasses.dataclass(frozen=True, kw_only=True)
class Regularisers:
    oov_rate: float = 0.0  # The paper's p_drop.
    shuffle: bool = False
    # Two narrower shuffles, which are not the paper's.
    cut_first: bool = False  # Only what fits is shuffled, so no attribute is pushed out.
    first_stays: bool = False  # The first attribute, which is usually the name, keeps its place.


def count_attributes(entities: Iterable[Entity]) -> Counter[str]:
    return Counter(attribute for entity in entities for attribute in entity.attributes)


def by_frequency(counts: Mapping[str, int]) -> Schema:
    """Ties go to the attribute that was counted first, so a full table keeps the order of its columns."""
    return tuple(sorted(counts, key=lambda attribute: -counts[attribute]))


def attribute_oov(fields: Sequence[Field], sep: int, rate: float, rng: np.random.Generator) -> list[Field]:
    """Hides separators at random, so that [SEP] learns to stand for an unseen attribute."""
    return [Field(sep, field.ids) if rng.random() < rate else field for field in fields]


def attribute_shuffle(fields: Sequence[Field], rng: np.random.Generator) -> list[Field]:
    return [fields[i] for i in rng.permutation(len(fields))]


class EntityText:
    """Spells one KB's entities for one model: the KB decides what is kept, the model how it is marked and ordered."""

    def __init__(self, tokenizer: Tokenizer, config: TextConfig, training_schema: Schema, kb_schema: Schema) -> None:
        self._tokenizer, self._config = tokenizer, config
        ranks = {self._key(name): rank for rank, name in reversed(list(enumerate(training_schema)))}
        kept = {name: ranks.get(self._key(name), len(training_schema)) for name in kb_schema[: config.max_attributes]}
        separators = min(config.num_separators, len(training_schema)) if config.style == "attribute" else 0
        # The sort is stable, so unseen attributes follow the seen ones in their own KB's order.
        self.separators = {
            name: FIRST_SEPARATOR + rank if rank < separators else tokenizer.sep
            for name, rank in sorted(kept.items(), key=lambda item: item[1])
        }
        self._places = {name: place for place, name in enumerate(self.separators)}

    def _key(self, attribute: str) -> str:
        return "".join(filter(str.isalnum, attribute.casefold())) if self._config.fold_attribute_names else attribute

    def fields(self, entities: Sequence[Entity]) -> list[list[Field]]:
        """The kept attributes of each entity, tokenised and in frequency order."""
        kept = [sorted(e.attributes.keys() & self._places.keys(), key=self._places.__getitem__) for e in entities]
        texts = [", ".join(e.attributes[name]) for e, names in zip(entities, kept, strict=True) for name in names]
        ids = iter(self._tokenizer.heads(texts, self._config.entity_tokens))
        return [[Field(self.separators[name], next(ids)) for name in names] for names in kept]

    def join(self, fields: Sequence[Field]) -> Tokens:
        """`[CLS] entity [SEP]` in at most `entity_tokens` tokens."""
        ids = [self._tokenizer.cls]
        for field in fields:
            ids += field.ids if self._config.style == "concatenation" else [field.separator, *field.ids]
        return Tokens([*ids[: self._config.entity_tokens - 1], self._tokenizer.sep])

    def _fitting(self, fields: Sequence[Field]) -> Iterator[Field]:
        """As much of the fields as `join` keeps."""
        room, marks = self._config.entity_tokens - 2, self._config.style != "concatenation"
        for field in fields:
            if room > 0:
                yield Field(field.separator, field.ids[: room - marks])
            room -= marks + len(field.ids)

    def regularised(self, fields: Sequence[Field], regularisers: Regularisers, rng: np.random.Generator) -> Tokens:
        """One training visit: a fresh draw of attribute-shuffle and attribute-OOV."""
        if regularisers.shuffle:
            fields = list(self._fitting(fields)) if regularisers.cut_first else fields
            fields = [*fields[: regularisers.first_stays], *attribute_shuffle(fields[regularisers.first_stays :], rng)]
        return self.join(attribute_oov(fields, self._tokenizer.sep, regularisers.oov_rate, rng))

    def __call__(self, entities: Sequence[Entity]) -> list[Tokens]:
        return [self.join(fields) for fields in self.fields(entities)]
