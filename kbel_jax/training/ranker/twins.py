"""Lists of one kind of thing, cut from any KB, with mentions that differ in one respect from an entity of the list.

The difference either keeps the entity or makes the mention NIL, so the ranker learns which differences matter.
"""

import random
import string
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence

from rapidfuzz import fuzz, process

from kbel_jax.inputs.names import Naming
from kbel_jax.records import Document, Entity, Span
from kbel_jax.text.words import initials, words
from kbel_jax.training.ranker.changes import Changes
from kbel_jax.training.ranker.respelling import respell
from kbel_jax.training.ranker.settings import MADE_UP, Setting, Settings, short_values
from kbel_jax.training.ranker.token_vectors import is_reserved
from kbel_jax.training.ranker.variants import Task

_KIND = 4000  # Entities of one kind, among which twins are looked for.
_LONGEST = 60  # Characters of a name.
_PLACEHOLDERS = ("N/A", "n/a", "#N/A", "NULL", "None", "unknown", "TBD", "Other", "-", "??", "Total", "#REF!", "Inc.")
_NAME, _ALIASES = "listed name", "listed aliases"  # Columns, named so as not to meet the KB's own.
_NAMING = Naming(((_NAME,), (_ALIASES,)))

type Case = tuple[Setting, Entity | None]


def _name(entity: Entity) -> str:
    return entity.attributes[_NAME][0]


class Kinds:
    """A KB's entities, by the values that many of them share."""

    def __init__(self, entities: Sequence[Entity], naming: Naming) -> None:
        self.naming, self._entities = naming, [e for e in entities if len(naming.written(e)[0]) <= _LONGEST]
        self._sharing: dict[tuple[str, str], list[Entity]] = defaultdict(list)
        for entity in self._entities:
            for attribute, values in entity.attributes.items():
                self._sharing[attribute, values[0]].append(entity)

    def draw(self, least: int, rng: random.Random) -> list[Entity]:
        cells = rng.choice(self._entities).attributes.items()
        kinds = [kind for attribute, values in cells if len(kind := self._sharing[attribute, values[0]]) >= least]
        kind = rng.choice(kinds or [self._entities])
        return rng.sample(kind, min(len(kind), max(_KIND, least)))


