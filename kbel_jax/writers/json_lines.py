"""Linked documents as JSON."""

import json
from collections.abc import Iterable, Iterator
from typing import IO, Any

from kbel_jax.linking.output import Streamed, document_head, linked_mentions


def _bytes(value: Any) -> bytes:
    # A file name that is not UTF-8 holds lone surrogates, whose backslash form is JSON's own.
    return json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace")


def _pieces(linked: Streamed) -> Iterator[bytes]:
    """A mention at a time, because a document's candidates are many times the size of its text."""
    yield _bytes(document_head(linked[0])).removesuffix(b"}") + b', "mentions": ['
    for number, mention in enumerate(linked_mentions(*linked)):
        yield (b", " if number else b"") + _bytes(mention)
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
