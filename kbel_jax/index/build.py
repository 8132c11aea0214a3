"""Building an index from a stream of entities."""

import itertools
import logging
import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

from tqdm import tqdm

from kbel_jax.errors import KbelError
from kbel_jax.index import folder as layout
from kbel_jax.index.dense import build_shards
from kbel_jax.index.index import Index
from kbel_jax.index.names import NameSearch, NameTable
from kbel_jax.index.records import RecordSearch
from kbel_jax.index.store import EntityStore
from kbel_jax.index.vectors import open_sketches, open_vectors, write_sketches, write_vectors
from kbel_jax.inputs.entities import Schema, by_frequency
from kbel_jax.inputs.names import Naming, infer_naming
from kbel_jax.inputs.tokens import Tokens
from kbel_jax.models.bundle import Model
from kbel_jax.records import Entity

_SAMPLE = 3000  # Entities read to infer the names.
_CHUNK = {"name": 16_384, "record": 4096}  # Vectors between one resumable point and the next.

Item = TypeVar("Item")
log = logging.getLogger(__name__)


def _progress(items: Iterable[Item], task: str, total: int | None = None) -> Iterable[Item]:
    shown = log.isEnabledFor(logging.INFO)
    return tqdm(items, task, total, unit="", unit_scale=True, delay=1, leave=False, disable=None if shown else True)


def build_index(
    entities: Iterable[Entity],
    folder: str | os.PathLike[str],
    model: Model,
    *,
    name_columns: Sequence[str] | None = None,
    source: dict[str, Any] | None = None,
    like: Sequence[Index] = (),
) -> Index:
    """Builds or replaces the index in `folder`, reusing vectors there or in `like`. The manifest keeps `source`."""
    folder = Path(folder)
    with layout.locked(folder):
        data = layout.new_generation(folder)
        try:
            manifest = _write_texts(entities, data, model, name_columns, lexical=model.needs_lexical)
        except BaseException:
            shutil.rmtree(data)  # It holds no vectors yet, so nothing to resume from.
            raise
        chunks = _token_chunks(data, by_frequency(manifest["attributes"]), model)
        if model.sketch and manifest["sketched"]:
            write_sketches(chunks, model.sketch, data)
            manifest["encoded"], vectors = 0, open_sketches(data, model.sketch)
        else:
            donors = layout.donors(folder, data) + [other.folder / other.manifest["data"] for other in like]
            manifest["encoded"] = write_vectors(chunks, model.retriever, data, donors)
            vectors = open_vectors(data, model.retriever)
        manifest["scann"] = build_shards(vectors, data)
        layout.publish(data, {"retriever": model.retriever.fingerprint, "source": source or {}, **manifest})
        return Index.load(folder, model)


def encode_share(
    entities: Iterable[Entity],
    folder: str | os.PathLike[str],
    model: Model,
    share: int,
    shares: int,
    *,
    name_columns: Sequence[str] | None = None,
) -> None:
    """Leaves one host's share of the vectors in `folder`. Once every host has, `build_index` finds them all done."""
    data = layout.new_generation(Path(folder))
    manifest = _write_texts(entities, data, model, name_columns, lexical=False)
    chunks = _token_chunks(data, by_frequency(manifest["attributes"]), model, slice(share, None, shares))
    if not manifest["sketched"]:  # Sketches are too quick to be worth sharing out.
        write_vectors(chunks, model.retriever, data, layout.donors(Path(folder), data))


def naming_of(store: Iterable[Entity], schema: Schema, name_columns: Sequence[str] | None, kb_name: str) -> Naming:
    """`store` can be read twice, and its first entities are a fair sample."""
    if name_columns:
        return Naming.parse(name_columns, schema, kb_name)
    sample = list(itertools.islice(store, _SAMPLE))
    return infer_naming(sample, lambda main: {main.written(entity)[0].casefold() for entity in store})


def _write_texts(
    entities: Iterable[Entity], data: Path, model: Model, name_columns: Sequence[str] | None, *, lexical: bool
) -> dict[str, Any]:
    kb_name = getattr(entities, "name", "the KB")
    stream = iter(_progress(entities, "reading"))
    if (first := next(stream, None)) is None:
        raise KbelError(f"{kb_name}: there are no entities. An index needs at least one.")
    counts = EntityStore.write(itertools.chain([first], stream), data)
    store, schema = EntityStore(data), by_frequency(counts)
    sample = list(itertools.islice(store, _SAMPLE))
    naming = naming_of(store, schema, name_columns, kb_name)
    table, spelled, vocabulary = NameTable.build(_progress(store, "names", len(store)), naming)
    table.save(data / "names")
    if lexical:
        names = NameSearch.build(table, spelled, vocabulary, model.retriever.tokenizer)
        names.save(data / "spelling")
        records = _progress(store, "records", len(store))
        RecordSearch.build(records, sample, schema, naming, table, names).save(data / "records")
    return {
        "entities": len(store),
        "attributes": dict(counts),
        "names": naming.columns,
        "names_inferred": not name_columns,
        "lexical": lexical,
        "sketched": model.sketch is not None and len(table.texts) > model.linking.sketch_above,
    }


def _token_chunks(data: Path, schema: Schema, model: Model, share: slice = slice(None)) -> Iterator[list[Tokens]]:
    retriever, unit = model.retriever, model.retriever.network.config.unit
    items: Any = NameTable.load(data / "names").texts if unit == "name" else EntityStore(data)
    spell: Any = retriever.name_tokens if unit == "name" else retriever.entity_text(schema)
    stream = itertools.islice(_progress(items, "encoding", len(items)), share.start, None, share.step)
    while chunk := list(itertools.islice(stream, _CHUNK[unit])):
        yield spell(chunk)
