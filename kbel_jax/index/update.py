"""Adding, changing and deleting entities: a rebuild from the stored ones, which finds their vectors already there."""

import dataclasses
import itertools
import logging
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

from kbel_jax.errors import KbelError
from kbel_jax.index import folder as layout
from kbel_jax.index.build import build_index
from kbel_jax.index.index import Index
from kbel_jax.index.upgrade import open_index
from kbel_jax.index.upserts import last_row_number, read_upserts
from kbel_jax.models.bundle import Model
from kbel_jax.readers.kb import KbOptions
from kbel_jax.records import Entity

log = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class Changes:
    """What an update did, as ids."""

    added: tuple[str, ...]
    changed: tuple[str, ...]
    unchanged: tuple[str, ...]  # Upserted, but the index had them so already.
    deleted: tuple[str, ...]
    encoded: int  # Vectors that a transformer had to compute.


def update_index(
    folder: Path, model: Model, upsert: Any, delete: Collection[str], options: KbOptions
) -> tuple[Index, Changes]:
    """Applies all of the changes or none. `upsert` is anything that can be a KB, or None."""
    layout.read_manifest(folder)  # Refuses a folder that is not an index before anything is put in it.
    with layout.locked(folder):
        index = open_index(folder, model)  # Under the lock, so that it has what another writer has just done.
        given = {} if upsert is None else {entity.id: entity for entity in read_upserts(upsert, index, options)}
        before = {key: entity for key in (*given, *delete) if (entity := _stored(index, key))}
        for key in delete:
            if key in given:
                raise KbelError(f'{folder}: the id "{key}" is both upserted and deleted. Do one or the other.')
            if key not in before:
                raise KbelError(f'{folder}: there is no id "{key}" to delete. Write it as the KB does.')
        for key in given.keys() & before.keys():  # Labels may use retired ids, which a table cannot list.
            given[key] = dataclasses.replace(given[key], former_ids=given[key].former_ids or before[key].former_ids)
        changes = Changes(
            added=tuple(key for key in given if key not in before),
            changed=tuple(key for key in given if key in before and before[key] != given[key]),
            unchanged=tuple(key for key in given if before.get(key) == given[key]),
            deleted=tuple(dict.fromkeys(delete)),
            encoded=0,
        )
        if not (changes.added or changes.changed or changes.deleted):
            return index, changes
        if len(changes.deleted) == len(index.entities) + len(changes.added):
            raise KbelError(f"{folder}: this would delete every entity. An index needs at least one.")
        if lost := _lost_attributes(before, given):
            log.warning("%s: an upsert replaces the whole entity, so those changed have lost %s.", folder, lost)
        index = build_index(
            _merged(index, given, changes),
            folder,
            model,
            name_columns=_surviving_names(index, before, given),
            source=_source(index, given),
        )
        return index, dataclasses.replace(changes, encoded=index.manifest["encoded"])


def _stored(index: Index, entity_id: str) -> Entity | None:
    row = index.entities.row(entity_id)
    return index.entities[row] if row is not None and index.entities.id(row) == entity_id else None


def _lost_attributes(before: Mapping[str, Entity], given: Mapping[str, Entity]) -> str:
    """Those that no upserted entity has, which suggests that a column was forgotten."""
    had = {attribute for key in given.keys() & before.keys() for attribute in before[key].attributes}
    return ", ".join(f'"{name}"' for name in sorted(had.difference(*(entity.attributes for entity in given.values()))))


def _merged(index: Index, given: Mapping[str, Entity], changes: Changes) -> Iterator[Entity]:
    deleted = set(changes.deleted)
    kept = (given.get(entity.id, entity) for entity in index.entities.in_kb_order() if entity.id not in deleted)
    return itertools.chain(kept, map(given.__getitem__, changes.added))


def _surviving_names(index: Index, before: Mapping[str, Entity], given: Mapping[str, Entity]) -> list[str]:
    """The naming as it was, less any column whose last value has gone."""
    counts = Counter(index.manifest["attributes"])
    counts.subtract(attribute for entity in before.values() for attribute in entity.attributes)
    counts.update(attribute for entity in given.values() for attribute in entity.attributes)
    columns = ("+".join(part for part in column if counts[part] > 0) for column in index.naming.columns)
    return [column for column in columns if column]


def _source(index: Index, given: Mapping[str, Entity]) -> dict[str, Any]:
    # Without its stamp, the index no longer passes for a cached copy of the KB's file.
    source = {key: value for key, value in index.manifest["source"].items() if key != "stamp"}
    if (last := last_row_number(index, given)) is not None:
        source["last_row_number"] = last
    return source
