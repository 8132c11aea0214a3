"""Labelled mentions generated from a KB's own records."""

import dataclasses
import random
from collections.abc import Sequence

from kbel_jax.inputs.names import Naming
from kbel_jax.records import Document, Entity, Span
from kbel_jax.training.ranker.respelling import respell, shorten


def filler(prose: Sequence[str], low: int, high: int, rng: random.Random) -> str:
    """A stretch of `low` to `high` words."""
    start = rng.randrange(len(prose))
    return " ".join(prose[start : start + rng.randint(low, high)])


@dataclasses.dataclass(frozen=True)
class MentionWriter:
    naming: Naming
    others: Sequence[Entity]  # A sample of the KB, which supplies misleading neighbours.
    prose: Sequence[str]  # Words of running text from the same field.
    rng: random.Random

    def _values(self, entity: Entity, count: int) -> list[str]:
        """A few of the short values that someone might write beside the entity's name."""
        cells = [values for attribute, values in entity.attributes.items() if attribute not in self.naming.attributes]
        values = [self.rng.choice(cell) for cell in cells]
        short = [
            v
            for v in values
            if 2 < len(v) < 40 and (sum(map(str.isalpha, v)) > 0.7 * len(v) or self.rng.random() < 0.1)
        ]
        proper = [v for v in short if not v.islower() and "/" not in v]
        short = proper if proper and self.rng.random() < 0.7 else short
        return self.rng.sample(short, min(count, len(short)))

    def _filler(self, low: int, high: int) -> str:
        return filler(self.prose, low, high, self.rng)

    def _stranger(self, among: Sequence[Entity] = ()) -> str:
        names = self.naming.written(self.rng.choice(among or self.others))
        return self.rng.choice([names[0], self.rng.choice(names)])

    def _topic(self, rival: Entity) -> list[str]:
        """What a text about a similar entity would say. Texts often mention one thing while being about its kin."""
        return [*self._values(rival, 3), *self._description(rival), *self._description(rival), self._stranger([rival])]

    def _description(self, entity: Entity) -> list[str]:
        """Some words from the entity's longest value."""
        words = max((v for values in entity.attributes.values() for v in values), key=len, default="").split()
        return self.rng.sample(words, min(len(words) // 3, self.rng.randint(1, 4)))

    def in_prose(self, entity: Entity, surface: str, rivals: list[Entity], full_name: str = "") -> tuple[str, str, str]:
        """Left context, mention and right context. Some of the clues are about the entity, and some are not."""
        rng = self.rng
        if not full_name and rng.random() < 0.15:
            return "", surface, ""
        clues = self._values(entity, rng.choice([0, 0, 1, 1, 2, 3])) + (
            self._description(entity) if rng.random() < 0.4 else []
        )
        right = f", {clues.pop(0)}," if clues and rng.random() < 0.25 else ""
        clues += [self._stranger() for _ in range(rng.randint(0, 3))]
        clues += self._values(rng.choice(self.others), rng.choice([0, 0, 1, 2]))
        if rivals and rng.random() < 0.5:
            clues += self._topic(rng.choice(rivals))
        gap = rng.choice([3, 8, 25])
        parts = [f"{self._filler(1, gap)} {clue} {self._filler(1, gap)}" for clue in [*clues, full_name]]
        rng.shuffle(parts)
        cut = rng.randint(0, len(parts))
        return " ".join([*parts[:cut], ""]), surface, " ".join([right, *parts[cut:]])

    def as_field(self, entity: Entity, surface: str, rivals: list[Entity]) -> tuple[str, str, str]:
        """The name inside a longer string, as in an address line or a listing, all of which is the mention."""
        rng = self.rng

        def unit() -> str:
            """Something shaped like a name of this KB, but not one."""
            first, second = (self._stranger(rivals * (rng.random() < 0.4)).split() for _ in range(2))
            return " ".join(first[: max(1, len(first) - 1)][:3] + second[-rng.randint(1, 2) :])

        before = [unit() if rng.random() < 0.7 else self._filler(1, 4) for _ in range(rng.choice([0, 1, 1, 2, 3]))]
        after = [
            respell(value, rng, int(rng.random() < 0.1)) for value in self._values(entity, rng.choice([0, 1, 2, 2, 3]))
        ]
        for extra in (str(rng.randrange(10 ** rng.randint(2, 6))), self._filler(1, 3), unit()):
            if rng.random() < 0.25:
                after.insert(rng.randint(0, len(after)), extra)
        if rng.random() < 0.2:
            surface += f" {unit()}"
        if rng.random() < 0.15:
            before, after = after, before
        return "", rng.choice([", ", ", ", ", ", " ", " - "]).join([*before, surface, *after]), ""

    def with_modifier(self, entity: Entity, surface: str, rivals: list[Entity]) -> tuple[str, str, str]:
        """A narrower phrase than the KB has, such as "mouse retina" for the retina."""
        modifier = self._stranger().split()[0] if self.rng.random() < 0.6 else self._filler(1, 1)
        surface = f"{modifier} {surface}" if self.rng.random() < 0.8 else f"{surface} {modifier}"
        return self.in_prose(entity, surface, rivals)

    def write(self, entity: Entity, held_out: str | None, rivals: list[Entity]) -> Document:
        """`held_out` is a synonym that the KB has been made to lack; `rivals` have names like the entity's."""
        rng, names = self.rng, self.naming.written(entity)
        name = held_out or (names[0] if rng.random() < 0.7 else rng.choice(names))
        rivals = [rival for rival in rivals if name not in self.naming.written(rival)]
        surface = respell(name, rng, 0 if held_out else rng.choices([0, 1, 2], [11, 8, 1])[0])
        kind = rng.choices(["prose", "field", "modifier", "short"], [12, 1, 0, 0] if held_out else [8, 10, 3, 3])[0]
        narrower = [
            other for rival in rivals for other in self.naming.written(rival)[:3] if f" {name} " in f" {other} "
        ]
        if narrower and name.islower() and rng.random() < 0.6:
            # A common noun keeps its own meaning beside a narrower one: "cell" in a text about the "muscle cell".
            left, surface, right = self.in_prose(entity, respell(name, rng, 0), rivals, rng.choice(narrower))
        elif kind == "short":
            short = shorten(name, rng)
            introduced = rng.random() < (0.15 if short.islower() else 0.5)
            left, surface, right = self.in_prose(entity, short, [], name * introduced)
        else:
            shape = {"prose": self.in_prose, "field": self.as_field, "modifier": self.with_modifier}[kind]
            left, surface, right = shape(entity, surface, rivals)
        return Document(None, left + surface + right, (Span(len(left), len(left) + len(surface), (entity.id,)),))
