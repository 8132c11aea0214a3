"""The entities of a dump, with only the parts that are needed parsed."""

import itertools
import re
from collections.abc import Iterator
from typing import Any

import msgspec

from kbel_jax.errors import KbelError
from kbel_jax.readers.sources import Source

_SIGNATURE = re.compile(r'"(mainsnak|sitelinks)"\s*:\s*[{\[]|"labels"\s*:\s*\{\s*"[\w-]+"\s*:\s*\{\s*"language"')


class _Term(msgspec.Struct):
    value: str = ""


class _Terms(msgspec.Struct):
    en: _Term | None = None
    mul: _Term | None = None  # The default for all languages, which now often stands in for "en".


class _Aliases(msgspec.Struct):
    en: list[_Term] = []
    mul: list[_Term] = []


class _Sitelink(msgspec.Struct):
    title: str = ""


class _Sitelinks(msgspec.Struct):
    enwiki: _Sitelink | None = None


class Item(msgspec.Struct):
    """An item or a property. Older dumps write an empty map as `[]`."""

    id: str
    labels: _Terms | list[Any] | None = None
    descriptions: _Terms | list[Any] | None = None
    aliases: _Aliases | list[Any] | None = None
    sitelinks: _Sitelinks | list[Any] | None = None
    claims: msgspec.Raw = msgspec.Raw(b"{}")  # Most of the bytes, and needed for one item in ten.

    @property
    def title(self) -> str:
        link = getattr(self.sitelinks, "enwiki", None)
        return link.title if link else ""

    @property
    def label(self) -> str:
        return _english(self.labels) or self.title

    def terms(self) -> list[tuple[str, str]]:
        aliases = self.aliases.en + self.aliases.mul if isinstance(self.aliases, _Aliases) else []
        described = [("label", self.label), ("description", _english(self.descriptions))]
        return described + [("alias", alias.value) for alias in aliases]


class _Download(msgspec.Struct):
    entities: dict[str, Item]


def _english(terms: _Terms | list[Any] | None) -> str:
    term = (terms.en or terms.mul) if isinstance(terms, _Terms) else None
    return term.value if term else ""


def looks_like_wikidata(source: Source) -> bool:
    return source.head.startswith(("[", "{")) and bool(_SIGNATURE.search(source.head))


def items(source: Source) -> Iterator[tuple[int, Item]]:
    """(line, item) pairs from a dump, an excerpt of one, JSON Lines, or an entity as the web site serves it."""
    decoder = msgspec.json.Decoder(Item)
    lines = source.lines()
    first = True
    for number, line in enumerate(lines, 1):
        if (record := line.strip().removesuffix(",")) in ("[", "]", ""):
            continue
        try:
            found = [decoder.decode(record)]
        except (ValueError, RecursionError) as error:
            # Only a small file is indented or wrapped. A real dump must not be loaded because of a broken line.
            found = (
                _parse_whole("".join([line, *itertools.islice(lines, 1_000_000)]))
                if first and _is_whole(record)
                else []
            )
            if not found:
                raise KbelError(
                    f"{source.name}, line {number}: this is not a whole Wikidata entity ({error}). Repair or remove "
                    "the line, or download the dump again."
                ) from None
        yield from ((number, item) for item in found)
        first = False


def _is_whole(record: str) -> bool:
    return record == "{" or record.startswith(("[{", '{"entities"'))


def _parse_whole(text: str) -> list[Item]:
    if text.lstrip().startswith("{") and text.rstrip().endswith("]"):
        text = f"[{text}"  # The array opened on an earlier line.
    for shape in (_Download, list[Item] | Item):
        try:
            value: Any = msgspec.json.decode(text, type=shape)
        except (ValueError, RecursionError):
            continue
        return [*value.entities.values()] if shape is _Download else value if isinstance(value, list) else [value]
    return []
