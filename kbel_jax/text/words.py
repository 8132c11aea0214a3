"""Text as comparable words, in any script.

    Zürich's U.S. cities, 64GB     zurich us city 64 gb
    0.5 L of C++ and .NET          500 ml of c ++ and . net
    東京大学                        東京 京大 大学

A chunk is what stands between spaces. Its words do not depend on its neighbours, so each distinct one is read once.
"""

import functools
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence

import regex

from kbel_jax.arrays import Ragged, numbered_rows
from kbel_jax.text import numbers
from kbel_jax.text.folding import fold
from kbel_jax.text.plurals import singular

_SCRIPTS = ("Han", "Hiragana", "Katakana", "Hangul", "Thai", "Lao", "Khmer", "Myanmar")
_FIRST_UNSPACED = "\u0e00"  # Where Thai begins.
# The letters of scripts that put no space between words, or none before a particle. Their words are bigrams.
UNSPACED = r"[[\p{L}\p{Nl}]&&[" + "".join(rf"\p{{{script}}}" for script in _SCRIPTS) + "ーｰ]]"
UNSPACED_LETTER = rf"{UNSPACED}[\p{{M}}ﾞﾟ]*"
_UNSPACED_LETTER = regex.compile(UNSPACED_LETTER, regex.V1)
_UNSPACED_RUN = regex.compile(rf"((?:{UNSPACED_LETTER})+)", regex.V1)
_WORD = (
    r"{letter}+|(?<!\d\.)\d+\.\d+(?!\.?\d)|\d+"
    # What is a name's own, as in C++, C#, S4+ and .NET.
    r"|[+#](?:(?<=[^\W_].)|(?<=[^\W_] .))[+#]*+(?! ?[^\W_])|\.(?<![\w.)\]].)(?<!\w .)(?={letter})"
)
_ASCII_WORD, _ANY_WORD = re.compile(_WORD.format(letter="[a-z]")), regex.compile(_WORD.format(letter=r"[\p{L}\p{M}]"))
_POSSESSIVE = re.compile(r"(?<=\w)['’]s\b")
_DOTTED = re.compile(r"\b(?:[^\W\d_]\.)+[^\W\d_]\b")
_MAY_BE_DOTTED = re.compile(r"\.[^\W\d_]\b")
_GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho sigma tau upsilon phi"
_GREEK_NAMES = dict(zip("αβγδεζηθικλμνξοπρστυφχψω", [*_GREEK.split(), "chi", "psi", "omega"], strict=True))
_LONE_GREEK = re.compile(r"(?<![α-ω])[α-ω](?![α-ω])")
_WIDE_PUNCTUATION = re.compile("[。、！？；]")
_RUN = re.compile(rf"[^\W_]+(?:(?:[-/.{numbers.GAP}]|(?<=\d),(?=\d))[^\W_]+)*")
_REMEMBERED_LENGTH = 32
_DIGIT = re.compile(r"\d")
_LINKING = frozenset("of the and for in on at to de la le du des del di da der und fur et y".split())  # noqa: SIM905


def spaced(text: str) -> str:
    """The text at the same offsets, with white space between its chunks and nowhere else."""
    return numbers.with_gaps(text if text.isascii() else _WIDE_PUNCTUATION.sub(" ", text))


def bigrams(run: str) -> Iterator[tuple[int, int]]:
    """Where each word of a run of unspaced letters starts and ends. A lone letter is a word."""
    letters = [letter.span() for letter in _UNSPACED_LETTER.finditer(run)]
    return ((first[0], second[1]) for first, second in zip(letters, letters[1:] or letters, strict=False))


def chunk_words(chunk: str) -> Sequence[str]:
    plain = chunk.rstrip(",.;:)").lstrip("(")
    if plain.isascii() and plain.isalpha():  # Most chunks are, and need no pattern.
        return (singular(plain.lower()),)
    return _remembered_words(chunk) if len(chunk) <= _REMEMBERED_LENGTH else _patterned_words(chunk)


def _patterned_words(chunk: str) -> Sequence[str]:
    folded = fold(chunk if chunk.isascii() else numbers.apart_from_fractions(chunk))
    if not folded.isalpha():
        folded = numbers.canonical(folded)
        if "'" in folded or "’" in folded:
            folded = _POSSESSIVE.sub("", folded)
        if _MAY_BE_DOTTED.search(folded):
            folded = _DOTTED.sub(lambda match: match[0].replace(".", ""), folded)
    if folded.isascii():
        return _stems(_ASCII_WORD.findall(folded))
    folded = _LONE_GREEK.sub(lambda match: f" {_GREEK_NAMES[match[0]]} ", folded)
    first, *rest = _UNSPACED_RUN.split(folded) if max(folded) >= _FIRST_UNSPACED else [folded]
    found = _stems(_ANY_WORD.findall(first))
    for run, between in itertools.batched(rest, 2):
        found += [run[start:end] for start, end in bigrams(run)] + _stems(_ANY_WORD.findall(between))
    return found


def _stems(found: list[str]) -> list[str]:
    return [singular(word) if word[-1] == "s" else word.removesuffix(".0") for word in found]


_remembered_words = functools.lru_cache(1 << 15)(_patterned_words)


def words(text: str) -> list[str]:
    return list(itertools.chain.from_iterable(map(chunk_words, spaced(text).split())))


def words_of_each(texts: Iterable[str]) -> tuple[list[str], Ragged]:
    """The distinct words of many texts, and each text's words as numbers into them."""
    chunks, of_text = numbered_rows(spaced(text).split() for text in texts)
    vocabulary, of_chunk = numbered_rows(map(chunk_words, chunks))
    return vocabulary, of_chunk.joined(of_text)


def codes(text: str) -> list[str]:
    """Model numbers and the like, without their punctuation: "STR-DG820" gives "strdg820"."""
    if not _DIGIT.search(text):
        return []
    found = ("".join(chunk_words(run)) for run in _RUN.findall(spaced(text)) if _DIGIT.search(run))
    return [code for code in found if len(code) > 2]


def acronyms(text: str) -> list[str]:
    """The words in capitals, folded and without punctuation: "U.N." and "NGOs" give "un" and "ngo"."""
    capitals = (run for run in _RUN.findall(text) if sum(map(str.isupper, run)) > max(1, len(run) / 2))
    return [fold("".join(filter(str.isalnum, run.removesuffix("s")))) for run in capitals]


def initial(word: str) -> str:
    """What a word adds to an acronym. A short linking word adds nothing."""
    return "" if word in _LINKING else word if word.isdigit() else word[0]


def initials(name: Iterable[str]) -> str:
    return "".join(map(initial, name))


def is_in_capitals(text: str) -> bool:
    """Whether a whole name or mention looks like an acronym."""
    return len(text) < 9 and text.isupper()
