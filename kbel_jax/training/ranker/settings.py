"""Where a generated mention stands: alone, in a row, or in a sentence, which may agree with its entity or not."""

import dataclasses
import random
import string
from collections.abc import Callable, Sequence

from kbel_jax.records import Entity
from kbel_jax.text.passages import CELL_BREAK

type Setting = tuple[str, str, str]  # The text before the mention, the mention, and the text after it.

_MONTHS = ("January", "March", "May", "June", "October", "December")
# Columns that any table may have.
MADE_UP: dict[str, Callable[[random.Random], str]] = {
    "day": lambda rng: f"{rng.randint(1930, 2025)}-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}",
    "year": lambda rng: str(rng.randint(1930, 2025)),
    "zone": lambda rng: "".join(rng.choices(string.ascii_uppercase, k=2)),
    "postcode": lambda rng: str(rng.randint(10_000, 99_999)),
    "phone": lambda rng: f"{rng.randint(200, 999)}-{rng.randint(200, 999)}-{rng.randint(1000, 9999)}",
}


def short_values(entity: Entity, columns: Sequence[str]) -> dict[str, str]:
    return {a: values[0] for a in columns if (values := entity.attributes.get(a)) and len(values[0]) < 40}


@dataclasses.dataclass(frozen=True)
class Settings:
    columns: Sequence[str]  # Those of the KB that rows and sentences may quote.
    foreign: Sequence[str]  # Made-up columns of the rows, which say nothing about the entity.
    strangers: Sequence[Entity]  # Of the KB's kind, and mostly not in it.
    prose: Sequence[str]
    rng: random.Random

    def _filler(self, low: int, high: int) -> str:
        start = self.rng.randrange(len(self.prose))
        plain = [word for word in self.prose[start : start + 4 * high] if word.isalpha() and word.islower()]
        return " ".join(plain[: self.rng.randint(low, high)]) or "is"

    def _rewritten(self, column: str, value: str) -> str:
        rng = self.rng
        if column == "day" and rng.random() < 0.4:
            return rng.choice(
                [f"{value[8:]}/{value[5:7]}/{value[:4]}", f"{value[8:]} {rng.choice(_MONTHS)} {value[:4]}"]
            )
        return rng.choices([value, value.upper(), value[:-1], value.replace("-", "")], [12, 1, 1, 1])[0]

    def row(self, surface: str, entity: Entity, *, telling: bool = False) -> Setting:
        """Half of the rows say nothing about the entity, as in a ledger. In the others a cell may be out of date."""
        rng = self.rng
        values, stale = (short_values(one, self.columns) for one in (entity, rng.choice(self.strangers)))
        cells = [self._rewritten(a, stale.get(a, v) if rng.random() < 0.08 else v) for a, v in values.items()]
        if not telling and rng.random() < 0.5:
            cells = [MADE_UP[column](rng) for column in rng.sample(sorted(MADE_UP), rng.randint(0, 2))]
        cells += [MADE_UP[column](rng) for column in self.foreign if column not in values]
        cells += [rng.choice([str.title, str.title, str.lower])(self._filler(1, 2)) for _ in range(rng.randint(0, 3))]
        return "", surface, "".join(CELL_BREAK + cell for cell in rng.sample(cells, len(cells)) if cell)

    def places(self, entity: Entity) -> list[str]:
        """The values that could follow its name after a comma."""
        return [v for v in short_values(entity, self.columns).values() if v.istitle() and v.replace(" ", "").isalpha()]

    def apposed(self, surface: str, entity: Entity) -> Setting:
        after = "".join(f", {place}" for place in self.places(entity)[: self.rng.randint(1, 2)])
        return self.rng.choice(
            [("", surface, after), (f"{self._filler(2, 5)} ", surface, f"{after}, {self._filler(1, 4)}.")]
        )

    def sentence(self, surface: str, entity: Entity | None = None) -> Setting:
        """With a few words of the entity's record, if one is given."""
        rng, clues = self.rng, list[str]()
        if entity:
            said = [values[0] for column, values in entity.attributes.items() if column in self.columns]
            clues = [
                rng.choice(value.split()) if len(value) > 30 else value for value in rng.choices(said, k=2 * bool(said))
            ]
        before = rng.choice(["", f"{self._filler(1, 6).capitalize()} "])
        return (
            before,
            surface,
            " ".join(["", *(f"{self._filler(1, 2)} {clue}" for clue in clues), self._filler(1, 4)]) + ".",
        )

    def beside(self, own: Setting, other: Setting) -> Setting:
        """After or before another sentence."""
        before, surface, after = own
        text = "".join(other)
        return (f"{text} {before}", surface, after) if self.rng.random() < 0.6 else (before, surface, f"{after} {text}")

    def after_fuller(self, surface: str, fuller: str) -> Setting:
        before, _, after = self.sentence(surface)
        return f"{''.join(self.sentence(fuller))} {before}", surface, after
