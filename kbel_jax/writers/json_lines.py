"""Linked documents as JSON."""

import json
from collections.abc import Iterable
from typing import IO

from kbel_jax.linking.output import Linked, linked_document


def encoded(linked: Linked) -> bytes:
    # A file name that is not UTF-8 holds lone surrogates, whose backslash form is JSON's own.
    return json.dumps(linked_document(*linked), ensure_ascii=False).encode(errors="backslashreplace")


def write_json_lines(linked: Iterable[Linked], out: IO[bytes]) -> None:
    for pair in linked:
        out.write(encoded(pair) + b"\n")


def write_json_array(linked: Iterable[Linked], out: IO[bytes]) -> None:
    out.write(b"[")
    for number, pair in enumerate(linked):
        out.write((b",\n" if number else b"\n") + encoded(pair))
    out.write(b"\n]\n")
