"""One spelling for the letters that readers take to be the same."""

import unicodedata

import regex

# Marks that are often left out: accents, and the vowel points of Hebrew and Arabic. Those that spell a word stay, such
# as the vowel signs of Indic scripts and Thai, and the two voicing marks of kana.
_OPTIONAL = regex.compile(
    r"[[\p{M}&&[\p{Inherited}\p{Cyrillic}\p{Hebrew}\p{Arabic}\p{Syriac}]]--[\u3099\u309a]]|\p{Cf}|\u0640", regex.V1
)
_FOREIGN_DIGIT = regex.compile(r"[\d--0-9]", regex.V1)
_LETTERS = str.maketrans(  # Letters that Unicode does not decompose.
    dict(zip("øłđðıħŧæœþ", ["o", "l", "d", "d", "i", "h", "t", "ae", "oe", "th"], strict=True))
)


def fold(text: str) -> str:
    """Lower case, without accents, and with the digits of any script as 0 to 9."""
    if text.isascii():
        return text.lower()
    letters = _OPTIONAL.sub("", unicodedata.normalize("NFKD", text.replace("™", " ")).casefold())
    letters = _FOREIGN_DIGIT.sub(lambda digit: str(unicodedata.digit(digit[0], 0)), letters)
    return unicodedata.normalize("NFC", letters.translate(_LETTERS))
