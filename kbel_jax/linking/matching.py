"""Every place where a text spells one of a KB's names, whatever the case, accents and plurals.

The matcher is NumPy's binary search over the index's sorted table of whole names. An Aho-Corasick automaton or spaCy's
PhraseMatcher finds the same places, but must be built from every name at each start and held in memory, whereas this
table is memory-mapped, follows updates, and spells names exactly as retrieval does. Time is linear in the text.
"""

import dataclasses
import functools
import re
from collections.abc import Iterator

import numpy as np
import regex

from kbel_jax.index.arrays import find
from kbel_jax.index.index import Index
from kbel_jax.index.names import NameSearch, NameTable
from kbel_jax.inputs.tokenizer import Tokenizer
from kbel_jax.inputs.words import chunk_words, fold, phrase_keys, word_keys

# A match starts and ends with a token, so never inside "64GB" or between a letter and its combining mark.
TOKEN = regex.compile(
    r"(?:\p{L}\.){1,8}\p{L}(?![\p{L}\p{N}])\.?"
    r"|[\p{L}\p{N}](?:\p{Cf}{0,4}[\p{L}\p{N}\p{M}])*(?:[+#]{1,2}(?![\p{L}\p{N}]))?"
)
_POSSESSIVE = re.compile(r"['’][sS]")
_BREAK = re.compile(r"""[,;:!?()\[\]{}|"“”\t]|(?<=\w{4})\.\s|\n\s*\n|\n\s*[-*#•]""")
_CLOSING = re.compile(r"(?:['’]s|[)\].!])$")
_ENDINGS = [("s", ""), ("es", ""), ("", "s"), ("", "es"), ("ses", "sis"), ("ves", "f"), ("ves", "fe"), ("ae", "a")]
_ENDINGS += [("i", "us"), ("ia", "ium"), ("ia", "ion"), ("men", "man"), ("ices", "ex"), ("ices", "ix"), ("ice", "ouse")]
_ENDINGS += [("eet", "oot"), ("eeth", "ooth"), ("eese", "oose"), ("ren", "")]
_SPELLINGS = 64  # Of one name.


@dataclasses.dataclass(frozen=True, slots=True)
class Match:
    start: int
    end: int
    tokens: list[str]  # As the text has them.
    numbers: list[int]  # The names that it spells...
    names: list[str]  # ...as the KB has them.


class NameMatcher:
    def __init__(self, index: Index, tokenizer: Tokenizer) -> None:
        self._texts = index.names.texts
        if index.lexical:
            self._search = index.lexical.names
        else:  # The paper's preset keeps no lexical index.
            self._search = NameSearch.build(*NameTable.build(index.entities, index.naming)[1:], tokenizer)
        self._vocabulary = np.sort(self._search.word_keys)
        self._longest = int(np.diff(self._search.words.starts).max())
        self._keys_of = functools.lru_cache(1 << 16)(self._look_up)

    def _look_up(self, token: str) -> tuple[int, ...]:
        """The keys of a token's words. Empty if no name has them, even with another plural ending."""
        word = fold(token)
        endings = _ENDINGS if len(word) > 3 and word.isalpha() and (token.islower() or len(word) > 6) else []
        forms = [token, *(word.removesuffix(old) + new for old, new in endings if word.endswith(old))]
        spelled = [chunk_words(form) for form in forms]
        # Other endings are guesses, so "fine" may not become "fines" and then "finis".
        spelled[1:] = [one for one in spelled[1:] if len(one) == 1 and len(one[0]) > 3]
        keys = word_keys([word for one in spelled for word in one])
        known, place = (find(self._vocabulary, keys) >= 0).tolist(), 0
        for one in spelled:
            if all(known[place : place + len(one)]):
                return tuple(keys[place : place + len(one)].tolist())
            place += len(one)
        return ()

    def matches(self, text: str, allowed: np.ndarray | None) -> Iterator[Match]:
        """In no particular order, overlaps included. `allowed` masks the names."""
        bounds, keys, firsts, known = [], list[int](), [0], []
        for token in TOKEN.finditer(text):
            start, end = token.span()
            if not (bounds and bounds[-1][1] == start - 1 and _POSSESSIVE.fullmatch(text, start - 1, end)):
                keys += (own := self._keys_of(token[0]))
                bounds.append((start, end))
                firsts.append(len(keys))
                known.append(bool(own))
        for first, last, numbers in self._runs(np.array(keys, np.uint64), np.array(firsts), np.array([*known, False])):
            numbers = numbers if allowed is None else numbers[allowed[numbers]]
            (start, _), (_, end) = bounds[first], bounds[last]
            names = self._texts.take(numbers)
            # "Paris. Texas" and "cancer, breast" are names only to a KB that punctuates them so.
            marks = {mark.strip() or "\n" for mark in _BREAK.findall(text[start:end])} if first < last else set()
            fitting = [place for place, name in enumerate(names) if all(mark in name for mark in marks)]
            if fitting:
                names = [names[place] for place in fitting]
                tokens = [text[left:right] for left, right in bounds[first : last + 1]]
                yield Match(start, _with_closing(text, end, names), tokens, numbers[fitting].tolist(), names)

    def _runs(self, keys: np.ndarray, firsts: np.ndarray, known: np.ndarray) -> Iterator[tuple[int, int, np.ndarray]]:
        """The first and last token of each run that is a name, and the names that it is."""
        (starts,) = known.nonzero()
        for extra in range(self._longest):
            starts = starts[known[starts + extra]]  # A run ends at the first word that no name has.
            if not len(starts):
                return
            phrases = phrase_keys(keys, firsts[starts], firsts[starts + extra + 1])
            which, numbers = self._search.holding(phrases, _SPELLINGS)
            found, places = np.unique(which, return_index=True)
            for first, same in zip(starts[found].tolist(), np.split(numbers, places[1:]), strict=False):
                yield first, first + extra, same


def _with_closing(text: str, end: int, names: list[str]) -> int:
    """Takes in what closes every spelling of the name, as in "McDonald's", "Acme Inc." and "Widget (large)"."""
    closings = {closing[0].replace("’", "'") if (closing := _CLOSING.search(name)) else "" for name in names}
    closing = closings.pop() if len(closings) == 1 else ""
    return end + len(closing) if text[end : end + len(closing)].replace("’", "'").lower() == closing else end
