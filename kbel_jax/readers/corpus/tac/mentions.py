"""A source document as plain text, and the place of a query's name in it.

The documents are often not well-formed, so a scanner strips the tags. Before 2012 there are no offsets, and no
official rule for choosing among the occurrences of a name.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from kbel_jax.readers.markup import ESCAPE, unescape

_TOKEN = re.compile(
    r"(?P<metadata><(?P<element>DOCID|DOCNO|DOCTYPE|DATETIME|POSTDATE)\b[^<>]*>[^<]*</(?P=element)>)"
    # A Usenet quote is an attribute that spans lines, and may hold brackets and quotes of its own.
    r'|(?P<tag><QUOTE\s+PREVIOUSPOST="(?:(?!</POST>).)*?"\s*/?>|<[/?!]?[A-Za-z][\w:-]*(?:\s[^<>]*)?/?>)'
    rf"|(?P<escape>{ESCAPE})|(?P<space>\s+)|[^\s<&]+|.",
    re.DOTALL | re.IGNORECASE,
)
_HIDDEN_TEXT = re.compile(r'(?<=PREVIOUSPOST=").*(?="\s*/?>)|(?<==")[^"]*|(?<=>)[^<]+', re.DOTALL)
_DECLARATION = re.compile(r"<\?xml[^>]*>\s?")
_USUAL_DECLARATION_LENGTH = 39


class Located(NamedTuple):
    text: str
    start: int
    end: int
    rule: str


class _View(NamedTuple):
    text: str
    raw_offsets: list[int]  # For each character of the text.


def _pieces(raw: str, start: int, end: int, with_markup: bool) -> Iterator[tuple[str, int]]:
    for token in _TOKEN.finditer(raw, start, end):
        if token["metadata"] or token["tag"] or token["space"]:
            yield " ", token.start()
            for hidden in _HIDDEN_TEXT.finditer(raw, *token.span()) if with_markup and not token["space"] else ():
                yield from _pieces(raw, *hidden.span(), with_markup=False)
                yield " ", hidden.end()
        else:
            piece = unescape(token[0]) if token["escape"] else token[0]
            yield " " if piece.isspace() else piece, token.start()


def _view(raw: str, *, with_markup: bool) -> _View:
    """The text on one line. `with_markup` adds what stands in attributes and metadata, such as authors and quotes."""
    pieces: list[str] = []
    offsets: list[int] = []
    for piece, offset in _pieces(raw, 0, len(raw), with_markup):
        if piece != " " or (pieces and pieces[-1] != " "):
            pieces.append(piece)
            offsets += range(offset, offset + len(piece))
    return _View("".join(pieces).rstrip(), offsets)


def locate(raw: str, name: str, offsets: tuple[int, int] | None) -> Located:
    pattern = re.escape(name).replace(r"\&", "&(?:amp;)?")  # A document may be escaped twice too.
    plain = _view(raw, with_markup=False)
    if offsets and (located := _at_offsets(raw, plain, pattern, offsets)):
        return located
    whole_word = rf"(?<!\w){pattern}(?!\w)"
    for rule, regex in (
        ("as a whole word", whole_word),
        ("as part of a word", pattern),
        ("in another case", f"(?i){whole_word}"),
        ("in another case", f"(?i){pattern}"),
    ):
        if found := list(re.finditer(regex, plain.text)):
            if not offsets:
                return Located(plain.text, *found[0].span(), f"mentions found {rule}")
            nearest = min(found, key=lambda match: abs(plain.raw_offsets[match.start()] - offsets[0]))
            return Located(plain.text, *nearest.span(), "mentions moved to the nearest occurrence")
    marked = _view(raw, with_markup=True).text
    if hidden := re.search(whole_word, marked) or re.search(f"(?i){pattern}", marked):
        return Located(marked, *hidden.span(), "mentions found inside markup")
    return Located(f"{name} {plain.text}".rstrip(), 0, len(name), "mentions not found, and put before the document")


def _at_offsets(raw: str, plain: _View, pattern: str, offsets: tuple[int, int]) -> Located | None:
    begin, last = offsets
    declaration = _DECLARATION.match(raw)
    # The offsets may leave out a declaration that the file has, or count one that it lacks.
    shift = declaration.end() if declaration else -_USUAL_DECLARATION_LENGTH
    for wanted in (begin, begin + shift):
        for with_markup in (False, True):
            view = _view(raw, with_markup=True) if with_markup else plain
            for found in re.finditer(f"(?=({pattern}))", view.text):
                if view.raw_offsets[found.start()] != wanted:
                    continue
                if wanted != begin:
                    rule = "mentions at offsets shifted by an XML declaration"
                elif view.raw_offsets[found.end(1) - 1] == last:
                    rule = "mentions at their offsets"
                else:
                    rule = "mentions at their first offset, with another end"
                return Located(view.text, *found.span(1), rule)
    return None
