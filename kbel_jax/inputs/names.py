"""Which attributes hold an entity's names. The values decide; a header only tips the balance."""

import dataclasses
import re
import statistics
from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Sequence

from rapidfuzz import fuzz
from rapidfuzz.distance import LCSseq

from kbel_jax.errors import KbelError
from kbel_jax.records import Entity
from kbel_jax.text.words import words

LONGEST_NAME = 300  # Characters. The rest of a longer one is searched only as part of the record.

_NAME_HINT = re.compile(r"name|title|label|\bterm\b|\bnom\b|nombre")
_PLAIN_NAME_HINT = re.compile(r"(full|display|preferred|pref|canonical|official)? ?(name|label)")
_SYNONYM_HINT = re.compile(
    r"alias|synonym|\ba ?k ?a\b|known as|acronym|abbrev|nickname|variant"
    r"|(alt\w*|other|former|previous|short|common|trade|brand|native|local|scientific) ?(name|label|title|spelling)"
)
_SYMBOL_HINT = re.compile(r"symbol|ticker")
_GIVEN_HINT, _FAMILY_HINT = re.compile(r"(first|given|fore) ?name"), re.compile(r"(last|family|sur) ?name")
_ADDRESS = re.compile(r"://|^www\.|\S@\S+\.\w|\.(jpe?g|png|svg|gif|pdf)$", re.IGNORECASE)
_CODE = re.compile(r"^\S*\d\S*$|^\w+:\S+$")
_QUALIFIER = re.compile(r"\s+[(\[][^()\[\]]*[)\]]$")


@dataclasses.dataclass(frozen=True)
class Naming:
    """`columns[0]` holds the name that is shown. A column is an attribute, or several joined: `first+last`."""

    columns: tuple[tuple[str, ...], ...]

    @classmethod
    def parse(cls, columns: Sequence[str], schema: Sequence[str], source: str) -> "Naming":
        parsed = tuple((column,) if column in schema else tuple(column.split("+")) for column in columns)
        for attribute in (attribute for column in parsed for attribute in column):
            if attribute not in schema:
                raise KbelError(
                    f"{source}: no entity has a value for {attribute!r}. "
                    f"Give --name-columns some of: {', '.join(schema[:30])}."
                )
        return cls(parsed)

    @property
    def labels(self) -> list[str]:
        return ["+".join(column) for column in self.columns]

    def written(self, entity: Entity) -> list[str]:
        """The entity's names as the KB has them. An entity with none goes by its id."""
        found: list[str] = []
        for column in self.columns:
            if len(column) == 1:
                found += entity.attributes.get(column[0], ())
            elif parts := [entity.attributes[part][0] for part in column if part in entity.attributes]:
                found.append(" ".join(parts))
        return found or [entity.id]

    def searchable(self, entity: Entity) -> Iterator[str]:
        """The shown name comes first. A name that ends in a bracketed qualifier comes again without it."""
        for name in self.written(entity):
            yield (name := name[:LONGEST_NAME])
            if name[-1] in ")]":
                yield _QUALIFIER.sub("", name)


