"""Which script a word is written in."""

import functools
from collections.abc import Sequence

import numpy as np
import regex

# Japanese mixes three, which count as one. Each still has runs of its own, since a change of them ends a word.
_ALONE = """Latin Cyrillic Greek Arabic Hebrew Armenian Georgian Devanagari Bengali Gurmukhi Gujarati Oriya Tamil Telugu
Kannada Malayalam Sinhala Thai Lao Khmer Myanmar Ethiopic Hangul"""
SCRIPTS = (*((name,) for name in _ALONE.split()), ("Han", "Hiragana", "Katakana"))
LATIN = 0


def _run(script: str) -> str:
    letter = rf"[\p{{{script}}}&&\p{{L}}]"
    further = rf"[{letter}\p{{M}}\u200c\u200dーｰﾞﾟ]"
    # One or two Greek letters are a symbol, as in "TCRαβ".
    return letter + further + ("{2,}" if script == "Greek" else "*")


@functools.cache
def word_pattern(scripts: tuple[int, ...] = tuple(range(len(SCRIPTS)))) -> regex.Pattern[str]:
    """Finds the words of these scripts, given by their places in `SCRIPTS`."""
    names = [name for script in scripts for name in SCRIPTS[script]]
    # One test of a character turns it away sooner than a test for each script.
    others = "".join(rf"\p{{{name}}}" for script in SCRIPTS for name in script if name not in names)
    return regex.compile(rf"(?=[\p{{L}}--[\d{others}]])(?:{'|'.join(map(_run, names))})", regex.V1)


@functools.cache
def _script_of(letter: str) -> int:
    return next(n for n, names in enumerate(SCRIPTS) if any(regex.match(rf"\p{{{name}}}", letter) for name in names))


def scripts_of(words: Sequence[str]) -> np.ndarray:
    """Of words that `word_pattern` found."""
    return np.fromiter((_script_of(word[0]) for word in words), np.int64, len(words))
