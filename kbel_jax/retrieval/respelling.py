"""Texts in the KB's script: a word in another becomes the KB's word that sounds most like it, or is romanised."""

import bisect
import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kbel_jax.arrays import numbered_rows
from kbel_jax.index.index import Index, Lexical
from kbel_jax.records import Mention
from kbel_jax.text.keys import word_keys
from kbel_jax.text.scripts import LATIN, word_pattern
from kbel_jax.text.sounds import romanised
from kbel_jax.text.words import words_of_each

_ALIKE = 0.72
_SHORTEST = 3  # Romanised letters. Anything shorter sounds like too many words.


class Respelled(NamedTuple):
    text: str
    doubt: float = 0  # How unlike the KB's word the least alike of the changed words sounds, from 0.1 to 1.
    # Where each changed word starts and ends, one after another: in the text as it was given, and in this one.
    before: Sequence[int] = ()
    after: Sequence[int] = ()

    def _moved(self, offset: int, *, is_end: bool) -> int:
        """An offset inside a changed word moves out to its edge."""
        passed = (bisect.bisect_left if is_end else bisect.bisect_right)(self.before, offset)
        if passed % 2:
            return self.after[passed - 1 + is_end]
        return offset + (self.after[passed - 1] - self.before[passed - 1] if passed else 0)

    def mention(self, given: Mention) -> Mention:
        if not self.before:
            return given
        return Mention(self.text, self._moved(given.start, is_end=False), self._moved(given.end, is_end=True))


def _is_held(words: Sequence[str], lexical: Lexical) -> np.ndarray:
    """Whether the records have each word as it is, as a KB with a few names in other languages may."""
    vocabulary, spelled = words_of_each(words)
    is_unknown = lexical.records.postings.lookup(word_keys(vocabulary)) < 0
    return spelled.groups.sum(is_unknown[spelled.values]) == 0


def _lacks_capital(word: str) -> bool:
    """No word does in a script that has none, where the KB's spelling decides."""
    return word.islower() and word != word.title()


def _changes(words: Sequence[str], lexical: Lexical) -> dict[str, tuple[str, float]]:
    """The new spelling of each word that gets one, and its doubt."""
    words = list(itertools.compress(words, ~_is_held(words, lexical)))
    changes, reads_latin = {}, LATIN not in lexical.sounds.foreign
    for word, latin, nearest, score in zip(words, romanised(words), *lexical.sounds.nearest(words), strict=True):
        if score >= _ALIKE and len(latin) >= _SHORTEST:
            changes[word] = nearest, min(0.1 + 3 * (1 - float(score)), 1)
        elif reads_latin and latin:
            changes[word] = latin.capitalize(), 1
    return {word: (new.lower() if _lacks_capital(word) else new, doubt) for word, (new, doubt) in changes.items()}


def _rewritten(text: str, found: Sequence[tuple[int, int]], changes: dict[str, tuple[str, float]]) -> Respelled:
    parts, before, after, doubt, length = list[str](), [0], list[int](), 0.0, 0
    for start, end in found:
        if change := changes.get(text[start:end]):
            # Words that touch, as those of Japanese do, must not run together.
            gap = text[before[-1] : start] or " " * bool(parts)
            parts += [gap, change[0]]
            before += [start, end]
            after += [length + len(gap), length := length + len(gap) + len(change[0])]
            doubt = max(doubt, change[1])
    return Respelled("".join(parts) + text[before[-1] :], doubt, before[1:], after)


def respell(texts: Sequence[str], index: Index) -> list[Respelled]:
    """A transformer that retrieves may know the other script, so its index changes nothing."""
    lexical = index.lexical
    if not lexical or index.manifest["retriever"] or not (foreign := tuple(lexical.sounds.foreign.tolist())):
        return list(map(Respelled, texts))
    found = [
        []
        if text.isascii() and LATIN not in foreign
        else [word.span() for word in word_pattern(foreign).finditer(text)]
        for text in texts
    ]
    if not any(found):
        return list(map(Respelled, texts))
    words, _ = numbered_rows((text[start:end] for start, end in own) for text, own in zip(texts, found, strict=True))
    return list(map(_rewritten, texts, found, itertools.repeat(_changes(words, lexical))))
