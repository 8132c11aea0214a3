"""The part of a KB that may be linked to, as `--where country=France` narrows it."""

import dataclasses
from collections.abc import Mapping, Sequence

import numpy as np

from kbel_jax.errors import KbelError
from kbel_jax.index.dense import DenseSearch
from kbel_jax.index.index import Index
from kbel_jax.inputs.words import fold

Where = Mapping[str, str | Sequence[str]]


@dataclasses.dataclass(frozen=True)
class Scope:
    dense: DenseSearch
    rows: np.ndarray | None = None  # Row -> allowed. None allows all.
    names: np.ndarray | None = None  # Name -> some allowed entity has it.

    @classmethod
    def where(cls, index: Index, conditions: Where, unit: str) -> "Scope":
        """Entities that have, for every attribute given, one of its values. Case and accents do not matter."""
        wanted = {}
        for attribute, values in conditions.items():
            spellings = [a for a in index.schema if a == attribute] or [
                a for a in index.schema if fold(a) == fold(attribute)
            ]
            if not spellings:
                raise KbelError(
                    f"the KB has no attribute {attribute!r}. Filter on one of: {', '.join(index.schema[:30])}."
                )
            wanted[spellings[0]] = {
                fold(str(v).strip()) for v in (values if isinstance(values, list | tuple | set) else [values])
            }
        rows = np.array(
            [
                all(not values.isdisjoint(map(fold, entity.attributes.get(a, ()))) for a, values in wanted.items())
                for entity in index.entities
            ]
        )
        if not rows.any():
            raise KbelError(f"no entity of the KB matches {dict(conditions)}. Check the values of the filter.")
        names = np.zeros(len(index.names.texts), bool)
        names[index.names.of_entity.gather(rows.nonzero()[0])[1]] = True
        return cls(index.dense.among((names if unit == "name" else rows).nonzero()[0]), rows, names)
