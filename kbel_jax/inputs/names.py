"""An entity's names, given the attributes that hold them."""

import dataclasses
import functools
import re
from collections.abc import Iterator, Sequence

from kbel_jax.errors import KbelError
from kbel_jax.records import Entity

LONGEST_NAME = 300  # Characters. The rest of a longer one is searched only as part of the record.

_QUALIFIER = re.compile(r"\s+[(\[][^()\[\]]*[)\]]$")


@dataclasses.dataclass(frozen=True)
class Naming:
    """`columns[0]` holds the name that is shown. A column is an attribute, or several joined: `first+last`.

    A join leaves out the parts that an entity lacks. A part that is listed twice is written once, and the join gives
    no name without it: `nick+nick+last` never gives a bare surname.
    """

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

    @functools.cached_property
    def attributes(self) -> frozenset[str]:
        """Those that hold names, or parts of them."""
        return frozenset(attribute for column in self.columns for attribute in column)

    def written(self, entity: Entity) -> list[str]:
        """The entity's names as the KB has them. An entity with none goes by its id."""
        found: list[str] = []
        for column in self.columns:
            if len(column) == 1:
                found += entity.attributes.get(column[0], ())
            elif all(part in entity.attributes for part in column if column.count(part) > 1):
                parts = [entity.attributes[part][0] for part in dict.fromkeys(column) if part in entity.attributes]
                found += [" ".join(parts)] if parts else []
        return found or [entity.id]

    def searchable(self, entity: Entity) -> Iterator[str]:
        """The shown name comes first. A name that ends in a bracketed qualifier comes again without it."""
        for name in self.written(entity):
            yield (name := name[:LONGEST_NAME])
            if name[-1] in ")]":
                yield _QUALIFIER.sub("", name)
