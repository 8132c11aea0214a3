"""One spelling for the letters that readers take to be the same."""

import unicodedata

import regex

# Marks that are often left out: accents, and the vowel points of Hebrew and Arabic. Those that spell a word stay, such
# as the vowel signs of Indic scripts and Thai, and the two voicing marks of kana.
_OPTIONAL = regex.compile(
    r"[[\p{M}&&[\p{Inherited}\p{Cyrillic}\p{Hebrew}\p{Arabic}\p{Syriac}]]--[\u3099\u309a]]|\p{Cf}|\u0640", regex.V1
)
_UNDECOMPOSED = dict(zip("øłđðıħŧæœþ", ["o", "l", "d", "d", "i", "h", "t", "ae", "oe", "th"], strict=True))


class _Folds(dict[int, str]):
    """A table for `str.translate` that fills as characters come up."""

    def __missing__(self, point: int) -> str:
        letters = _OPTIONAL.sub("", unicodedata.normalize("NFKD", chr(point)).casefold())
        self[point] = "".join(str(unicodedata.decimal(c, _UNDECOMPOSED.get(c, c))) for c in letters)
        return self[point]


_FOLDS = _Folds({ord("™"): " "})


def fold(text: str) -> str:
    """Lower case, without accents, and with the digits of any script as 0 to 9."""
    return text.lower() if text.isascii() else unicodedata.normalize("NFC", text.translate(_FOLDS))
