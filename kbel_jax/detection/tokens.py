"""A text as the tokens that names are matched with, and a run of them that matches."""

import dataclasses
import functools
import re
from collections.abc import Iterator
from typing import NamedTuple

from kbel_jax.text.tokens import Bounds

_INSIDE_PHRASE = re.compile(r"[^\S\t\n]*\n?[^\S\t\n]*|[-\u2010'’]|['’]s |(?<=\b[A-Z])\. ")

type Keys = tuple[int, ...]


class Match(NamedTuple):
    start: int
    end: int
    tokens: list[str]  # As the text has them.
    names: list[str]  # Those that it spells, as the KB has them.
    is_firm: bool = False  # Known only of a name whose legal form the text may leave out.


@dataclasses.dataclass(frozen=True)
class Tokens:
    text: str
    bounds: list[Bounds]
    written: list[str]
    keys: list[Keys]  # Of each token's words. Empty if no name has them.

    @functools.cached_property
    def capitalised(self) -> list[int]:
        """The tokens that have a capital anywhere, as "eBay" and "3M" do."""
        return [place for place, token in enumerate(self.written) if token != token.lower()]

    def touches_next(self, place: int) -> bool:
        """Whether another token follows with no punctuation to part the two."""
        return 0 <= place < len(self.bounds) - 1 and bool(
            _INSIDE_PHRASE.fullmatch(self.text, self.bounds[place][1], self.bounds[place + 1][0])
        )

    def ends_entry(self, place: int) -> bool:
        """Whether punctuation follows, or the end of a line, as it does after each entry of a list."""
        return not self.touches_next(place) or "\n" in self.text[self.bounds[place][1] : self.bounds[place + 1][0]]

    def onward(self, first: int, longest: int) -> Iterator[int]:
        """The places from this one to the next punctuation."""
        for place in range(first, first + longest):
            yield place
            if not self.touches_next(place):
                break

    def match(self, first: int, last: int, names: list[str]) -> Match:
        words = [token for token in self.written[first : last + 1] if token != "&"]
        return Match(self.bounds[first][0], self.bounds[last][1], words, names)
