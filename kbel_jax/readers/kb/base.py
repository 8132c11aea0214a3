"""What every KB reader is given and gives."""

import dataclasses
from collections.abc import Iterable, Iterator, Mapping

from kbel_jax.errors import KbelError
from kbel_jax.readers.sources import Source
from kbel_jax.readers.stream import RecordStream
from kbel_jax.readers.tables import TableOptions
from kbel_jax.records import Entity


@dataclasses.dataclass(frozen=True, kw_only=True)
class KbOptions(TableOptions):
    """None means "infer it"."""

    format: str | None = None
    id_column: str | None = None  # "none" asks for row numbers.
    list_columns: tuple[str, ...] | None = None  # Empty: split nothing.
    list_separator: str | None = None

    def __post_init__(self) -> None:
        if self.list_columns is not None:  # Options that were saved as JSON come back with a list.
            columns = [self.list_columns] if isinstance(self.list_columns, str) else self.list_columns
            object.__setattr__(self, "list_columns", tuple(column for column in columns if column))


class KnowledgeBase(RecordStream[Entity]):
    """Streams at least one entity, and no id twice."""

    duplicate_fix = "Remove one of the two."

    def placed_entities(self) -> Iterator[tuple[str, Entity]]:
        """Each entity, after the place where it was read."""
        raise NotImplementedError

    def records(self) -> Iterator[Entity]:
        seen: set[str] = set()
        for place, entity in self.placed_entities():
            if entity.id in seen:
                # Reading again costs less than keeping the place of millions of ids that are fine.
                first = next(earlier for earlier, other in self.placed_entities() if other.id == entity.id)
                where = first.replace(f"{self.name}, ", "on ") if first.startswith(f"{self.name}, ") else f"in {first}"
                raise KbelError(f'{place}: id "{entity.id}" already appears {where}. {self.duplicate_fix}')
            seen.add(entity.id)
            yield entity
        if not seen:
            raise self.empty()

    def empty(self) -> KbelError:
        reasons = "".join(f"; skipped {count} {reason}" for reason, count in self.skipped.items())
        return KbelError(f"{self.name}: the KB is empty{reasons}. It needs at least one entity.")


class FileKb(KnowledgeBase):
    """A format that defines its own ids and lists."""

    def __init__(self, source: Source, options: KbOptions) -> None:
        super().__init__(source.name)
        self.source = source
        if options.id_column or options.list_columns or options.list_separator:
            self.notes.append("This format has its own ids and lists, so --id-column and --list-columns do not apply.")


def attributes_from(pairs: Iterable[tuple[str, str]]) -> Mapping[str, tuple[str, ...]]:
    """Gathers (attribute, value) pairs in order, with white space collapsed, and without blanks or repeats."""
    gathered: dict[str, dict[str, None]] = {}
    for attribute, value in pairs:
        if value := " ".join(value.split()):
            gathered.setdefault(attribute, {})[value] = None
    return {attribute: tuple(values) for attribute, values in gathered.items()}
