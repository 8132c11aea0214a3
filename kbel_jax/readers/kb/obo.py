"""OBO ontologies. The parser is our own: fastobo rejects published files, and obonet cuts quoted text at " ! "."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from kbel_jax.errors import KbelError
from kbel_jax.readers.kb.base import FileKb, attributes_from
from kbel_jax.readers.sources import Source
from kbel_jax.records import Entity

_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*)"')
_COMMENT = re.compile(r"\s!(?:\s.*|$)")
_MODIFIERS = re.compile(r'\s\{[^{}=]+=(?:[^{}"]|"(?:[^"\\]|\\.)*")*\}$')
_OBSOLETE = re.compile(r"^obsolete[ _:.]+|\s*[(\[]obsolete[)\]]$", re.IGNORECASE)
_ESCAPES = {"n": " ", "t": " ", "W": " "}
_POINTERS = ("is_a", "union_of", "disjoint_from", "equivalent_to", "intersection_of", "relationship")
_ID_TAGS = ("id", "alt_id", "is_obsolete", "replaced_by")


class _Stanza(NamedTuple):
    place: str
    kind: str
    tags: dict[str, list[str]]  # Values as written, with their quotes, modifiers and comments.

    def values(self, tag: str) -> list[str]:
        return [_value(written) for written in self.tags.get(tag, ())]

    @property
    def id(self) -> str:
        if not any(ids := self.values("id")):
            raise KbelError(f'{self.place}: this stanza has no id. Add a line such as "id: GO:0000001".')
        return ids[0]

    @property
    def is_obsolete(self) -> bool:
        return "true" in map(str.lower, self.values("is_obsolete"))


class OboKb(FileKb):
    """The live terms, with the names of their parents and relatives in place of ids.

    The name of an obsolete term is a synonym of its replacement, if it has only one.
    """

    def placed_entities(self) -> Iterator[tuple[str, Entity]]:
        names, former_ids, former_names = self._first_pass()
        for stanza in _stanzas(self.source):
            if stanza.kind == "instance":
                self.skipped["instances"] += 1
            elif stanza.kind == "term" and stanza.is_obsolete:
                self.skipped["obsolete terms"] += 1
            elif stanza.kind == "term":
                inherited = (("synonym", name) for name in former_names.get(stanza.id, ()))
                attributes = attributes_from([*_pairs(stanza, names), *inherited]) or {"id": (stanza.id,)}
                yield stanza.place, Entity(stanza.id, attributes, tuple(former_ids.get(stanza.id, ())))

    def _first_pass(self) -> tuple[dict[str, str], dict[str, list[str]], dict[str, list[str]]]:
        names, successors, live = {}, defaultdict(list), set()
        for stanza in _stanzas(self.source):
            if "name" in stanza.tags:
                names[stanza.id] = _unquoted(stanza.tags["name"][0])
            for alternative in stanza.values("alt_id"):
                successors[alternative].append(stanza.id)
            if stanza.is_obsolete:
                successors[stanza.id] += stanza.values("replaced_by")
            else:
                live.add(stanza.id)
        former_ids, former_names = defaultdict(list), defaultdict(list)
        for retired in sorted(successors.keys() - live):
            chain = [retired]  # A replacement may be obsolete in its turn.
            for link in chain:
                if link in live:
                    former_ids[link].append(retired)
                else:
                    chain += sorted(set(successors.get(link, ())) - set(chain))
            heirs = live.intersection(chain)
            if len(heirs) == 1 and (name := _OBSOLETE.sub("", names.get(retired, ""))):
                former_names[heirs.pop()].append(name)
        return names, former_ids, former_names


def _pairs(stanza: _Stanza, names: dict[str, str]) -> Iterator[tuple[str, str]]:
    for tag in stanza.tags:
        for written in stanza.tags[tag] if tag not in _ID_TAGS else ():
            value = _value(written)
            first, _, rest = value.partition(" ")
            if tag == "property_value" and rest:
                yield names.get(first, first), _value(written.split(maxsplit=1)[-1])
            elif tag == "relationship" and rest:
                yield names.get(first, first), names.get(rest.strip(), rest)
            elif tag == "name":  # A name may open with a quoted word, and is never quoted as a whole.
                yield tag, _unquoted(written)
            elif tag in _POINTERS:
                yield tag, " ".join(names.get(word, word) for word in value.split())
            else:  # OBO 1.0 has `exact_synonym` and the like.
                yield "synonym" if tag.endswith("_synonym") else tag, value


def _value(written: str) -> str:
    quoted = _QUOTED.match(written)
    return _unescaped(quoted[1]) if quoted else _unquoted(written)


def _unquoted(written: str) -> str:
    # A "!" inside quotes, as in a modifier, starts no comment.
    comment = _COMMENT.search(_QUOTED.sub(lambda inner: "_" * len(inner[0]), written))
    return _unescaped(_MODIFIERS.sub("", written[: comment.start() if comment else None].rstrip()))


def _unescaped(text: str) -> str:
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), text)


def _stanzas(source: Source) -> Iterator[_Stanza]:
    stanza = None
    for place, line in source.numbered_lines():
        line = line.strip()
        if opening := re.match(r"\[(\w+)\]", line):
            if stanza:
                yield stanza
            stanza = _Stanza(place, opening[1].lower(), {})
        elif stanza and line and not line.startswith("!"):
            tag, colon, value = line.partition(":")
            if not colon:
                raise KbelError(f'{place}: this line has no colon. Write it as "tag: value", all on one line.')
            stanza.tags.setdefault(tag.strip().lower(), []).append(value.strip())
    if stanza:
        yield stanza
