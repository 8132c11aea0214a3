"""BLINK's entity files."""

import re
from collections.abc import Iterator
from typing import Any

from kbel_jax.readers.json_values import json_objects
from kbel_jax.readers.kb.base import FileKb, attributes_from
from kbel_jax.readers.markup import unescape
from kbel_jax.records import Entity


def line_id(line: Any) -> str:
    """Training files label a mention with its entity's line, from 0. The prefix keeps it apart from page ids."""
    return f"line:{line}"


class BlinkKb(FileKb):
    def placed_entities(self) -> Iterator[tuple[str, Entity]]:
        for line, (place, record) in enumerate(json_objects(self.source, "title")):
            own_id = str(record.get("entity_id") or record.get("kb_idx") or record.get("idx") or "")
            own_id = re.sub(r"^https?://\S+[?&]curid=(?=\d+$)", "", own_id)
            pairs = [("title", unescape(str(record["title"]))), ("text", str(record.get("text") or ""))]
            if not own_id:
                self.adjusted["entities with no id but their line"] += 1
            yield place, Entity(own_id or line_id(line), attributes_from(pairs), (line_id(line),) if own_id else ())
