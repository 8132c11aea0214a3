"""BLINK's mention files: one mention a line, between its left and right context."""

from collections.abc import Iterator
from typing import Any

from kbel_jax.errors import KbelError
from kbel_jax.readers.corpus.base import FileCorpus
from kbel_jax.readers.json_values import json_objects
from kbel_jax.readers.kb import blink, zeshel
from kbel_jax.readers.sources import check_length
from kbel_jax.records import Document, Span

KEYS = ("context_left", "mention", "context_right")


class BlinkCorpus(FileCorpus):
    def records(self) -> Iterator[Document]:
        for place, record in json_objects(self.source, "mention"):
            left, mention, right = (str(record.get(key) or "").strip() for key in KEYS)
            if not mention:
                raise KbelError(f'{place}: "mention" is empty. Give the text of the mention, or remove the line.')
            text = " ".join(part for part in (left, mention, right) if part)
            check_length(len(text), place)
            start = len(left) + bool(left)
            fields = {key: value for key, value in record.items() if key not in (*KEYS, "label")}
            span = Span(start, start + len(mention), self._gold(record), fields)
            yield Document(record.get("query_id"), text, (span,), place=place)

    def _gold(self, record: dict[str, Any]) -> tuple[str, ...] | None:
        """`label_id` is a page id in benchmarks, a KB id in TAC files, and a line number in training files."""
        label = record.get("label_id")
        if label is None and "label_id" in record:
            # The mention has a Wikipedia page whose id BLINK could not find, so it is not NIL.
            self.skipped["labels with no page id, whose mentions are left unlabelled"] += 1
        if label in (None, -1, "-1"):
            return None
        label = str(label)
        if label.startswith("NIL"):
            return ()
        if not label.isdecimal() or "Wikipedia_ID" in record or not {"label", "label_title", "world"} & record.keys():
            return (label,)
        return (zeshel.line_id(record["world"], label) if "world" in record else blink.line_id(label),)
