"""What a text says around a mention: its sentence, a fuller name for it, and the fields that come with it."""

import bisect
import functools
import re

import regex

from kbel_jax.text.words import words

CELL_BREAK = " | "  # Between the cells of a row that is read as a text.
_LONGEST_SENTENCE = 400  # Characters on each side of a mention.
_MOST_FIELDS, _LONGEST_FIELD = 8, 80
_MOST_ADDED = 3  # Words that a fuller name adds. A longer run of capitals is a heading.

# A full stop after a short word with a capital, as in "Dr." or "J.", ends nothing.
_SENTENCE_END = re.compile(
    r"[.!?](?<!\b[A-Z].)(?<!\b[A-Z][a-z].)(?<!\b[A-Z][a-z]{2}.)[\"'”’)]*\s+(?![a-z])|[。！？]|\n\n"
)
_CAPITALISED = r"\p{Lu}(?:\.|[\p{L}\p{M}'’-]*+)"
_PROPER_NAME = regex.compile(rf"(?<![\p{{L}}\p{{N}}]){_CAPITALISED}(?: {_CAPITALISED}){{1,8}}")
# "Paris, Texas", but not a list such as "Paris, Lyon and Nice", nor a new clause such as "In Paris, Ann said".
_APPOSITIONS = regex.compile(
    rf"(?:, (?P<name>{_CAPITALISED}(?: {_CAPITALISED}){{0,2}}+)){{1,3}}+(?=[.;)]|\s*$|,(?! (?:and|or)\b))"
)


class Sentences:
    def __init__(self, text: str) -> None:
        self._starts = [0, *(match.end() for match in _SENTENCE_END.finditer(text)), len(text)]

    def around(self, start: int, end: int) -> tuple[int, int]:
        opening = self._starts[bisect.bisect_right(self._starts, start) - 1]
        closing = self._starts[bisect.bisect_left(self._starts, end)]
        return max(opening, start - _LONGEST_SENTENCE), min(closing, end + _LONGEST_SENTENCE)


class ProperNames:
    """The runs of capitalised words in a text."""

    def __init__(self, text: str) -> None:
        self._text = text

    @functools.cached_property
    def _by_part(self) -> dict[str, list[tuple[int, int, str]]]:
        """The opening or closing words of a run -> where each such run starts and ends, and the rest of it."""
        found: dict[str, list[tuple[int, int, str]]] = {}
        for match in _PROPER_NAME.finditer(self._text):
            parts = match[0].removesuffix("'s").removesuffix("’s").split()
            for cut in range(1, len(parts)):
                for part, rest in ((parts[:cut], parts[cut:]), (parts[cut:], parts[:cut])):
                    if len(rest) <= _MOST_ADDED:
                        found.setdefault(" ".join(part), []).append((match.start(), match.end(), " ".join(rest)))
        return found

    def fuller(self, start: int, end: int) -> tuple[list[str], bool]:
        """The words that the latest fuller name adds, or else the next; and whether the mention stands inside it."""
        if not self._text[start].isupper() or end - start == len(self._text):
            return [], False
        if not (runs := self._by_part.get(self._text[start:end])):
            return [], False
        opening, closing, rest = runs[max(bisect.bisect_left(runs, (start + 1,)) - 1, 0)]
        return words(rest), opening <= start < closing


def fields_after(text: str, end: int) -> list[str]:
    """The other cells of a mention's row, or the names that follow it after commas."""
    if text.startswith(CELL_BREAK, end):
        row = text[end : end + 2 * _MOST_FIELDS * _LONGEST_FIELD].split(CELL_BREAK)[1 : _MOST_FIELDS + 1]
        return [cell for cell in row if 0 < len(cell) <= _LONGEST_FIELD]
    match = _APPOSITIONS.match(text, end)
    return [name[:_LONGEST_FIELD] for name in match.captures("name")] if match else []
