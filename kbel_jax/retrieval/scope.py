"""The part of a KB that may be linked to, as `--where country=France` narrows it."""

import dataclasses
from collections.abc import Iterable, Mapping

import numpy as np

from kbel_jax.arrays import Ragged, starts_of
from kbel_jax.errors import KbelError
from kbel_jax.index.index import Index
from kbel_jax.readers.values import as_text
from kbel_jax.text.folding import fold

Where = Mapping[str, str | Iterable[str]]
Conditions = tuple[tuple[str, tuple[str, ...]], ...]  # Attributes, each with the values that it may have.


@dataclasses.dataclass(frozen=True, eq=False)
class Scope:
    owners: Ragged  # Name -> the allowed entities that have it.
    conditions: Conditions = ()
    rows: np.ndarray | None = None  # Row -> allowed. None allows all.
    names: np.ndarray | None = None  # Name -> some allowed entity has it.

    def allows(self, row: int) -> bool:
        return self.rows is None or bool(self.rows[row])

    @classmethod
    def of(cls, index: Index, conditions: Conditions) -> "Scope":
        """The entities that have, for every condition, one of its values. Case and accents do not matter."""
        if not conditions:
            return cls(index.names.owners)
        wanted = [(_attribute(index, name), set(map(fold, values))) for name, values in conditions]
        rows = np.array(
            [
                all(not values.isdisjoint(map(fold, entity.attributes.get(a, ()))) for a, values in wanted)
                for entity in index.entities
            ]
        )
        if not rows.any():
            asked = " and ".join(f"{name}={' or '.join(values)}" for name, values in conditions)
            raise KbelError(f"{_kb_name(index)}: no entity has {asked}. Give --where whole values, as the KB has them.")
        owners, kept = index.names.owners, rows[index.names.owners.values]
        counts = owners.groups.where(kept).counts()
        return cls(Ragged(owners.values[kept], starts_of(counts)), conditions, rows, counts > 0)


def conditions_of(where: Where) -> Conditions:
    return tuple((name, _values(values)) for name, values in where.items())


def _kb_name(index: Index) -> str:
    return str(index.manifest["source"].get("name") or index.folder)


def _attribute(index: Index, name: str) -> str:
    spellings = [a for a in index.schema if a == name] or [a for a in index.schema if fold(a) == fold(name.strip())]
    if not spellings:
        raise KbelError(
            f'{_kb_name(index)}: there is no attribute "{name}". Give --where one of: {", ".join(index.schema[:30])}.'
        )
    return spellings[0]


def _values(values: object) -> tuple[str, ...]:
    listed = values if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    return tuple(as_text(value).strip() for value in listed)