def _header(attribute: str) -> str:
    return re.sub(r"[\W_]+", " ", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", attribute)).lower().strip()


def _name_like(value: str) -> float:
    """1 for a few words of letters, falling towards 0 for prose, codes, numbers and addresses."""
    letters, length = sum(map(str.isalpha, value[:200])) / len(value[:200]), len(value.split())
    if _ADDRESS.search(value[:200]) or letters < 0.2:
        return 0.0
    if _CODE.match(value[:200]):
        return 0.3
    sentence = length > 4 and value.endswith((".", "!", "?")) and value.split()[-1].islower()
    return min(1.0, letters / 0.6) * min(1.0, 12 / length) * (0.5 if sentence else 1.0) * (0.7 if len(value) < 4 else 1)


def _resembles(value: str, name: str) -> bool:
    """Whether a value looks like another way to write the name: shared words, a respelling or an abbreviation."""
    ours, theirs = " ".join(words(value[:LONGEST_NAME])), " ".join(words(name[:LONGEST_NAME]))
    if not ours or not theirs:
        return False
    if len(ours) <= 10 and value.upper() == value:
        letters = "".join(filter(str.isalpha, ours))
        return len(letters) > 1 and letters[0] in theirs and LCSseq.similarity(letters, theirs) == len(letters)
    return fuzz.token_set_ratio(ours, theirs) >= 60


def _cites(value: str, name: str, known: Container[str]) -> bool:
    """Whether a value is another entity's name, perhaps after a title or before a comma: "Dr Ada Brell", "Cork, IE"."""
    forms = [value, value.partition(",")[0], *([value.partition(" ")[2]] if value.count(" ") > 1 else [])]
    return any(form in known for form in forms) and name not in forms


def infer_naming(sample: Sequence[Entity], all_names: Callable[[Naming], Container[str]]) -> Naming:
    """`all_names` gives the case-folded names of the whole KB under a naming, to tell references from synonyms."""
    cells: dict[str, list[tuple[Entity, tuple[str, ...]]]] = defaultdict(list)
    for entity in sample:
        for attribute, values in entity.attributes.items():
            cells[attribute].append((entity, values[:8]))
    if not cells:
        return Naming(())
    values_of = {attribute: [value for _, values in rows for value in values] for attribute, rows in cells.items()}
    likeness = {a: statistics.fmean(map(_name_like, values[:1000])) for a, values in values_of.items()}
    distinct = {a: len(set(values)) / len(values) for a, values in values_of.items()}

    def echo(attribute: str) -> float:
        """How often a value comes up again inside a longer value of its own record, as names do in descriptions."""
        rows = cells[attribute][:300]
        return statistics.fmean(
            any(v != own[0] and own[0] in v for other, vs in e.attributes.items() if other != attribute for v in vs[:8])
            for e, own in rows
        )

    def fitness(place: int, attribute: str) -> float:
        filled, single = len(cells[attribute]) / len(sample), len(cells[attribute]) / len(values_of[attribute])
        header = _header(attribute)
        hint = 3.0 if _PLAIN_NAME_HINT.fullmatch(header) else 1.4 if _NAME_HINT.search(header) else 1.0
        hint = 1.0 if _SYNONYM_HINT.search(header) else hint
        shape = (likeness[attribute] + 0.01) * filled**2 * single**0.5 * distinct[attribute] ** 0.5
        return shape * hint * (1 + 0.1 * echo(attribute) if filled > 0.5 else 1) * (1 + 0.1 / (1 + place))

    main: tuple[str, ...] = (max(enumerate(cells), key=lambda item: fitness(*item))[1],)
    parts = [next((a for a in cells if hint.fullmatch(_header(a))), "") for hint in (_GIVEN_HINT, _FAMILY_HINT)]
    if all(parts) and not _PLAIN_NAME_HINT.fullmatch(_header(main[0])):
        main = tuple(parts)
    primary = Naming((main,))
    known = all_names(primary)

    def holds_synonyms(attribute: str) -> bool:
        pairs = [(value, primary.written(e)[0]) for e, values in cells[attribute][:400] for value in values]
        cites = statistics.fmean(_cites(value.casefold(), name.casefold(), known) for value, name in pairs)
        is_symbol = _SYMBOL_HINT.search(_header(attribute)) and statistics.fmean(" " in v for v, _ in pairs) < 0.2
        if is_symbol or _SYNONYM_HINT.search(_header(attribute)):
            return likeness[attribute] >= 0.15 and distinct[attribute] >= 0.3
        if likeness[attribute] < 0.6 or distinct[attribute] < 0.7 or cites > 0.2 or len(pairs) < min(8, len(sample)):
            return False
        if statistics.median(len(v) / len(name) for v, name in pairs) > 2.5:
            return False  # A description that opens with the name.
        return statistics.fmean(_resembles(value, name) for value, name in pairs) >= 0.35

    synonyms = sorted((a for a in cells if a not in main and holds_synonyms(a)), key=lambda a: -len(cells[a]))
    return Naming((main, *((attribute,) for attribute in synonyms)))
