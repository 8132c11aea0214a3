"""Names that a text writes in another form: without a legal form, inverted, or declined.

Each rule guesses how the KB would write a run of tokens and looks that up, so nothing is built from the KB's names.
"""

import bisect
import functools
import itertools
import re
from collections.abc import Iterator, Sequence

import numpy as np

from kbel_jax.detection.common_words import is_grammar, stands_alone
from kbel_jax.detection.declension import nominatives
from kbel_jax.detection.matching import Guess, NameMatcher
from kbel_jax.detection.tokens import Keys, Match, Tokens
from kbel_jax.text.variants import LEGAL_FORMS

_LONGEST = 6  # Tokens of a firm's name, or of one side of an inversion.
_LONGEST_DECLINED = 4  # Each further word multiplies the guesses.
_PARTICLE = 3  # Letters of a word such as "of" or "van", which needs no capital inside a name.

_FORMS = sorted({form.replace(".", "") for form in LEGAL_FORMS}, key=lambda form: (-len(form), form))
_ENDINGS = [[form] for form in _FORMS] + [["GmbH", "Co", "KG"], ["and", "Co"], ["and", "Company"]]
_ENDINGS += [[one, form] for one in ("Co", "Company", "Pty", "Pte") for form in ("Inc", "Ltd", "Limited")]
_ENDINGS += [[one, form] for one in ("Holdings", "Group") for form in ("Inc", "Ltd", "Limited", "Corp", "plc", "AG")]
# With or without stops, and in any case but that of an ordinary word: "Leamington Spa" is no firm.
_FORM = r"(?!(?:Spa|Sas?|Ab|Ag)\b)(?i:" + "|".join(r"\.?".join(form) for form in _FORMS) + r")\b"
_FORM_IN_NAME = re.compile(rf"\b{_FORM}\W*$")
# "Quillon limited its losses" has none.
_FORMS_IN_TEXT = re.compile(rf"(?:(?:,? | & )(?=[A-Z]|plc){_FORM}(?!-)(?:\.(?=,| [a-z(]| {_FORM}))?)+")
_COMMA, _OF = re.compile(r", ?"), re.compile(r" of (?:the )?", re.IGNORECASE)


class Rewordings:
    def __init__(self, matcher: NameMatcher) -> None:
        self._matcher = matcher
        self._endings = list(filter(None, map(matcher.spelling, _ENDINGS)))
        self._and, self._the = matcher.spelling(["and"]), matcher.spelling(["the"])
        self._cases_of = functools.lru_cache(1 << 14)(self._look_up_cases)

    def matches(
        self, tokens: Tokens, exact: Sequence[Match], allowed: np.ndarray | None, kinds: bool
    ) -> Iterator[Match]:
        """`exact` are the names that the text spells as the KB does, and `kinds` is from `names_kinds`."""
        if self._endings:
            yield from self._firms(tokens, allowed)
        guesses = itertools.chain(_with_comma(tokens, exact), _with_of(tokens) if kinds else (), self._declined(tokens))
        yield from itertools.starmap(tokens.match, self._matcher.named(guesses, allowed))

    def _firms(self, tokens: Tokens, allowed: np.ndarray | None) -> Iterator[Match]:
        text = tokens.text
        for first, last, names in self._matcher.named(self._proper_names(tokens), allowed, self._endings):
            (start, _), (_, end) = tokens.bounds[first], tokens.bounds[last]
            if forms := _FORMS_IN_TEXT.match(text, end):
                end = forms.end()
            if any(map(_FORM_IN_NAME.search, names)) and stands_alone(text, start, end):
                # A register may have every name in capitals, so only the text can say whether this is an acronym.
                yield Match(start, end, text[start:end].split(), [text[start:end]], is_firm=True)

    def _proper_names(self, tokens: Tokens) -> Iterator[Guess]:
        """The runs that start and end with a capital, with and without a "The" before them or an "and" inside."""
        for first in (place for place in tokens.capitalised if tokens.keys[place]):
            spellings = {(), self._the}
            for last in tokens.onward(first, _LONGEST):
                word = tokens.written[last]
                if word in ("and", "&"):
                    spellings |= {keys + self._and for keys in spellings}
                    continue
                if not tokens.keys[last] or (word.islower() and len(word) > _PARTICLE):
                    break
                spellings = {keys + tokens.keys[last] for keys in spellings}
                if not word.islower():
                    yield from ((first, last, keys) for keys in spellings)

    def _look_up_cases(self, word: str) -> list[Keys]:
        """The keys of a word and of its nominatives, as far as names have them."""
        return list(filter(None, {self._matcher.spelling([form]) for form in (word, *nominatives(word))}))

    def _declined(self, tokens: Tokens) -> Iterator[Guess]:
        """Any of a name's words may decline, as in "Государственной думы" and "Банка России"."""
        for first in (place for place in tokens.capitalised if nominatives(tokens.written[place])):
            spellings: list[Keys] = [()]
            for last in tokens.onward(first, _LONGEST_DECLINED):
                spellings = [keys + case for keys in spellings for case in self._cases_of(tokens.written[last])]
                if not spellings:
                    break
                yield from ((first, last, keys) for keys in spellings)


def _inversions(tokens: Tokens, hinge: re.Pattern[str]) -> Iterator[tuple[int, int, int, int]]:
    """The first and last token of a run that ends at a hinge, and those of a run that starts after it."""
    for found in hinge.finditer(tokens.text):
        before, after = (bisect.bisect_left(tokens.bounds, (offset,)) for offset in found.span())
        if not before or after == len(tokens.bounds) or not tokens.keys[after]:
            continue
        if (tokens.bounds[before - 1][1], tokens.bounds[after][0]) != found.span():
            continue
        for first in range(before - 1, before - 1 - _LONGEST, -1):
            if not tokens.keys[first]:
                break
            for last in itertools.takewhile(tokens.keys.__getitem__, tokens.onward(after, _LONGEST)):
                yield first, before - 1, after, last
            if not tokens.touches_next(first - 1):
                break


def _swapped(tokens: Tokens, first: int, before: int, after: int, last: int) -> Guess:
    return first, last, sum(tokens.keys[after : last + 1] + tokens.keys[first : before + 1], ())


def _with_comma(tokens: Tokens, exact: Sequence[Match]) -> Iterator[Guess]:
    """Most commas part clauses or the items of a list, so the two sides must make a whole phrase.

    Capitals show where a proper name ends. Any other must end at punctuation or a line's end, unlike "pain, back to".
    """
    text, bounds, written = tokens.text, tokens.bounds, tokens.written
    named = {(match.start, match.end) for match in exact}
    for first, before, after, last in _inversions(tokens, _COMMA):
        (start, _), (_, end) = bounds[first], bounds[last]
        if written[first].istitle() and written[last].istitle():
            is_whole = stands_alone(text, start, end) and not is_grammar(written[last])
        else:
            is_whole = tokens.ends_entry(last) and (tokens.ends_entry(first - 1) or is_grammar(written[first - 1]))
        if is_whole and not named >= {(start, bounds[before][1]), (bounds[after][0], end)}:
            yield _swapped(tokens, first, before, after, last)


def _with_of(tokens: Tokens) -> Iterator[Guess]:
    """A noun that follows takes the name's last word for its own, as in "failure of the heart monitor"."""
    for first, before, after, last in _inversions(tokens, _OF):
        following = tokens.written[last + 1] if tokens.touches_next(last) else None
        if not following or is_grammar(following) or following.endswith(("ed", "ly")):
            yield _swapped(tokens, first, before, after, last)
