"""A made-up directory of bodies with branches and addresses, and lines that name one of them among other things."""

import random
from collections.abc import Sequence

from kbel_jax.records import Document, Entity, Span
from kbel_jax.text.words import initials
from kbel_jax.training.ranker.respelling import respell


class _Directory:
    """Names are put together from a few very common kinds, some common topics and many rare proper words."""

    def __init__(self, common: Sequence[str], proper: Sequence[str], size: int, rng: random.Random) -> None:
        self._rng, self._proper = rng, proper
        self._kinds, self._topics = ([word.title() for word in rng.sample(common, count)] for count in (25, 250))
        self._units = [word.title() for word in rng.sample(common, 5)] + self._kinds[2:6]
        self._countries = rng.sample(proper, 20)
        self._cities = [
            (rng.choice(proper), rng.choice(proper), self._often(self._countries)) for _ in range(size // 8 + 3)
        ]
        self._columns = {column for column in ("aliases", "region", "country", "parent") if rng.random() < 0.7}

    def _often(self, items: Sequence[str]) -> str:
        """The first items come up most."""
        return items[int((len(items) + 1) ** self._rng.random()) - 1]

    def _topic(self) -> str:
        return self._rng.choice([" ", " and "]).join(self._often(self._topics) for _ in range(self._rng.randint(1, 2)))

    def _name(self, city: str, region: str) -> str:
        rng, kind, topic = self._rng, self._often(self._kinds), self._topic()
        own = rng.choices(
            [city, region, rng.choice(self._proper), " ".join(rng.sample(self._proper, 2))], [4, 1, 3, 2]
        )[0]
        shapes = [f"{own} {kind}", f"{kind} of {own}", f"{own} {topic} {kind}", f"{own} {kind} of {topic}"]
        return rng.choices([*shapes, f"{kind} of {topic}", f"{topic} {kind}", own], [5, 4, 3, 3, 2, 1, 1])[0]

    def family(self) -> list[dict[str, tuple[str, ...]]]:
        """A body and its branches, whose names hold its own."""
        rng = self._rng
        place = self._cities[int(len(self._cities) * rng.random() ** 2)]
        name = self._name(*place[:2])
        members: list[tuple[str, tuple[str, str, str], tuple[str, ...]]] = [(name, place, ())]
        for _ in range(rng.choice([0, 0, 0, 1, 1, 2, 4])):
            where, kind = place if rng.random() < 0.6 else rng.choice(self._cities), self._often(self._kinds)
            shapes = [
                f"{name} {kind}",
                f"{name} {where[0]}",
                f"{name} {self._topic()} {kind}",
                f"{name} {kind} of {self._topic()}",
            ]
            members.append((rng.choice(shapes), where, (name,)))
        rows = []
        for title, (city, region, country), parent in members:
            aliases = [initials(title.lower().split()).upper()] * (rng.random() < 0.4 and " " in title)
            aliases += [self._name(city, region)] * (rng.random() < 0.3)
            optional = {"aliases": tuple(aliases), "region": (region,), "country": (country,), "parent": parent}
            rows.append(
                {"name": (title,), "city": (city,)} | {a: v for a, v in optional.items() if v and a in self._columns}
            )
        return rows

    def line(self, row: dict[str, tuple[str, ...]]) -> str:
        """Units that the directory does not list come first, and an address last."""
        rng = self._rng
        name = rng.choice(row["aliases"]) if "aliases" in row and rng.random() < 0.2 else row["name"][0]
        units = [
            rng.choice(["{} of {}", "{} of {}", "{} for {}", "{1} {0}"]).format(self._often(self._units), self._topic())
            for _ in range(rng.choice([0, 0, 1, 1, 1, 2, 3]))
        ]
        street = f"{rng.randrange(1, 300)} {rng.choice(self._proper)} {rng.choice(['Road', 'Street', 'Ave'])}"
        country = row.get("country", self._countries)[0]
        chances = {street: 0.2, row["city"][0]: 0.75, str(rng.randrange(1000, 99999)): 0.3}
        chances |= {row.get("region", (rng.choice(self._proper),))[0][: rng.choice([2, 30])]: 0.3}
        chances |= {rng.choice([country, country, country[:3].upper()]): 0.7}
        address = [part for part, chance in chances.items() if rng.random() < chance]
        named = [respell(name, rng, rng.choices([0, 1, 2], [14, 5, 1])[0])]
        parts = [*units, *named, *address] if rng.random() < 0.85 else [*named, *units, *address]
        return rng.choices([", ", " ", "; ", " - "], [12, 3, 1, 1])[0].join(parts)


def make_directory(
    common: Sequence[str], proper: Sequence[str], size: int, count: int, rng: random.Random
) -> tuple[list[Entity], list[Document]]:
    directory, entities, weights = _Directory(common, proper, size, rng), list[Entity](), list[int]()
    while len(entities) < size:
        family = directory.family()
        entities += [Entity(str(len(entities) + number), row) for number, row in enumerate(family)]
        weights += [2 * len(family)] + [1] * (len(family) - 1)  # A body with branches is a well-known one.
    lines = [(directory.line(dict(e.attributes)), e.id) for e in rng.choices(entities, weights, k=count)]
    return entities, [Document(None, text, (Span(0, len(text), (key,)),)) for text, key in lines]
