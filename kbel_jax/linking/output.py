"""A linked document as the plain data that is written out."""

from collections.abc import Sequence
from typing import Any

from kbel_jax.records import Document, Link


def linked_document(document: Document, links: Sequence[Link]) -> dict[str, Any]:
    """The input document, with whatever else the user put in it. A mention's label moves to `gold`."""
    mentions = []
    for span, link in zip(document.spans or (), links, strict=True):
        mention = {"start": link.start, "end": link.end, **span.fields}
        if span.gold is not None:
            mention["gold"] = span.gold[0] if len(span.gold) == 1 else list(span.gold) or None
        candidates = [{"id": c.id, "name": c.name, "score": c.score} for c in link.candidates]
        mentions.append(
            mention
            | {"text": link.text, "entity": link.entity, "confidence": link.confidence, "candidates": candidates}
        )
    head = {} if document.id is None else {"id": document.id}
    return {**head, "text": document.text, **document.fields, "mentions": mentions}
