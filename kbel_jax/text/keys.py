"""Words, phrases and character trigrams as integer keys."""

import zlib
from collections.abc import Sequence

import numpy as np

from kbel_jax.text.numbers import VALUES

_BASE = np.uint64(0x9E3779B97F4A7C15)
_INVERSE = np.uint64(pow(int(_BASE), -1, 1 << 64))


def word_keys(spellings: Sequence[str]) -> np.ndarray:
    """uint64 keys below 2**32. A number has the key of its value, so "five" and "v" have that of "5"."""
    values = map(VALUES.get, spellings, spellings)
    return np.fromiter((zlib.crc32(value.encode(errors="replace")) for value in values), np.uint64, len(spellings))


def phrase_keys(keys: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """One uint64 for each run `keys[start:end]`, wherever it stands. It differs from the key of a lone word."""
    sums = np.zeros(len(keys) + 1, np.uint64)
    np.cumsum((keys + np.uint64(1)) * np.full(len(keys), _BASE).cumprod(), out=sums[1:])
    shifts = np.full(len(keys) + 1, _INVERSE).cumprod() * _BASE
    return (sums[ends] - sums[starts]) * shifts[starts]


def mixed(keys: np.ndarray) -> np.ndarray:
    """Keys whose sums tell sets of words apart."""
    keys = (keys.astype(np.uint64) + np.uint64(1)) * _BASE
    return keys ^ (keys >> np.uint64(32))


def is_phrase(keys: np.ndarray) -> np.ndarray:
    return keys >> np.uint64(32) > 0


def spans(text_starts: np.ndarray, longest: int) -> tuple[np.ndarray, np.ndarray]:
    """Starts and ends, ordered by start, of every run of up to `longest` words that lies inside one text."""
    room = text_starts[1:].repeat(np.diff(text_starts)) - np.arange(text_starts[-1])
    starts, extra = np.nonzero(np.arange(longest) < room[:, None])
    return starts, starts + extra + 1


def code_points(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def trigram_keys(spellings: Sequence[str]) -> np.ndarray:
    """The trigrams of each word with a space at both ends, word after word. A word has one for each of its letters."""
    points = code_points("".join(f" {word} " for word in spellings)).astype(np.uint64)
    lengths = np.fromiter(map(len, spellings), np.int64, len(spellings))
    first = np.arange(lengths.sum()) + 2 * np.arange(len(spellings)).repeat(lengths)
    return points[first] << np.uint64(42) | points[first + 1] << np.uint64(21) | points[first + 2]
