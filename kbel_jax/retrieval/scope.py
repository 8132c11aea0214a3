"""The part of a KB that may be linked to, as `--where country=France` narrows it."""

import dataclasses
from collections.abc import Iterable, Mapping

import numpy as np

from kbel_jax.errors import KbelError
from kbel_jax.index.dense import DenseSearch
from kbel_jax.index.index import Index
from kbel_jax.readers.values import as_text
from kbel_jax.text.words import fold

Where = Mapping[str, str | Iterable[str]]


@dataclasses.dataclass(frozen=True)
class Scope:
    dense: DenseSearch
    rows: np.ndarray | None = None  # Row -> allowed. None allows all.
    names: np.ndarray | None = None  # Name -> some allowed entity has it.

    def allows(self, row: int) -> bool:
        return self.rows is None or bool(self.rows[row])

    def where(self, index: Index, conditions: Where, unit: str) -> "Scope":
        """Its entities that have, for every attribute given, one of the values. Case and accents do not matter."""
        wanted = [(_attribute(index, name), set(map(fold, _values(values)))) for name, values in conditions.items()]
        rows = np.array(
            [
                self.allows(row)
                and all(not values.isdisjoint(map(fold, entity.attributes.get(a, ()))) for a, values in wanted)
                for row, entity in enumerate(index.entities)
            ]
        )
        if not rows.any():
            asked = " and ".join(f"{name}={' or '.join(_values(values))}" for name, values in conditions.items())
            raise KbelError(f"{_kb_name(index)}: no entity has {asked}. Give --where whole values, as the KB has them.")
        names = np.zeros(len(index.names.texts), bool)
        names[index.names.of_entity.gather(rows.nonzero()[0])[1]] = True
        return Scope(index.dense.among((names if unit == "name" else rows).nonzero()[0]), rows, names)


def _kb_name(index: Index) -> str:
    return str(index.manifest["source"].get("name") or index.folder)


def _attribute(index: Index, name: str) -> str:
    spellings = [a for a in index.schema if a == name] or [a for a in index.schema if fold(a) == fold(name.strip())]
    if not spellings:
        raise KbelError(
            f'{_kb_name(index)}: there is no attribute "{name}". Give --where one of: {", ".join(index.schema[:30])}.'
        )
    return spellings[0]


def _values(values: object) -> list[str]:
    listed = values if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    return [as_text(value).strip() for value in listed]
