"""Every place where a text spells one of a KB's names, whatever the case, accents and plurals.

Runs of words are looked up in the index's table of whole names, which is memory-mapped, follows updates, and spells
names exactly as retrieval does. An automaton finds the same places, but must be built at each start: for 800,000
names, ahocorasick-rs took 4.6 seconds and 700 MB.
"""

import collections
import dataclasses
import functools
import re
from collections.abc import Iterator

import numpy as np

from kbel_jax.arrays import find, starts_of
from kbel_jax.index.index import Index
from kbel_jax.index.names import NameSearch, NameTable
from kbel_jax.inputs.tokenizer import Tokenizer
from kbel_jax.text.folding import fold
from kbel_jax.text.keys import phrase_keys, word_keys
from kbel_jax.text.plurals import other_numbers
from kbel_jax.text.tokens import token_bounds
from kbel_jax.text.words import chunk_words, spaced

_AND = re.compile(r"&|\band\b", re.IGNORECASE)
_BREAK = re.compile(r"""[&,;:!?()\[\]{}|"“”\t]|(?<=\w{4})\.\s|\n\s*\n|\n\s*[-*#•]""")
_CLOSING = re.compile(r"(?:['’]s|[)\].!])$")
_SPELLINGS = 64  # Of one name.


@dataclasses.dataclass(frozen=True, slots=True)
class Match:
    start: int
    end: int
    tokens: list[str]  # As the text has them.
    names: list[str]  # Those that it spells, as the KB has them.


class NameMatcher:
    def __init__(self, index: Index, tokenizer: Tokenizer) -> None:
        self._texts = index.names.texts
        if index.lexical:
            self._search = index.lexical.names
        else:  # The paper's preset keeps no lexical index.
            self._search = NameSearch.build(*NameTable.build(index.entities, index.naming), tokenizer)
        self._vocabulary = np.sort(self._search.vocabulary.keys)
        self._longest = int(np.diff(self._search.words.starts).max())
        self._keys_of = functools.lru_cache(1 << 16)(self._look_up)

    def _look_up(self, token: str) -> tuple[int, ...]:
        """The keys of a token's words. Empty if no name has them, even with another plural ending."""
        spelled, word = [chunk_words(token)], fold(token)
        if len(word) > 3 and word.isalpha() and (token.islower() or len(word) > 6):
            spelled += [[form] for form in other_numbers(word)]
        keys = word_keys([word for one in spelled for word in one])
        known, place = (find(self._vocabulary, keys) >= 0).tolist(), 0
        for one in spelled:
            if all(known[place : place + len(one)]):
                return tuple(keys[place : place + len(one)].tolist())
            place += len(one)
        return ()

    def share_named(self, words: list[str]) -> float:
        """How many of these words are, alone, a name."""
        places = np.arange(len(words))
        return len(self._search.holding(phrase_keys(word_keys(words), places, places + 1), 1)[0]) / len(words)

    def matches(self, text: str, allowed: np.ndarray | None) -> Iterator[Match]:
        """In no particular order, overlaps included. `allowed` masks the names."""
        bounds, chunked = token_bounds(text), spaced(text)
        tokens = [chunked[start:end] for start, end in bounds]
        for (first, last), spelled in self._runs(tokens).items():
            (start, _), (_, end) = bounds[first], bounds[last]
            numbers = np.unique(spelled)
            marks = _marks(text[start:end])
            # "Paris. Texas" and "cancer, breast" are names only to a KB that punctuates them so.
            names = self._texts.take(numbers if allowed is None else numbers[allowed[numbers]])
            if names := [name for name in names if all(mark in _AND.sub("&", name) for mark in marks)]:
                words = [token for token in tokens[first : last + 1] if token != "&"]
                yield Match(start, _with_closing(text, end, names), words, names)

    def _runs(self, tokens: list[str]) -> dict[tuple[int, int], list[int]]:
        """The first and last token of each run that is a name, and the names that it is."""
        runs = collections.defaultdict(list)
        joins = np.array([token.lower() in ("and", "&") for token in tokens], bool)
        # The index drops a name's "&" and keeps its "and". A text may write either for both.
        for join in [(), self._keys_of("and")] if joins.any() else [()]:
            spelled = [join if is_join else self._keys_of(t) for t, is_join in zip(tokens, joins.tolist(), strict=True)]
            keys = np.array([key for one in spelled for key in one], np.uint64)
            firsts = starts_of(list(map(len, spelled)))
            known = np.diff(firsts) > 0
            starts, passable = known.nonzero()[0], np.append(known | joins, [False])
            for extra in range(2 * self._longest):
                starts = starts[passable[starts + extra]]  # A run ends at the first word that no name has.
                if not len(starts):
                    break
                whole = starts[known[starts + extra]]
                phrases = phrase_keys(keys, firsts[whole], firsts[whole + extra + 1])
                which, numbers = self._search.holding(phrases, _SPELLINGS)
                for first, number in zip(whole[which].tolist(), numbers.tolist(), strict=True):
                    runs[first, first + extra].append(number)
        return runs


def _marks(surface: str) -> set[str]:
    """What breaks a run of words up, and so must be in a name that it spells."""
    return {mark.strip() or "\n" for mark in _BREAK.findall(_AND.sub("&", surface))}


def _with_closing(text: str, end: int, names: list[str]) -> int:
    """Takes in what closes every spelling of the name, as in "McDonald's", "Acme Inc." and "Widget (large)"."""
    closings = {found[0].replace("’", "'") if (found := _CLOSING.search(name)) else "" for name in names}
    closing = closings.pop() if len(closings) == 1 else ""
    return end + len(closing) if text[end : end + len(closing)].replace("’", "'").lower() == closing else end
