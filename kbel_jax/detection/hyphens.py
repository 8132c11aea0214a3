"""Words that are hyphenated over a line break."""

import re
from collections.abc import Callable

from kbel_jax.detection.common_words import is_common
from kbel_jax.detection.tokens import Keys, Tokens

_HYPHEN, _LINE_END = r"[-\u2010\u00ad]", r" *\r?\n[ \t]*"
# Text that is copied from a PDF often has a space where the line ended.
_BREAK = re.compile(rf"{_HYPHEN}(?<=[^\W\d_].)(?:{_LINE_END}| )(?=[^\W\d_])")
_HALF_BEFORE = re.compile(rf"\b([^\W\d_]+){_HYPHEN}{_LINE_END}\Z")
_HALF_AFTER = re.compile(rf"{_HYPHEN}{_LINE_END}([^\W\d_]+)")
_SIGHT = 40  # Characters.
_SYLLABLE = 3  # Letters. Up to here, an ordinary word may as well be a syllable: "for", "man".


def rejoined(tokens: Tokens, keys_of: Callable[[str], Keys]) -> Tokens | None:
    """With each broken word of a name made whole, or None if there is none."""
    if not (breaks := {found.span() for found in _BREAK.finditer(tokens.text)}):
        return None
    bounds, written = tokens.bounds[:1], tokens.written[:1]
    for (start, end), token in zip(tokens.bounds[1:], tokens.written[1:], strict=True):
        if (bounds[-1][1], start) in breaks and keys_of(written[-1] + token):
            start, token = bounds.pop()[0], written.pop() + token
        bounds.append((start, end))
        written.append(token)
    return Tokens(tokens.text, bounds, written, list(map(keys_of, written))) if bounds != tokens.bounds else None


def cuts_word(text: str, start: int, end: int) -> bool:
    """Whether a span has half of a word, as "arthritis" does after "osteo-", but not "Paris" before "-based"."""
    halves = []
    if text[start].islower() and (before := _HALF_BEFORE.search(text, max(0, start - _SIGHT), start)):
        halves.append(before[1])
    if (after := _HALF_AFTER.match(text, end)) and after[1].islower():
        halves.append(after[1])
    return any(len(half) <= _SYLLABLE or not is_common(half) for half in halves)
