"""Codes, and web and email addresses, in the forms by which two of them are the same."""

import re

from kbel_jax.text.folding import fold

LONGEST_CODE, _LONGEST_ADDRESS = 40, 300  # Characters.
_MOST_CHUNKS = 8  # An account number may be written in fours.
_ADDRESS = re.compile(
    r"(?:[a-z]+://|mailto:)?(?P<user>[^\s@/]+@)?(?:www\d?\.)?(?P<host>(?:[\w-]+\.)+[^\W\d_]{2,})\.?(?::\d+)?"
    r"(?P<path>[/?#]\S*)?",
    re.IGNORECASE,
)
_DIGIT, _WORD = re.compile(r"\d"), re.compile(r"[a-z]{4}")
_PUNCTUATION = re.compile(r"[^\w+]|_|^\+")
_AS_FLOAT = re.compile(r"\d+\.0+")


def address(text: str) -> tuple[str, str] | None:
    """The whole of a web or email address without what does not matter, and its host."""
    if "." not in text or len(text) > _LONGEST_ADDRESS or not (match := _ADDRESS.fullmatch(text)):
        return None
    host = match["host"].lower()
    return f"{match['user'] or ''}{host}{(match['path'] or '').rstrip('/')}".lower(), host


def domains(host: str) -> list[str]:
    """The host and all that it lies under: "shop.acme.example" and "acme.example"."""
    labels = host.split(".")
    return [".".join(labels[start:]) for start in range(len(labels) - 1)]


def is_code(text: str) -> bool:
    """Such as "SW1A 1AA", "a3f9c2" and "NaCl", but not "Apollo 11" or "Salt"."""
    if len(text) > LONGEST_CODE:
        return False
    if " " in text:
        return text.count(" ") < _MOST_CHUNKS and bool(_DIGIT.search(text)) and not _WORD.search(text)
    return bool(_DIGIT.search(text)) or (sum(map(str.isupper, text)) > 1 and not _WORD.search(text))


def plain_code(text: str) -> str:
    """Without case and punctuation, nor what a spreadsheet changes in a number: leading zeros, and a ".0"."""
    text = fold(text)
    if not text.isalnum():
        text = _PUNCTUATION.sub("", text.partition(".")[0] if _AS_FLOAT.fullmatch(text) else text)
    return text.lstrip("0") if text.isdigit() else text
