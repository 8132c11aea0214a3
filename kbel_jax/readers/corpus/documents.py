"""kbel's own input: JSON documents, with or without mentions and labels."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from kbel_jax.errors import KbelError
from kbel_jax.readers.corpus.base import FileCorpus
from kbel_jax.readers.json_values import check_characters, json_values
from kbel_jax.readers.sources import check_length
from kbel_jax.records import Document, Span

MAX_MENTIONS = 1_000_000  # In one document.
_EXAMPLE = '{"text": "See Acme.", "mentions": [{"start": 4, "end": 8}]}'


class JsonCorpus(FileCorpus):
    def records(self) -> Iterator[Document]:
        return (parse_document(value, place) for place, value in json_values(self.source))


def parse_document(obj: Any, place: str) -> Document:
    """Checks one input document. `place` opens any message: "docs.jsonl, line 3"."""
    if not isinstance(obj, Mapping):
        raise KbelError(f"{place}: {_shown(obj)} is not a document. Write an object such as {_EXAMPLE}.")
    text = obj.get("text")
    if not isinstance(text, str):
        cause = f"is {_shown(text)}, not a string" if "text" in obj else f"is missing from the keys {_shown([*obj])}"
        raise KbelError(f'{place}: "text" {cause}. Write a document as {_EXAMPLE}.')
    check_length(len(text), place)
    check_characters(obj, place)
    _refuse_misspelling(obj, "mentions", place)
    mentions, spans = obj.get("mentions"), None
    if mentions is not None:
        if not isinstance(mentions, list | tuple):
            raise KbelError(f'{place}: "mentions" is {_shown(mentions)}, not a list. Write a document as {_EXAMPLE}.')
        if len(mentions) > MAX_MENTIONS:
            raise KbelError(f"{place}: there are more than {MAX_MENTIONS:,} mentions. Split the document.")
        spans = tuple(_span(item, text, f"{place}, mention {number}") for number, item in enumerate(mentions, 1))
    return Document(obj.get("id"), text, spans, _other_keys(obj, "id", "text", "mentions"), place)


def check_offsets(start: int, end: int, text: str, place: str) -> None:
    if not 0 <= start < end <= len(text):
        cause = "are empty or reversed" if start >= end else f"lie outside the text of {len(text)} characters"
        raise KbelError(
            f"{place}: the offsets {start} to {end} {cause}. Count code points (not bytes or UTF-16 units) from 0, "
            "with the end exclusive."
        )


def _span(mention: Any, text: str, place: str) -> Span:
    if not isinstance(mention, Mapping):
        raise KbelError(f'{place}: {_shown(mention)} is not a mention. Write it as {{"start": 4, "end": 8}}.')
    for key in ("start", "end"):
        if type(mention.get(key)) is not int:
            cause = f"is {_shown(mention[key])}" if key in mention else "is missing"
            raise KbelError(f'{place}: "{key}" {cause}. Give an offset as an integer, without quotes or decimals.')
    start, end = mention["start"], mention["end"]
    check_offsets(start, end, text, place)
    _refuse_misspelling(mention, "entity", place)
    gold = _gold(mention["entity"], place) if "entity" in mention else None
    return Span(start, end, gold, _other_keys(mention, "start", "end", "entity"))


def _gold(entity: Any, place: str) -> tuple[str, ...]:
    ids = [] if entity is None else entity if isinstance(entity, list | tuple) else [entity]
    if not all(type(one) is int or (isinstance(one, str) and one.strip()) for one in ids):
        raise KbelError(f'{place}: "entity" is {_shown(entity)}. Give an id, a list of ids, or null for NIL.')
    return tuple(str(one).strip() for one in ids)


def _refuse_misspelling(obj: Mapping[str, Any], key: str, place: str) -> None:
    """An optional key in another case would pass through as the user's own, and its content would be ignored."""
    if key not in obj:
        for other in obj:
            if str(other).strip().lower() == key:
                raise KbelError(f'{place}: the key "{other}" is not spelled as expected. Rename it to "{key}".')


def _other_keys(obj: Mapping[str, Any], *known: str) -> dict[str, Any]:
    return {key: value for key, value in obj.items() if key not in known}


def _shown(value: Any) -> str:
    try:
        text = json.dumps(value, default=str, skipkeys=True)
    except (RecursionError, ValueError):
        return f"a {type(value).__name__}"
    return text if len(text) <= 80 else f"{text[:77]}..."
