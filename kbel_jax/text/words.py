"""Text as comparable words, and words, phrases and character trigrams as integer keys.

    "Zürich's U.S. cities, type-II 64GB"  ->  zurich us city type 2 64 gb

Indexes store these keys, so a change here needs a new index format version.
"""

import functools
import itertools
import re
import unicodedata
import zlib
from collections.abc import Sequence

import numpy as np

_WORD = re.compile(r"\d+|[^\W\d_]+|(?<=[^\W_])[+#]+(?![^\W_])")  # The last keeps C, C++ and C# apart.
_POSSESSIVE = re.compile(r"(?<=\w)['’]s\b")
_DOTTED = re.compile(r"\b(?:[^\W\d_]\.)+[^\W\d_]\b")
_GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu"
_LETTERS = {  # Letters that Unicode does not decompose.
    **dict(zip("øłđðıħŧæœþ", ["o", "l", "d", "d", "i", "h", "t", "ae", "oe", "th"], strict=True)),
    **{letter: f" {name} " for letter, name in zip("αβγδεζηθικλμ", _GREEK.split(), strict=True)},
}
_NUMERALS = {
    word: str(number) for number, word in enumerate(["i", "ii", "iii", "iv", "", "vi", "vii", "viii", "ix"], 1)
}
_BASE = np.uint64(0x9E3779B97F4A7C15)
_INVERSE = np.uint64(pow(int(_BASE), -1, 1 << 64))


def fold(text: str) -> str:
    """Lower case, without accents."""
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", text.replace("™", " ")).casefold()
    return "".join(_LETTERS.get(c, c) for c in letters if unicodedata.category(c) not in ("Mn", "Mc", "Cf"))


def _singular(word: str) -> str:
    if len(word) < 4 or word[-1] != "s" or word.endswith(("ss", "us", "is")):
        return word
    if word.endswith("ies") and len(word) > 4:
        return word[:-3] + "y"
    return word[:-2] if word.endswith(("sses", "xes", "ches", "shes")) else word[:-1]


@functools.lru_cache(maxsize=1 << 17)
def chunk_words(chunk: str) -> tuple[str, ...]:
    """The words of a run of characters that holds no white space."""
    chunk = fold(chunk)
    if not chunk.isalpha():
        chunk = _DOTTED.sub(lambda match: match[0].replace(".", ""), _POSSESSIVE.sub("", chunk))
    return tuple(_NUMERALS.get(word) or _singular(word) for word in _WORD.findall(chunk))


def words(text: str) -> list[str]:
    return list(itertools.chain.from_iterable(map(chunk_words, text.split())))


def word_keys(spellings: Sequence[str]) -> np.ndarray:
    """uint64 keys below 2**32."""
    return np.fromiter(map(zlib.crc32, map(str.encode, spellings)), np.uint64, len(spellings))


def phrase_keys(keys: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """One uint64 for each run `keys[start:end]`, wherever it stands. It differs from the key of a lone word."""
    sums = np.zeros(len(keys) + 1, np.uint64)
    np.cumsum((keys + np.uint64(1)) * np.full(len(keys), _BASE).cumprod(), out=sums[1:])
    shifts = np.full(len(keys) + 1, _INVERSE).cumprod() * _BASE
    return (sums[ends] - sums[starts]) * shifts[starts]


def spans(count: int, longest: int) -> tuple[np.ndarray, np.ndarray]:
    """Starts and ends of every run of up to `longest` among `count` words, ordered by start."""
    starts, extra = np.nonzero(np.arange(count)[:, None] + np.arange(longest) < count)
    return starts, starts + extra + 1


def trigram_keys(texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """The trigrams of texts made of words and single spaces: which text each is from, and its key."""
    points = np.frombuffer("".join(f" {text} \0" for text in texts).encode("utf-32-le"), np.uint32).astype(np.uint64)
    first, middle, last = points[:-2], points[1:-1], points[2:]
    inside = (first != 0) & (middle != 0) & (last != 0) & (middle != ord(" "))
    return np.cumsum(first == 0)[inside], (first << np.uint64(42) | middle << np.uint64(21) | last)[inside]


def initials(name: Sequence[str]) -> str:
    """What an acronym of these words would be; short linking words give no letter."""
    return "".join(word if word.isdigit() else word[0] for word in name if word not in _LINKING)


_LINKING = frozenset("of the and for in on at to de la le du des del di da der und fur et y".split())  # noqa: SIM905
