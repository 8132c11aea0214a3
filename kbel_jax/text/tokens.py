"""Where a mention can start and end: never inside "64GB" or "0.5 L", or between a letter and its combining mark."""

import re

import regex

from kbel_jax.text.numbers import GAP, QUANTITY
from kbel_jax.text.words import UNSPACED, UNSPACED_LETTER, bigrams, spaced

Bounds = tuple[int, int]

_LETTER_OR_DIGIT = rf"[[\p{{L}}\p{{N}}]--{UNSPACED}]"
_REST = (
    rf"(?:\p{{Cf}}{{0,4}}[{_LETTER_OR_DIGIT}\p{{M}}]|{GAP}.|(?<=\d)[.×](?=[\d{GAP}])|(?<=\p{{N}})[\"”″])*"
    r"(?:[+#]{1,2}(?![\p{L}\p{N}]))?"
)
_TOKEN = regex.compile(
    r"\x1b\[[\d;]{0,20}m(*SKIP)(*FAIL)"  # A log's colour codes touch the words that they colour.
    rf"|(?P<unspaced>(?:{UNSPACED_LETTER})+)"
    r"|(?:\p{L}\.){1,8}\p{L}(?![\p{L}\p{N}])\.?"
    rf"|(?:(?i:(?=[\d.]|\w{{3,5}}ty\W)(?:{QUANTITY}))|(?<![\p{{L}}\d.)\]])\.(?=\p{{L}})|{_LETTER_OR_DIGIT}){_REST}|&",
    regex.V1,
)
_POSSESSIVE = re.compile(r"['’][sS]")


def token_bounds(text: str) -> list[Bounds]:
    """In order. The tokens' words, one after another, are the text's words. An "&" is a token that has none."""
    bounds: list[Bounds] = []
    for token in _TOKEN.finditer(spaced(text)):
        start, end = token.span()
        if token["unspaced"]:
            bounds += ((start + first, start + last) for first, last in bigrams(token[0]))
        elif not (bounds and bounds[-1][1] == start - 1 and _POSSESSIVE.fullmatch(text, start - 1, end)):
            bounds.append((start, end))
    return bounds
