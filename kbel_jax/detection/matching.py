"""Every place where a text spells one of a KB's names, whatever the case, accents and plurals.

Runs of words are looked up in the index's table of whole names, which is memory-mapped, follows updates, and spells
names exactly as retrieval does. An automaton finds the same places, but must be built at each start: for 800,000
names, ahocorasick-rs took 4.6 seconds and 700 MB.
"""

import collections
import functools
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from kbel_jax.arrays import Ragged, find, starts_of
from kbel_jax.detection.hyphens import rejoined
from kbel_jax.detection.tokens import Keys, Match, Tokens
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

type Runs = dict[tuple[int, int], list[int]]  # The first and last token of a run -> the names that it is.
type Guess = tuple[int, int, Keys]  # A first and a last token, and the words of a name that they may stand for.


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

    def _look_up(self, token: str) -> Keys:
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

    def spelling(self, words: Sequence[str]) -> Keys:
        """Empty unless names have all of these words."""
        keys = list(map(self._keys_of, words))
        return sum(keys, ()) if all(keys) else ()

    def readings(self, text: str) -> list[Tokens]:
        """The text's tokens; and again, if a word of some name is hyphenated over a line break, with that made whole.

        Both are needed, since the hyphen at a line's end may be the name's own.
        """
        bounds, chunked = token_bounds(text), spaced(text)
        written = [chunked[start:end] for start, end in bounds]
        tokens = Tokens(text, bounds, written, list(map(self._keys_of, written)))
        return [tokens, whole] if (whole := rejoined(tokens, self._keys_of)) else [tokens]

    def matches(self, tokens: Tokens, allowed: np.ndarray | None) -> Iterator[Match]:
        """In no particular order, overlaps included. `allowed` masks the names."""
        for first, last, names in self._with_names(self._runs(tokens), allowed):
            marks = _marks(tokens.text[tokens.bounds[first][0] : tokens.bounds[last][1]])
            # "Paris. Texas" and "cancer, breast" are names only to a KB that punctuates them so.
            if names := [name for name in names if all(mark in _AND.sub("&", name) for mark in marks)]:
                match = tokens.match(first, last, names)
                yield match._replace(end=_with_closing(tokens.text, match.end, names))

    def named(
        self, guesses: Iterable[Guess], allowed: np.ndarray | None, endings: Sequence[Keys] = ((),)
    ) -> Iterator[tuple[int, int, list[str]]]:
        """The first and last token of each guess that is a name with one of these endings, and the names that it is."""
        if not endings or not (guesses := list(guesses)):
            return
        parts = [*(keys for _, _, keys in guesses), *endings]
        keys = Ragged(np.fromiter(itertools.chain(*parts), np.uint64), starts_of(list(map(len, parts))))
        pairs = np.indices((len(guesses), len(endings))).reshape(2, -1).T + np.array([0, len(guesses)])
        spelled = keys.select(pairs.ravel())
        phrases = phrase_keys(spelled.values, spelled.starts[:-1:2], spelled.starts[2::2])
        which, numbers = self._search.holding(phrases, _SPELLINGS)
        runs = collections.defaultdict(list)
        for guess, number in zip(pairs[which, 0].tolist(), numbers.tolist(), strict=True):
            runs[guesses[guess][:2]].append(number)
        yield from self._with_names(runs, allowed)

    def _with_names(self, runs: Runs, allowed: np.ndarray | None) -> Iterator[tuple[int, int, list[str]]]:
        numbers = np.unique(np.fromiter(itertools.chain.from_iterable(runs.values()), np.int64))
        numbers = numbers if allowed is None else numbers[allowed[numbers]]
        texts = dict(zip(numbers.tolist(), self._texts.take(numbers), strict=True))
        for (first, last), own in runs.items():
            if names := [texts[number] for number in sorted(set(own)) if number in texts]:
                yield first, last, names

    def _runs(self, tokens: Tokens) -> Runs:
        runs = collections.defaultdict(list)
        joins = np.array([token.lower() in ("and", "&") for token in tokens.written], bool)
        # The index drops a name's "&" and keeps its "and". A text may write either for both.
        for join in [(), self._keys_of("and")] if joins.any() else [()]:
            spelled = [join if is_join else own for own, is_join in zip(tokens.keys, joins.tolist(), strict=True)]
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
