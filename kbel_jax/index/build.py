"""Building an index from a stream of entities."""

import functools
import itertools
import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kbel_jax import parallel
from kbel_jax.errors import KbelError
from kbel_jax.index import folder as layout
from kbel_jax.index.approximate import build_shards
from kbel_jax.index.identifiers import IdentifierSearch
from kbel_jax.index.index import Index
from kbel_jax.index.names import NameSearch, NameTable
from kbel_jax.index.records import RecordSearch
from kbel_jax.index.sounds import SoundSearch
from kbel_jax.index.steps import Steps
from kbel_jax.index.store import EntityStore
from kbel_jax.index.sums import Meanings, name_clusters
from kbel_jax.index.vectors import open_vectors, write_vectors
from kbel_jax.inputs.entities import Schema, by_frequency
from kbel_jax.inputs.name_columns import infer_naming
from kbel_jax.inputs.names import Naming
from kbel_jax.inputs.tokens import Tokens
from kbel_jax.models.bundle import Model
from kbel_jax.progress import with_bar
from kbel_jax.records import Entity

if TYPE_CHECKING:
    from kbel_jax.models.stages import RetrieverStage

_SAMPLE = 3000  # Entities read to infer the names.
_CHUNK = {"name": 16_384, "record": 4096}  # Vectors between one resumable point and the next.

_progress = functools.partial(with_bar, unit="", unit_scale=True, delay=1)


def build_index(
    entities: Iterable[Entity],
    folder: str | os.PathLike[str],
    model: Model,
    *,
    name_columns: Sequence[str] | None = None,
    source: dict[str, Any] | None = None,
    donors: Sequence[Path] = (),
) -> Index:
    """Builds or replaces the index in `folder`, reusing vectors there or in `donors`. It keeps `source`."""
    folder = Path(folder)
    with layout.locked(folder):
        build = _Build(entities, folder, model, name_columns)
        build.write_names(lexical=model.needs_lexical)
        # Tokenising and clustering mostly run outside the interpreter, so they overlap with the reading of records.
        jobs = [build.write_token_vectors, *[build.write_records] * model.needs_lexical]
        build.steps.run("records", lambda: parallel.each(lambda write: write(), jobs, parallel.cores()))
        retriever = model.retriever
        manifest = {
            "retriever": retriever and retriever.fingerprint,
            "token_vectors": model.token_vectors and model.token_vectors.fingerprint,
            "source": source or {},
            "entities": len(build.store),
            "attributes": dict(build.counts),
            "names": build.naming.columns,
            "lexical": model.needs_lexical,
            "encoded": build.write_vectors(retriever, donors) if retriever else 0,
            "scann": build_shards(open_vectors(build.data, retriever), build.data, build.steps.run)
            if retriever
            else [],
        }
        build.steps.finish()
        layout.publish(build.data, manifest)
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
    if model.retriever:  # Token vectors are too quick to be worth sharing out.
        build = _Build(entities, Path(folder), model, name_columns)
        build.write_names(lexical=False)
        build.write_vectors(model.retriever, [], slice(share, None, shares))


def naming_of(store: Iterable[Entity], schema: Schema, name_columns: Sequence[str] | None, kb_name: str) -> Naming:
    """`store` can be read twice, and its first entities are a fair sample."""
    if name_columns:
        return Naming.parse(name_columns, schema, kb_name)
    sample = list(itertools.islice(store, _SAMPLE))
    return infer_naming(sample, lambda main: {main.written(entity)[0].casefold() for entity in store})


class _Build:
    """A new generation of an index, which starts with the entities."""

    def __init__(
        self, entities: Iterable[Entity], folder: Path, model: Model, name_columns: Sequence[str] | None
    ) -> None:
        self.data, self._model = layout.new_generation(folder), model
        kb_name = getattr(entities, "name", "the KB")
        try:
            stream = iter(_progress(entities, "reading"))
            if (first := next(stream, None)) is None:
                raise KbelError(f"{kb_name}: there are no entities. An index needs at least one.")
            self.counts = EntityStore.write(itertools.chain([first], stream), self.data)
            self.store, self._schema = EntityStore(self.data), by_frequency(self.counts)
            self.naming = naming_of(self.store, self._schema, name_columns, kb_name)
        except BaseException:
            shutil.rmtree(self.data)  # There is nothing to resume from yet.
            raise
        self._donors = layout.donors(folder, self.data)
        encoders = [part and part.fingerprint for part in (model.retriever, model.token_vectors)]
        self.steps = Steps(self.data, self._donors, [self.naming.columns, encoders, model.needs_lexical])

    def _names(self) -> NameTable:
        return NameTable.load(self.data / "names")

    def write_names(self, *, lexical: bool) -> None:
        def write() -> None:
            table, spelled, vocabulary = NameTable.build(_progress(self.store, "names", len(self.store)), self.naming)
            table.save(self.data / "names")
            if lexical:
                tokenizer = self._model.encoder.tokenizer
                NameSearch.build(table, spelled, vocabulary, tokenizer).save(self.data / "spelling")

        self.steps.run("spelling" if lexical else "names", write)

    def write_records(self) -> None:
        records, sample = _progress(self.store, "records", len(self.store)), list(itertools.islice(self.store, _SAMPLE))
        names = NameSearch.load(self.data / "spelling")
        RecordSearch.build(records, sample, self._schema, self.naming, self._names(), names).save(self.data / "records")
        SoundSearch.build(self._names(), self.store).save(self.data / "sounds")
        IdentifierSearch.build(self.store, sample).save(self.data / "identifiers")

    def write_token_vectors(self) -> None:
        """The sums of token vectors: for features, and for names unless a retriever has them."""
        if vectors := self._model.token_vectors:
            if self._model.needs_lexical:
                names = NameSearch.load(self.data / "spelling")
                Meanings.build(names, self.store, vectors).save(self.data / "meanings")
            if not self._model.retriever:
                name_clusters(self._names(), vectors).save(self.data / "clusters")

    def _token_chunks(self, retriever: "RetrieverStage", share: slice) -> Iterator[list[Tokens]]:
        unit = retriever.network.config.unit
        items: Any = self._names().texts if unit == "name" else self.store
        spell: Any = retriever.name_tokens if unit == "name" else retriever.entity_text(self._schema)
        stream = itertools.islice(_progress(items, "encoding", len(items)), share.start, None, share.step)
        return map(spell, itertools.batched(stream, _CHUNK[unit]))

    def write_vectors(self, retriever: "RetrieverStage", donors: Sequence[Path], share: slice = slice(None)) -> int:
        """Returns how many vectors the retriever had to compute."""
        return write_vectors(self._token_chunks(retriever, share), retriever, self.data, [*self._donors, *donors])