class _Writer:
    def __init__(
        self, kinds: Kinds, size: int, prose: Sequence[str], opposites: Mapping[str, Sequence[str]], rng: random.Random
    ) -> None:
        self._rng, kind = rng, kinds.draw(max(3 * size, 150), rng)
        own = sorted({a for e in kind[:20] for a in e.attributes if a not in kinds.naming.attributes})
        columns = [] if rng.random() < 0.45 else rng.sample(own, min(len(own), rng.randint(1, 4)))
        made_up = rng.sample(sorted(MADE_UP), rng.choice([0, 1, 2, 2, 3]) * bool(columns))
        self._has_aliases, self._aliases = rng.random() < 0.25, dict[str, list[str]]()
        self._kind = [self._cut(entity, kinds.naming, columns, made_up) for entity in kind]
        self._names = [_name(entity) for entity in self._kind]
        self.listed = {entity.id: entity for entity in self._kind[: max(1, 2 * size // 3)]}
        for entity in rng.sample(self._kind[: len(self.listed)], size - len(self.listed)):
            twin = self._twin(entity) if rng.random() < 0.7 else self._symbol_twin(entity)
            self.listed[twin.id] = twin
        self._changes, self._inflected = Changes(self._names, opposites, rng), dict[str, str]()
        if rng.random() < 0.2:
            self._add_inflected()
        if rng.random() < 0.3:  # A real code can have the letters of a placeholder.
            code = rng.choice(["NA", "NA", "REF"])
            self.listed[code] = Entity(code, {**self._kind[-1].attributes, _ALIASES: (code,)})
        self._entities = list(self.listed.values())
        self._taken = {tuple(sorted(words(name))) for e in self._entities for name in _NAMING.searchable(e)}
        foreign = rng.sample(sorted(MADE_UP), rng.choice([0, 0, 1, 1, 2]))
        self._settings = Settings([*columns, *made_up], foreign, self._kind, prose, rng)

    def _cut(self, entity: Entity, naming: Naming, columns: Sequence[str], made_up: Sequence[str]) -> Entity:
        name, *aliases = naming.written(entity)
        self._aliases[entity.id] = [alias for alias in aliases if len(alias) <= _LONGEST and alias != name]
        cells = {_NAME: (name,), _ALIASES: tuple(aliases[:3]) * self._has_aliases}
        cells |= {a: entity.attributes.get(a, ())[:3] for a in columns} | {a: (MADE_UP[a](self._rng),) for a in made_up}
        return Entity(entity.id, {attribute: values for attribute, values in cells.items() if values})

    def _twin(self, entity: Entity) -> Entity:
        """One of the entities whose names are spelled most like its own."""
        nearest = process.extract(_name(entity), self._names, scorer=fuzz.ratio, limit=3)
        return self._kind[self._rng.choice(nearest[1:2] * 3 + nearest[2:])[2]]

    def _symbol_twin(self, entity: Entity) -> Entity:
        """Its namesake; or, for a name of a few letters, the same in other capitals."""
        name, stranger = _name(entity), self._rng.choice(self._kind)
        other = self._rng.choice([name.lower(), name.upper(), name.swapcase()]) if len(name) < 5 else name
        return Entity(f"{entity.id} again", {**stranger.attributes, _NAME: (other,), _ALIASES: (other,)})

    def _add_inflected(self) -> None:
        """Longer names that hold another's with other endings, as "Minister of France" does where nouns have cases."""
        for entity in list(self.listed.values())[::3]:
            form = self._inflected[entity.id] = self._changes.inflected(_name(entity))
            for number in range(self._rng.randint(0, 2)):
                stranger = self._rng.choice(self._kind)
                names = (f"{_name(stranger).split()[0]} {form}",)
                key = f"{entity.id} inside {number}"
                self.listed[key] = Entity(key, {**stranger.attributes, _NAME: names, _ALIASES: names})

    def _placed(self, surface: str, entity: Entity) -> Setting:
        settings = self._settings
        ways: list[Callable[[], Setting]] = [
            lambda: ("", surface, ""),
            lambda: settings.sentence(surface),
            lambda: settings.sentence(surface, entity),
            lambda: settings.row(surface, entity),
            lambda: settings.apposed(surface, entity),
        ]
        return self._rng.choices(ways, [10, 2, 1, 6, 1])[0]()

    def _absent(self, surface: str | None, entity: Entity) -> Iterator[Case]:
        """`entity` stands for the absent one in the mention's context."""
        if surface and tuple(sorted(words(surface))) not in self._taken:
            written = respell(surface, self._rng, int(self._rng.random() < 0.1))
            yield self._placed(written, entity), None

    def _same(self, entity: Entity) -> Iterator[Case]:
        name = _name(entity)
        yield self._placed(name if len(name) < 5 else respell(name, self._rng, 0), entity), entity

    def _reworded(self, entity: Entity) -> Iterator[Case]:
        name = self._inflected.get(entity.id) or self._changes.kept(_name(entity))
        yield self._placed(name, entity), entity

    def _inflection(self, _: Entity) -> Iterator[Case]:
        if self._inflected:
            yield from self._reworded(self.listed[self._rng.choice(list(self._inflected))])

    def _alias(self, entity: Entity) -> Iterator[Case]:
        if (aliases := self._aliases.get(entity.id)) and is_reserved(entity.id):
            yield self._placed(self._rng.choice(aliases), entity), entity

    def _real_twin(self, entity: Entity) -> Iterator[Case]:
        if (twin := self._twin(entity)).id not in self.listed:
            yield from self._absent(_name(twin), twin)

    def _made_twin(self, entity: Entity) -> Iterator[Case]:
        yield from self._absent(self._changes.another(_name(entity)), self._rng.choice([entity, *self._kind[-1:]]))

    def _stranger(self, _: Entity) -> Iterator[Case]:
        rng, stranger = self._rng, self._rng.choice(self._kind)
        if stranger.id not in self.listed:
            letters = initials(words(_name(stranger))).upper().ljust(3, rng.choice(string.ascii_uppercase))
            surface = rng.choices([_name(stranger), rng.choice(_PLACEHOLDERS), letters], [7, 2, 1])[0]
            yield from self._absent(surface, stranger)

    def _absent_namesake(self, entity: Entity) -> Iterator[Case]:
        """The entity's own name, with the values of another."""
        settings, stranger = self._settings, self._rng.choice(self._kind)
        ours, theirs = (short_values(one, settings.columns) for one in (entity, stranger))
        if stranger.id in self.listed:
            return
        if sum(ours[column] != theirs[column] for column in MADE_UP if column in ours and column in theirs) > 1:
            yield settings.row(_name(entity), stranger, telling=True), None
        if (places := settings.places(stranger)) and settings.places(entity) and places[0] not in ours.values():
            yield settings.apposed(_name(entity), stranger), None

    def _in_two_sentences(self, entity: Entity) -> Iterator[Case]:
        settings, name = self._settings, _name(entity)
        if (namesake := self.listed.get(f"{entity.id} again")) and settings.columns:
            for one, other in ((entity, namesake), (namesake, entity)):
                yield settings.beside(settings.sentence(name, one), settings.sentence(name, other)), one

    def _introduced(self, entity: Entity) -> Iterator[Case]:
        """By its last word, after its own full name or somebody else's."""
        (*given, last), (first, *rest) = _name(entity).split(), self._rng.choice(self._names).split()
        if not (last.istitle() and first.istitle() and rest) or first in given or len(given) > 2:
            return
        if given:
            yield self._settings.after_fuller(last, _name(entity)), entity
            yield self._settings.after_fuller(last, f"{first} {last}"), None
        before, _, after = self._settings.sentence(last)
        if self._rng.random() < 0.5:
            yield (f"{before}{first} ", last, after), None

    def cases(self) -> Iterator[Case]:
        weights: dict[Callable[[Entity], Iterator[Case]], float] = {
            self._same: 5,
            self._reworded: 10,
            self._inflection: 8,
            self._alias: 8,
            self._in_two_sentences: 5,
            self._introduced: 1,
            self._real_twin: 5,
            self._made_twin: 5,
            self._stranger: 2,
            self._absent_namesake: 2.5,
        }
        while True:
            write = self._rng.choices(list(weights), list(weights.values()))[0]
            for setting, entity in write(self._rng.choice(self._entities)):
                if entity or self._rng.random() < 170 / (300 + len(self._entities)):  # A long list lacks less.
                    yield setting, entity


def make_twins(
    kinds: Kinds,
    prose: Sequence[str],
    opposites: Mapping[str, Sequence[str]],
    size: int,
    count: int,
    rng: random.Random,
) -> Task:
    writer, documents = _Writer(kinds, size, prose, opposites, rng), []
    for _, ((before, surface, after), entity) in zip(range(count), writer.cases(), strict=False):
        span = Span(len(before), len(before) + len(surface), (entity.id,) if entity else ())
        documents.append(Document(None, before + surface + after, (span,)))
    entities = list(writer.listed.values())
    return Task(entities, documents, [_NAME, *[_ALIASES] * any(_ALIASES in e.attributes for e in entities)])
