"""Finding the mentions in raw text: the KB's names, their other forms, and what the text shortens them to."""

import functools
from collections.abc import Iterable, Iterator

import numpy as np

from kbel_jax.detection.common_words import common_spellings, names_kinds, reads_as_name, without_coincidences
from kbel_jax.detection.hyphens import cuts_word
from kbel_jax.detection.matching import NameMatcher
from kbel_jax.detection.rewordings import Rewordings
from kbel_jax.detection.surnames import surnames
from kbel_jax.detection.tokens import Match, Tokens
from kbel_jax.index.index import Index
from kbel_jax.inputs.tokenizer import Tokenizer
from kbel_jax.records import Span
from kbel_jax.text.abbreviations import find_abbreviations
from kbel_jax.text.tokens import Bounds, token_bounds
from kbel_jax.text.words import words

_CROWDED = 0.05  # The share of common words that are names: 0.14 in a world gazetteer, 0.02 in an anatomy.
_SHORT_FORM_TOKENS = 4  # "A-T" has two.


class Detection:
    def __init__(self, index: Index, tokenizer: Tokenizer) -> None:
        self._index, self._tokenizer = index, tokenizer

    @functools.cached_property
    def _matcher(self) -> NameMatcher:
        return NameMatcher(self._index, self._tokenizer)

    @functools.cached_property
    def _rewordings(self) -> Rewordings:
        return Rewordings(self._matcher)

    @functools.cached_property
    def _is_crowded(self) -> bool:
        """Whether the KB has so many names that a text spells some by chance."""
        return self._matcher.share_named(list(common_spellings())) > _CROWDED

    @functools.cached_property
    def _kinds(self) -> bool:
        return names_kinds(self._index) and not self._is_crowded

    def spans(self, text: str, allowed: np.ndarray | None, ordinary_words: bool | None) -> tuple[Span, ...]:
        """In order and without overlaps. `ordinary_words` says whether "fever" may name Fever; None asks the KB."""
        kinds = self._kinds if ordinary_words is None else ordinary_words
        defined, readings = find_abbreviations(text), self._matcher.readings(text)
        found = {
            (match.start, match.end): match
            for match in self._matches(readings, allowed, kinds)
            # What the text defines means that, whatever else the KB calls by the same letters.
            if text[match.start : match.end] not in defined
            and reads_as_name(text, match.start, match.end, match.tokens, match.names, kinds)
            and not cuts_word(text, match.start, match.end)
        }
        named = {short for short, long in defined.items() if self._is_named(long, allowed, kinds)}
        kept = _longest_first([*found, *(_occurrences(named, text) if named else ())], len(text))
        if self._is_crowded and not kinds:
            kept = without_coincidences(text, kept)
        if not kinds:
            people = [bounds for bounds in kept if bounds in found and not found[bounds].is_firm]
            kept = _longest_first([*kept, *surnames(readings[-1], people)], len(text))
        return tuple(Span(start, end) for start, end in kept)

    def _matches(self, readings: Iterable[Tokens], allowed: np.ndarray | None, kinds: bool) -> Iterator[Match]:
        for tokens in readings:
            exact = list(self._matcher.matches(tokens, allowed))
            yield from exact
            yield from self._rewordings.matches(tokens, exact, allowed, kinds)

    def _is_named(self, long_form: str, allowed: np.ndarray | None, kinds: bool) -> bool:
        """A "severe breast cancer" is still a breast cancer, but the "University of Texas" is not Texas."""
        return any(
            not words(long_form[match.end :]) and (kinds or not words(long_form[: match.start]))
            for match in self._matches(self._matcher.readings(long_form), allowed, kinds)
        )


def _occurrences(short_forms: set[str], text: str) -> list[Bounds]:
    tokens = token_bounds(text)
    openings = {short[0] for short in short_forms}
    return [
        (start, end)
        for number, (start, _) in enumerate(tokens)
        if text[start] in openings
        for _, end in tokens[number : number + _SHORT_FORM_TOKENS]
        if text[start:end] in short_forms or text[start:end].removesuffix("s") in short_forms
    ]


def _longest_first(found: Iterable[Bounds], length: int) -> list[Bounds]:
    """Of two that overlap, the longer wins, and then the earlier."""
    taken, kept = bytearray(length), []
    for start, end in sorted(found, key=lambda bounds: (bounds[0] - bounds[1], bounds[0])):
        if taken.find(1, start, end) < 0:
            taken[start:end] = b"\1" * (end - start)
            kept.append((start, end))
    return sorted(kept)
