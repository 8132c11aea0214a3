"""Linked documents as JSON."""

import json
from collections.abc import Iterable, Iterator
from typing import IO, Any

import msgspec

from kbel_jax.linking.output import Streamed, document_head, mention_head

_encode = json.JSONEncoder(ensure_ascii=False).encode


def _bytes(value: Any) -> bytes:
    # A file name that is not UTF-8 holds lone surrogates, whose backslash form is JSON's own.
    return _encode(value).encode(errors="backslashreplace")


def _pieces(linked: Streamed) -> Iterator[bytes]:
    """A mention at a time, because a document's candidates are many times the size of its text."""
    document, links = linked
    yield _bytes(document_head(document)).removesuffix(b"}") + b', "mentions": ['
    for number, (span, link) in enumerate(zip(document.spans or (), links, strict=True)):
        # Candidates are most of the output, and hold nothing that msgspec refuses. It is ten times as fast.
        candidates = msgspec.json.format(msgspec.json.encode(link.candidates), indent=0)
        head = _bytes(mention_head(span, link)).removesuffix(b"}")
        yield b'%b%b, "candidates": %b}' % (b", " if number else b"", head, candidates)
    yield b"]}"


def encoded(linked: Streamed) -> bytes:
    return b"".join(_pieces(linked))


def write_json_lines(linked: Iterable[Streamed], out: IO[bytes]) -> None:
    for pair in linked:
        out.writelines(_pieces(pair))
        out.write(b"\n")


def write_json_array(linked: Iterable[Streamed], out: IO[bytes]) -> None:
    out.write(b"[")
    for number, pair in enumerate(linked):
        out.write(b",\n" if number else b"\n")
        out.writelines(_pieces(pair))
    out.write(b"\n]\n")
