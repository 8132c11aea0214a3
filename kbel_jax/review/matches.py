"""Which of a candidate's attributes a mention and the text around it agree with, for a person to check."""

import dataclasses
from collections.abc import Callable, Sequence

from rapidfuzz import fuzz

from kbel_jax.detection.common_words import is_grammar
from kbel_jax.index.records import LONGEST_VALUE
from kbel_jax.inputs.names import LONGEST_NAME, Naming
from kbel_jax.records import Entity
from kbel_jax.text.words import words

_SHOWN_ATTRIBUTES, _SHOWN_WORDS, _VALUES_READ, _WORDS_READ = 5, 14, 200, 400
_ALIKE = 80  # Out of 100, for a misspelt word.

Pieces = list[tuple[str, bool]]  # Each word of a value, and whether it matched.


@dataclasses.dataclass(frozen=True)
class Shown:
    attribute: str
    pieces: Pieces

    @property
    def hits(self) -> int:
        return sum(hit for _, hit in self.pieces)


class Matching:
    """One mention, with its abbreviations written out, and the text around it."""

    def __init__(self, mention: str, around: str, naming: Naming) -> None:
        self._naming = naming
        self._said = words(mention[: 2 * LONGEST_NAME])
        near = words(around)
        self._near, self._running = {word for word in near if not is_grammar(word)}, f" {' '.join(near)} "

    def attributes(self, entity: Entity) -> list[Shown]:
        """The name that is most like the mention, and then the other values that the text has."""
        name_parts = [part for column in self._naming.columns for part in column]
        names = [(part, value) for part in name_parts for value in entity.attributes.get(part, ())[:_VALUES_READ]]
        shown, said = [], " ".join(self._said)
        if names:
            attribute, name = max(names, key=lambda pair: fuzz.token_sort_ratio(said, " ".join(words(pair[1]))))
            shown.append(Shown(attribute, _pieces(name, self._is_said)))
        own = set(words(self._naming.written(entity)[0]))
        others = [
            max((Shown(attribute, self._value(value, own)) for value in values[:_VALUES_READ]), key=lambda s: s.hits)
            for attribute, values in entity.attributes.items()
            if attribute not in name_parts
        ]
        shown += sorted(others, key=lambda one: -one.hits / len(one.pieces))
        return [one for one in shown if one.hits][:_SHOWN_ATTRIBUTES]

    def _is_said(self, word: str) -> bool:
        return any(word == said or (len(word) > 3 and fuzz.ratio(word, said) >= _ALIKE) for said in self._said)

    def _value(self, value: str, own: set[str]) -> Pieces:
        spelled = words(value[:LONGEST_NAME])
        is_whole = 0 < len(spelled) <= LONGEST_VALUE and f" {' '.join(spelled)} " in self._running
        if is_whole and not all(map(is_grammar, spelled)) and len(value) > 1:
            return [(value, True)]
        # A description repeats the entity's own name, which tells nothing new.
        return _pieces(value, lambda word: len(word) > 2 and word in self._near and word not in own)


def summary(entity: Entity, naming: Naming, schema: Sequence[str], length: int = 140) -> str:
    """The values that tell namesakes apart, in a line: the commonest attributes that hold words."""
    skipped = {part for column in naming.columns for part in column}
    values = [entity.attributes[name][0] for name in schema if name in entity.attributes and name not in skipped]
    ordered = sorted(values, key=lambda value: sum(map(str.isalpha, value[:100])) < 0.6 * len(value[:100]))
    line = " · ".join(dict.fromkeys(value[:length] for value in ordered))
    return line if len(line) <= length else f"{line[: length - 1].rstrip()}…"


def _pieces(value: str, matches: Callable[[str], bool]) -> Pieces:
    """A value's words, cut down to those around its first match."""
    chunks = value.split()[:_WORDS_READ] or [value]
    pieces = [(chunk[:LONGEST_NAME], any(map(matches, words(chunk[:LONGEST_NAME])))) for chunk in chunks]
    first = next((place for place, (_, hit) in enumerate(pieces) if hit), 0)
    start = max(0, min(first - 3, len(pieces) - _SHOWN_WORDS))
    cut = [("…", False)]
    return cut * (start > 0) + pieces[start : start + _SHOWN_WORDS] + cut * (start + _SHOWN_WORDS < len(pieces))
