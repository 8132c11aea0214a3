"""The values in a JSON or JSON Lines source, each with its place."""

import itertools
import json
import re
from collections.abc import Iterator
from typing import Any

import msgspec

from kbel_jax.errors import KbelError
from kbel_jax.readers.sources import Source

LINE_SUFFIXES = (".jsonl", ".ndjson", ".jsonlines")
SUFFIXES = (".json", *LINE_SUFFIXES)
_VALUE_START = re.compile(r"\S")


def looks_like_json(source: Source) -> bool:
    """Prose may open with "[1]" or "{{cite}}", so a bracket alone is not enough."""
    return source.suffix in SUFFIXES or bool(re.match(r"\{(?!\{)|\[\s*(\{|\]\s*$|$)", source.head))


def first_keys(source: Source) -> set[str]:
    """The keys of the first object. They tell the research formats from a user's own."""
    opening = re.match(r"(\[\s*)?(?=\{)", source.head)
    if not opening:
        return set()
    text = source.head
    if "\n" not in text and not opening[1] and not source.is_single_use:  # The line is longer than the head.
        text = "".join(itertools.islice(filter(str.strip, source.lines()), 1)).lstrip()
    try:
        return set(json.JSONDecoder().raw_decode(text, opening.end())[0])
    except (ValueError, RecursionError):
        return set()


def json_values(source: Source, *, numbers_as_typed: bool = False) -> Iterator[tuple[str, Any]]:
    """Streams one value a line, or loads an array or indented JSON whole and yields its items.

    With `numbers_as_typed`, 1.10 and 1E5 arrive as strings.
    """
    parse_float = str if numbers_as_typed else None
    fast = msgspec.json.Decoder(float_hook=parse_float)
    # Python and pandas write NaN for a missing value, which only the slower parser accepts.
    lenient = json.JSONDecoder(
        parse_float=parse_float, parse_constant=lambda word: None if word == "NaN" else word, strict=False
    )
    lines = source.lines()
    first = True
    for number, line in enumerate(lines, 1):
        if line.isspace() or not line:
            continue
        place = f"{source.name}, line {number}"
        try:
            value = fast.decode(line)
        except (ValueError, RecursionError):
            text = line.rstrip()
            if first and (source.suffix == ".json" or text.lstrip().startswith("[") or text.endswith(("{", "["))):
                text = "".join(itertools.chain([line], lines))
            for start, value in _parse_leniently(text, source.name, number, lenient):
                yield from _items(f"{source.name}, line {start}", value, source.name if first else None)
        else:
            if type(value) is dict:
                yield place, value
            else:
                yield from _items(place, value, source.name if first else None)
        first = False


def json_objects(source: Source, *keys: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """The values of a file in which each must be an object with these keys."""
    for place, value in json_values(source):
        missing = [key for key in keys if not isinstance(value, dict) or value.get(key) is None]
        if missing:
            raise KbelError(f'{place}: "{missing[0]}" is missing. Each record here needs {", ".join(keys)}.')
        yield place, value


def check_characters(value: Any, place: str) -> None:
    """Refuses half of a surrogate pair, which JSON can spell but no tokenizer or UTF-8 file can hold."""
    try:
        msgspec.json.encode(value, enc_hook=str)
    except UnicodeEncodeError as error:
        raise KbelError(
            f"{place}: \\u{ord(error.object[error.start]):04x} is a lone surrogate, half of a character that was cut "
            "in two. Remove it, or restore the other half."
        ) from None
    except (RecursionError, TypeError):
        raise KbelError(f"{place}: this is nested too deeply or has keys that are not text. Simplify it.") from None


def _items(place: str, value: Any, array_name: str | None) -> Iterator[tuple[str, Any]]:
    items = [(place, value)]
    if isinstance(value, list) and array_name:
        items = [(f"{array_name}, item {number}", item) for number, item in enumerate(value, 1)]
    for item_place, item in items:
        check_characters(item, item_place)
        yield item_place, item


def _parse_leniently(text: str, name: str, first_line: int, decoder: json.JSONDecoder) -> Iterator[tuple[int, Any]]:
    """Parses values that follow one another, as `jq` prints them, and gives the line on which each starts."""
    line, counted, end = first_line, 0, 0
    while found := _VALUE_START.search(text, end):
        line, counted = line + text.count("\n", counted, found.start()), found.start()
        try:
            value, end = decoder.raw_decode(text, found.start())
        except json.JSONDecodeError as error:
            raise KbelError(
                f"{name}, line {first_line + error.lineno - 1}, column {error.colno}: not valid JSON "
                f"({error.msg.removesuffix(' at').removesuffix(' starting')}). Repair or remove this record."
            ) from None
        except (ValueError, RecursionError):
            raise KbelError(f"{name}, line {line}: a number is too long or the nesting too deep. Remove it.") from None
        yield line, value
