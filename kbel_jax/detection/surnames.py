"""A surname that stands alone, after the text has given the full name."""

import re
from collections.abc import Iterator, Sequence

from kbel_jax.detection.common_words import is_common, is_usually_a_name, reads_as_name, stands_alone
from kbel_jax.detection.declension import nominatives
from kbel_jax.detection.tokens import Tokens
from kbel_jax.text.folding import fold
from kbel_jax.text.tokens import Bounds
from kbel_jax.text.variants import LEGAL_FORMS

_LONGEST = 4  # Words of a person's name.
_SUFFIXES = frozenset(["Jr", "Sr", "II", "III", "IV"])
_OF_PLACES = frozenset("North South East West New San Santa Saint St. Los Las Lake Mount Fort Port".split())  # noqa: SIM905
_WORD = re.compile(r"(?<![\w-])\w+(?:[-'’](?!s\b)\w+)*")  # "O'Neill" and "Lloyd-Tate" are one each.


def _forms(word: str) -> set[str]:
    return {fold(word), *nominatives(word)}


def _surname(full: str) -> str | None:
    """The surname, if this can be a person's name."""
    words = [word for word in full.replace(",", " ").split() if word.rstrip(".") not in _SUFFIXES]
    if not 1 < len(words) <= _LONGEST or words[-1] in LEGAL_FORMS:
        return None
    is_inverted = full.startswith(words[0] + ",")
    given, surname = (words[1], words[0]) if is_inverted else (words[0], words[-1])
    is_personal = given not in _OF_PLACES and (is_usually_a_name(given) or not is_common(surname))
    return surname if is_personal and given[0].isupper() and surname[0].isupper() else None


def surnames(tokens: Tokens, found: Sequence[Bounds]) -> Iterator[Bounds]:
    """`found` are the names in the text, in order."""
    text, introduced = tokens.text, dict[str, int]()
    for start, end in found:
        if surname := _surname(text[start:end]):
            for form in _forms(surname):
                introduced.setdefault(form, end)
    for first in tokens.capitalised if introduced else ():
        start = tokens.bounds[first][0]
        if not (word := _WORD.match(text, start)):
            continue
        end = word.end()
        if all(introduced.get(form, end) > start for form in _forms(word[0])):
            continue
        if tokens.touches_next(first - 1) and tokens.written[first - 1].lower() in ("the", "a", "an"):
            continue  # "The University" is no person.
        if stands_alone(text, start, end) and reads_as_name(text, start, end, [word[0]], [word[0].title()], False):
            yield start, end
