"""A linked document as the plain data that is written out."""

from collections.abc import Iterable
from typing import Any

import msgspec

from kbel_jax.errors import KbelError
from kbel_jax.records import Document, Link, Span

TOP_K, MOST_CANDIDATES = 32, 1000
SURE = 0.9  # From this confidence up, reports and OpenRefine take an answer as needing no review.

Linked = tuple[Document, list[Link]]
Streamed = tuple[Document, Iterable[Link]]  # The links can be read once, and only before the next document.


def check_top_k(top_k: int) -> None:
    if not 1 <= top_k <= MOST_CANDIDATES:
        raise KbelError(f"--top-k is {top_k}. Choose from 1 to {MOST_CANDIDATES}.")


def linked_name(link: Link) -> str:
    """The name of the answer, which is empty for NIL."""
    return "" if link.entity is None else link.candidates[0].name


def document_head(document: Document) -> dict[str, Any]:
    """The input document without its mentions, and with whatever else the user put in it."""
    head = {} if document.id is None else {"id": document.id}
    return {**head, "text": document.text, **document.fields}


def mention_head(span: Span, link: Link) -> dict[str, Any]:
    """A linked mention without its candidates. Its label moves to `gold`."""
    mention = {"start": link.start, "end": link.end, **span.fields}
    mention.pop("candidates", None)
    if span.gold is not None:
        mention["gold"] = span.gold[0] if len(span.gold) == 1 else list(span.gold) or None
    return mention | {"text": link.text, "entity": link.entity, "confidence": link.confidence}


def linked_document(document: Document, links: Iterable[Link]) -> dict[str, Any]:
    mentions = [
        mention_head(span, link) | {"candidates": msgspec.to_builtins(list(link.candidates))}
        for span, link in zip(document.spans or (), links, strict=True)
    ]
    return document_head(document) | {"mentions": mentions}
