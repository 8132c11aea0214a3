"""Roughly how a word sounds, in whatever script it is written.

                 Кузнецов    Kuznetsoff   ロンドン   London
    romanised    Kuznetsov   Kuznetsoff   rondon    London
    sound        kuznecov    kuznecof     rondon    london
    skeleton     ksnsp       ksnsp        lntn      lntn

Many words are rewritten at once, as the lines of one text.
"""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
import regex
from anyascii import anyascii
from rapidfuzz import process
from rapidfuzz.distance import Indel

from kbel_jax.arrays import Groups, objects, runs

# Where names are seldom romanised as `anyascii` does it, letter by letter.
_USUAL = {
    **dict.fromkeys("चচચਚଚచಚചச", "ch"),
    **dict.fromkeys("छছછਛଛఛಛഛ", "chh"),
    **dict.fromkeys("शষশषશષଶଷశషಶಷശഷ", "sh"),
    **dict.fromkeys("ंँંਂੰଂంಂ", "n"),
    **dict.fromkeys("اآأىةאע", "a"),
    **dict.fromkeys(["ড়", "ঢ়", "ड़", "ढ़"], "r"),
    **{"ং": "ng", "ঁ": "n", "য়": "y", "্য": "y", "য": "j", "ভ": "bh", "ृ": "ri", "ৃ": "ri"},
    **{"ου": "ou", "ού": "ou", "μπ": "b", "Μπ": "B", "Ντ": "D", "Γκ": "G", "χ": "kh", "Χ": "Kh"},
    **{f"{vowel}{glide}": f"{latin}v" for vowel, latin in zip("αεΑΕ", "aeAE", strict=True) for glide in "υύ"},
    **{"إ": "i", "ו": "w", "ー": ""},
}
_UNUSUAL = re.compile("|".join(sorted(_USUAL, key=len, reverse=True)))
# In the scripts of India, a consonant with no sign after it has a vowel, which is silent at the end of a word.
_INHERENT_VOWEL = regex.compile(
    r"(?<=[[\u0900-\u0dff]&&\p{InSC=Consonant}]\p{InSC=Nukta}?)(?=[\p{L}\p{InSC=Bindu}])", regex.V1
)
_SMALL_KANA = re.compile("[ャュョゃゅょァィゥェォ]")  # Each replaces the vowel before it.
_REPLACED_VOWEL = re.compile(r"(?<=[sc]h)i\0y|(?<=j)i\0y|[aeiou]?\0")

# In order. "c" is left for the sounds of "ch" and "ts".
_SPELLINGS = [
    (re.compile(pattern), sound)
    for pattern, sound in [
        (r"[^a-z\n]", ""),
        (r"s(?:hch|c?h)", "s"),
        (r"c(?=[eiy])", "s"),
        (r"c(?!h)|ch(?=[lr])|q", "k"),
        (r"t(?:ch|s|z)", "c"),
        (r"d?zh|dj", "j"),
        (r"x", "ks"),
        (r"ph", "f"),
        (r"h(?<=[bcdgjkrt]h)h?|h\b", ""),
        (r"ee|y", "i"),
        (r"o[ou]", "u"),
        (r"(.)\1+", r"\1"),
    ]
]
_KINDS = ("pbfv", "td", "kg", "szcj", "lr", "nm")  # Of consonants, which scripts and their readers mix up.
_VOWELS = "aeiouw"
_COARSE = str.maketrans({letter: kind[0] for kind in (*_KINDS, "aouw", "ie") for letter in kind})
_CONSONANTS = str.maketrans("", "", _VOWELS + "h")
_DIGITS = np.zeros(128, np.int64)
for _digit, _kind in enumerate(_KINDS, 1):
    _DIGITS[list(_kind.encode())] = _digit
_BITS, _LONGEST = 3, 19  # Of each consonant in a skeleton, and its consonants.
_SHORTEST_EDITED = 2


def _lines(words: Sequence[str]) -> str:
    return "\n".join([*words, ""])


def romanised(words: Sequence[str]) -> list[str]:
    text = _lines(other := [word for word in words if not word.isascii()])
    text = _INHERENT_VOWEL.sub("a", unicodedata.normalize("NFKC", text))
    text = _SMALL_KANA.sub(lambda match: "\0" + match[0], _UNUSUAL.sub(lambda match: _USUAL[match[0]], text))
    text = re.sub(r"[^A-Za-z \n]", "", _REPLACED_VOWEL.sub("", anyascii(text)))
    latin = dict(zip(other, text.split("\n"), strict=False))
    return list(map(latin.get, words, words))


def sounds_of(words: Sequence[str]) -> list[str]:
    text = _lines(romanised(words)).lower()
    for pattern, sound in _SPELLINGS:
        text = pattern.sub(sound, text)
    return text.split("\n")[:-1]


def skeletons(sounds: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """The kinds of each sound's consonants as the digits of one number, the first lowest; and how many they are."""
    letters = np.frombuffer(_lines(sounds).encode(), np.uint8)
    (kept,) = _DIGITS[letters].nonzero()
    words = Groups((letters == ord("\n")).cumsum()[kept], len(sounds))
    lengths = words.counts()
    places = np.arange(len(kept)) - (lengths.cumsum() - lengths)[words.owners]
    keys, fits = np.zeros(len(sounds), np.int64), places < _LONGEST
    np.add.at(keys, words.owners[fits], _DIGITS[letters[kept[fits]]] << _BITS * places[fits])
    return keys, np.minimum(lengths, _LONGEST)


def near_skeletons(keys: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Those with one consonant more, less or other: whose each is, and its key. Some come twice."""
    owners, places = runs(np.zeros_like(lengths), (lengths + 1) * (lengths >= _SHORTEST_EDITED))
    shifts, digits = (_BITS * places)[:, None], np.arange(1, len(_KINDS) + 1)
    head, tail = keys[owners, None] & (1 << shifts) - 1, keys[owners, None] >> shifts
    edited = np.hstack([tail >> _BITS, tail << _BITS | digits, tail >> _BITS << _BITS | digits])
    return owners.repeat(edited.shape[1]), (edited << shifts | head).ravel()


def _views(sounds: Sequence[str]) -> list[np.ndarray]:
    text = _lines(sounds)
    return [objects(view.split("\n")) for view in (text, text.translate(_COARSE), text.translate(_CONSONANTS))]


def likeness(ours: Sequence[str], theirs: Sequence[str], first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """From 0 to 1, of the sounds `ours[first]` and `theirs[second]`. Vowels and voicing count for less."""
    pairs = zip(_views(ours), _views(theirs), strict=True)
    return np.mean([process.cpdist(a[first], b[second], scorer=Indel.normalized_similarity) for a, b in pairs], 0)
