"""Whether the fields that come with a mention agree with each candidate's values, or are other values of their kind.

No header says which attribute a field is, so its shape does: "NY" is of a kind with "CA", and not with "1961-05-06".
Shapes: K candidates.
"""

import functools
import itertools
import re
from typing import NamedTuple

import numpy as np
from rapidfuzz import fuzz, process

from kbel_jax.arrays import Groups, Hits, distinct, numbered, numbered_rows, objects
from kbel_jax.records import Entity
from kbel_jax.retrieval.batch import Batch
from kbel_jax.text.keys import phrase_keys, word_keys
from kbel_jax.text.passages import CELL_BREAK
from kbel_jax.text.variants import LEGAL_FORMS
from kbel_jax.text.words import words

_COMPARED, _LEAST_FIT = 4, 0.25  # Candidates of each mention, whose names fit best and at least so well.
_VALUES, _LONGEST = 24, 80  # Of a record; characters of one.
_YEAR, _DIGITS = re.compile(r"\b(?:1[5-9]|20)\d\d\b"), re.compile(r"\d+")
_NO_KIND, _NAME, _YEAR_KIND, _DATE = "", "name", "year", "date"


class _Value(NamedTuple):
    kind: str
    spelled: str  # Its words.
    numbers: str


@functools.lru_cache(1 << 15)
def _value(text: str) -> _Value:
    spelled = " ".join(words(text)) or text
    numbers = [number.lstrip("0") for number in _DIGITS.findall(spelled)]
    if (year := _YEAR.search(text)) and len(numbers) <= 3 and len(text) < 20 and len("".join(numbers)) <= 8:
        # Dates are written in too many ways to compare more than their years.
        return _Value(_YEAR_KIND if text == year[0] else _DATE, year[0], year[0])
    if not numbers:
        kind = f"{len(text)} capitals" if len(text) < 4 and text.isupper() else _NAME
        return _Value(
            _NO_KIND if text.islower() or spelled.count(" ") > 2 or text in LEGAL_FORMS else kind, spelled, ""
        )
    digits, letters = sum(map(str.isdigit, text)), sum(map(str.isalpha, text))
    kind = "address" if letters > 4 else f"{digits} digits, {letters} letters" if digits > 3 else _NO_KIND
    return _Value(kind, spelled, "".join(numbers))


def _values_of(entity: Entity, names: frozenset[str]) -> list[str]:
    cells = (values[:3] for attribute, values in entity.attributes.items() if attribute not in names)
    return sorted((value for values in cells for value in values if len(value) <= _LONGEST), key=len)[:_VALUES]


def _is_short_for(short: str, long: str) -> bool:
    """ "CA" for California, and "UK" for the United Kingdom."""
    rest = iter(long)
    return len(short) < 4 and short[0] == long[0] and all(letter in rest for letter in short)


def _agreement(ours: list[_Value], theirs: list[_Value], our: np.ndarray, their: np.ndarray) -> np.ndarray:
    """From 0 to 1, for pairs of places in the two lists."""
    (_, one, our_numbers), (_, other, their_numbers) = (
        [objects(part)[places] for part in zip(*values, strict=True)]
        for values, places in ((ours, our), (theirs, their))
    )
    alike = np.clip(process.cpdist(one, other, scorer=fuzz.ratio, dtype=np.float32) / 50 - 0.9, 0, 1)
    has_numbers = our_numbers.astype(bool) & their_numbers.astype(bool)
    alike[has_numbers] = np.where(our_numbers == their_numbers, 0.6 + 0.4 * alike, 0.6 * alike)[has_numbers]
    # A slip can change a digit of a telephone number, but another year is another year.
    alike[np.array([value.kind in (_YEAR_KIND, _DATE) for value in ours])[our] & (one != other)] = 0
    is_short = [np.array([value.kind.endswith("capitals") for value in values]) for values in (ours, theirs)]
    (clipped,) = ((is_short[0][our] != is_short[1][their]) & (alike < 0.7)).nonzero()
    pairs = (sorted(pair, key=len) for pair in zip(one[clipped], other[clipped], strict=True))
    alike[clipped[np.fromiter(itertools.starmap(_is_short_for, pairs), bool)]] = 0.7
    return alike


def _are_names(values: list[_Value], batch: Batch) -> np.ndarray:
    spellings, spelled = numbered_rows(value.spelled.split() for value in values)
    phrases = phrase_keys(word_keys(spellings)[spelled.values], spelled.starts[:-1], spelled.starts[1:])
    return batch.lexical.names.wholes.lookup(phrases) >= 0


class FieldMatches:
    """Arrays have an entry for each field of each candidate that is compared."""

    def __init__(self, batch: Batch, mentions: np.ndarray, rows: np.ndarray, fits: np.ndarray) -> None:
        texts, of_mention = numbered_rows(batch.fields)
        (able,) = ((of_mention.lengths(mentions) > 0) & (fits >= _LEAST_FIT)).nonzero()
        order, ranks = Groups(mentions[able], len(batch)).ranked(fits[able])
        compared = able[order[ranks < _COMPARED]]
        owners, fields = of_mention.gather(mentions[compared])
        self.candidates, ours = Groups(compared[owners], len(rows)), list(map(_value, texts))
        self.is_name = np.array([value.kind == _NAME for value in ours], bool)[fields]
        self.agreement, self.conflict = np.zeros((2, len(fields)), np.float32)

        records, places = distinct(rows[compared])
        names = batch.index.naming.attributes
        texts, of_record = numbered_rows(_values_of(batch.index.entities[row], names) for row in records.tolist())
        if not texts:
            return
        theirs, (holders, values) = list(map(_value, texts)), of_record.gather(places)
        pairs = Hits(holders, values, np.arange(len(values))).of(owners)
        of_field, our = Groups(pairs.queries, len(fields)), fields[pairs.queries]
        alike = _agreement(ours, theirs, our, pairs.items)
        self.agreement = of_field.max(alike)
        kinds = numbered([_NO_KIND, *(value.kind for value in ours + theirs)])[1][1:]
        is_rival = (kinds[our] == kinds[len(ours) + pairs.items]) & (kinds[our] > 0)
        # A value that another field agrees with is not this field's rival.
        is_free = Groups(pairs.scores, len(values)).max(alike)[pairs.scores] < 0.6
        self.conflict = of_field.max((is_rival & is_free).astype(np.float32)) * np.maximum(1 - 1.6 * self.agreement, 0)
        # Any cell may have a capital, as "Paid" does. And an entity's name after a comma is the next of a list.
        is_row = np.array([one.text.startswith(CELL_BREAK, one.end) for one in batch.mentions])
        is_foreign = is_row[mentions[self.candidates.owners]] | _are_names(ours, batch)[fields]
        self.conflict[self.is_name & is_foreign] = 0
        # A row's date is mostly that of a sale or a visit, so it counts only beside another conflict.
        is_date = np.array([value.kind == _DATE for value in ours])[fields]
        self.conflict[is_date] *= self.candidates.max(self.conflict * ~is_date)[self.candidates.owners[is_date]]
