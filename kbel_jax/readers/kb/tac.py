"""The TAC-KBP reference KB (LDC2014T16): Wikipedia infoboxes in XML parts."""

import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from kbel_jax.errors import KbelError
from kbel_jax.readers.kb.base import FileKb, attributes_from
from kbel_jax.readers.markup import broken_xml, unescape
from kbel_jax.readers.sources import Source, files_under, suffix_of
from kbel_jax.records import Entity


def parts_in(folder: Path) -> list[Path]:
    return [path for path in files_under(folder) if path.name.startswith("kb_part") and suffix_of(path) == ".xml"]


class TacKb(FileKb):
    def placed_entities(self) -> Iterator[tuple[str, Entity]]:
        parts = map(Source, parts_in(self.source.path)) if self.source.is_folder else [self.source]
        for part in parts:
            for number, element in enumerate(_entity_elements(part), 1):
                place = f"{part.name}, entity {number}"
                if not (entity_id := element.get("id", "").strip()):
                    raise KbelError(f'{place}: the "id" attribute is missing. Give the entity one.')
                yield place, Entity(entity_id, attributes_from(self._pairs(element)))

    def _pairs(self, element: ElementTree.Element) -> Iterator[tuple[str, str]]:
        name = unescape(element.get("name") or element.get("wiki_title", "").replace("_", " "))
        yield "name", name
        # "type" and "class" are common infobox keys, so these two get names that no fact has.
        if element.get("type") != "UKN":
            yield "entity type", element.get("type", "")
        for facts in element.iter("facts"):
            yield "infobox class", facts.get("class", "").replace("_", " ")
            for fact in facts.iter("fact"):
                attribute, value = " ".join(fact.get("name", "").split()), "".join(fact.itertext())
                if not (attribute and value.strip()):
                    self.skipped["facts with no name or no value"] += 1
                    continue
                for item in unescape(value).split("\n"):
                    yield attribute, item
        text = element.findtext("wiki_text", "").strip()
        heading, _, body = text.partition("\n")
        yield "wiki text", body if unescape(heading.strip()) == name else text


def _entity_elements(part: Source) -> Iterator[ElementTree.Element]:
    # The parser is fed text, not bytes, because expat mishandles the declaration `encoding='utf8'`.
    parser: Any = ElementTree.XMLPullParser(["end"])
    try:
        for lines in itertools.batched(part.lines(), 1000):
            parser.feed("".join(lines))
            yield from _finished(parser)
        parser.close()
        yield from _finished(parser)
    except ElementTree.ParseError as error:
        raise broken_xml(part.name, error) from None


def _finished(parser: Any) -> Iterator[ElementTree.Element]:
    for _, element in parser.read_events():
        if element.tag == "entity":
            yield element
            element.clear()
