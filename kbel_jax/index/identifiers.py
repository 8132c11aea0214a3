"""What singles an entity out besides its names: its id, the codes that are its alone, and its internet domains."""

import dataclasses
import enum
import itertools
import re
import statistics
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Self

import numpy as np

from kbel_jax.arrays import Arrays, Ragged, starts_of
from kbel_jax.index.postings import Postings, PostingsBuilder
from kbel_jax.index.store import EntityStore, digest
from kbel_jax.records import Entity
from kbel_jax.text.identifiers import address, is_code, plain_code

_MOST = 0.7  # The share of a column's values that decides what it holds.
_MEASURE = re.compile(r"[-+$€£]?[\d,]*\.\d*[1-9]\d*%?|\d{4}-\d\d-\d\d.*|\d\d?[./]\d\d?[./]\d{2,4}")  # Or a date.
_YEARS = range(1000, 2100)
_CHUNK = 50_000


class Form(enum.IntEnum):
    """In which an identifier is compared."""

    WRITTEN = 0
    PLAIN = 1
    ADDRESS = 2
    DOMAIN = 3


type Identifier = tuple[Form, str]


def identifier_keys(identifiers: Iterable[Identifier]) -> np.ndarray:
    """The two lowest bits are the form."""
    return np.fromiter((digest(text.encode(errors="replace")) >> 3 << 2 | form for form, text in identifiers), np.int64)


def forms_of(text: str) -> list[Identifier]:
    """Of a whole code or address."""
    if found := address(text):
        return [(Form.ADDRESS, found[0])]
    return [(Form.WRITTEN, text), *((Form.PLAIN, plain) for plain in [plain_code(text)] if plain)]


def _are_most(some: Sequence[str], values: Sequence[str]) -> bool:
    return len(set(some)) >= _MOST * len(values)


def _holds_codes(values: Sequence[str]) -> bool:
    """Amounts and years may all differ too. Numbers that are codes are of about one width."""
    codes = [value for value in values if address(value) or (is_code(value) and not _MEASURE.fullmatch(value))]
    numbers = [digits for code in codes if (digits := code.removesuffix(".0").replace(",", "")).isdecimal()]
    if _are_most(numbers, values):
        width = statistics.mode(map(len, numbers))
        return width > 2 and _are_most([n for n in numbers if len(n) == width], numbers) and not _are_years(numbers)
    return _are_most(codes, values)


def _are_years(numbers: Sequence[str]) -> bool:
    return all(len(number) == 4 and int(number) in _YEARS for number in numbers)


def _holds_domains(values: Sequence[str]) -> bool:
    """The pages of one site, and the staff of one firm, have addresses but no domains of their own."""
    return _are_most([found[1] for value in values if (found := address(value))], values)


def _are_row_numbers(ids: Sequence[str], count: int) -> bool:
    return all(key.isdecimal() and len(key) < 12 and key == str(int(key)) and int(key) <= 2 * count for key in ids)


class _Columns:
    def __init__(self, sample: Sequence[Entity], count: int) -> None:
        columns = defaultdict[str, list[str]](list)
        for entity in sample:
            for attribute, values in entity.attributes.items():
                columns[attribute] += values
        self._codes = [attribute for attribute, values in columns.items() if _holds_codes(values)]
        self._domains = [attribute for attribute, values in columns.items() if _holds_domains(values)]
        self._has_ids = not _are_row_numbers([entity.id for entity in sample], count)

    def identifiers(self, entity: Entity) -> Iterator[Identifier]:
        ids = (entity.id, *entity.former_ids) if self._has_ids else ()
        for value in itertools.chain(ids, *(entity.attributes.get(attribute, ()) for attribute in self._codes)):
            if is_code(value) or address(value):
                yield from forms_of(value)
        for attribute in self._domains:
            yield from (
                (Form.DOMAIN, found[1]) for found in map(address, entity.attributes.get(attribute, ())) if found
            )


@dataclasses.dataclass(frozen=True, eq=False)
class IdentifierSearch(Arrays):
    postings: Postings  # Rows are entities.
    row_forms: np.ndarray  # Row -> a bit for each form in which it has an identifier.

    @classmethod
    def build(cls, store: EntityStore, sample: Sequence[Entity]) -> Self:
        columns, builder = _Columns(sample, len(store)), PostingsBuilder()
        for chunk in itertools.batched(store, _CHUNK):
            held = [list(columns.identifiers(entity)) for entity in chunk]
            keys = identifier_keys(itertools.chain.from_iterable(held))
            builder.add(keys, Ragged(np.arange(len(keys)), starts_of(list(map(len, held)))))
        postings, row_forms = builder.finish(), np.zeros(len(store), np.uint8)
        bits = (1 << (postings.keys & 3)).astype(np.uint8)
        np.bitwise_or.at(row_forms, postings.terms.groups.owners, bits[postings.terms.values])
        return cls(postings, row_forms)
