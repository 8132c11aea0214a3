"""An open index."""

import dataclasses
import os
from pathlib import Path
from typing import Any, Protocol, Self

import numpy as np

from kbel_jax.arrays import Hits
from kbel_jax.errors import KbelError
from kbel_jax.index import folder as layout
from kbel_jax.index.clusters import ClusterSearch
from kbel_jax.index.identifiers import IdentifierSearch
from kbel_jax.index.names import NameSearch, NameTable
from kbel_jax.index.records import RecordSearch
from kbel_jax.index.sounds import SoundSearch
from kbel_jax.index.store import EntityStore
from kbel_jax.index.sums import Meanings, name_clusters
from kbel_jax.index.vectors import open_vectors
from kbel_jax.inputs.entities import Schema, by_frequency
from kbel_jax.inputs.names import Naming
from kbel_jax.models.bundle import Model


class VectorSearch(Protocol):
    @property
    def note(self) -> str:
        """Which search this is, for the log."""

    def among(self, subset: np.ndarray) -> Self:
        """A search of the vectors that have these sorted numbers."""

    def vectors_of(self, numbers: np.ndarray) -> np.ndarray:
        """In float32, as queries."""

    def nearest(self, queries: np.ndarray, count: int) -> Hits:
        """Best first."""

    def similarities(self, queries: np.ndarray, numbers: np.ndarray) -> np.ndarray:
        """[queries, V], for `numbers` of that shape."""


@dataclasses.dataclass(frozen=True)
class Lexical:
    names: NameSearch
    records: RecordSearch
    meanings: Meanings
    sounds: SoundSearch
    identifiers: IdentifierSearch


def another_model(folder: Path) -> KbelError:
    return KbelError(
        f"{folder}: this index was built with another model. Pass the --model that built it, "
        "or run `kbel index` again with this one."
    )


@dataclasses.dataclass(frozen=True, eq=False)
class Index:
    folder: Path
    manifest: dict[str, Any]
    entities: EntityStore
    names: NameTable
    dense: VectorSearch  # Over names, or over entities if the retriever's `unit` says so.
    lexical: Lexical | None  # Absent if the model that built the index has no use for it.
    original: Path | None = None  # The user's folder, if that is read-only and `folder` its upgraded copy.

    @property
    def schema(self) -> Schema:
        return by_frequency(self.manifest["attributes"])

    @property
    def naming(self) -> Naming:
        return Naming(tuple(map(tuple, self.manifest["names"])))

    def is_newest(self) -> bool:
        """Whether no writer has replaced it since it was opened."""
        opened = self.manifest["source"]["upgraded"] if self.original else self.manifest["data"]
        return bool(layout.read_manifest(self.original or self.folder).get("data") == opened)

    @classmethod
    def load(cls, folder: str | os.PathLike[str], model: Model) -> "Index":
        """Opens an index of today's format. `upgrade.open_index` opens any."""
        folder = Path(folder)
        while True:
            manifest = layout.read_manifest(folder)
            try:
                return cls._open(folder, manifest, model)
            except (KbelError, OSError, KeyError, TypeError, AttributeError, ValueError, RuntimeError) as error:
                if layout.read_manifest(folder) != manifest:
                    continue  # A writer replaced the data while it was being opened.
                if isinstance(error, KbelError):
                    raise
                raise layout.damaged(folder, f"{error!r:.200}") from error

    @classmethod
    def _open(cls, folder: Path, manifest: dict[str, Any], model: Model) -> "Index":
        retriever, vectors = model.retriever, model.token_vectors
        if manifest["retriever"] != (retriever and retriever.fingerprint) or model.needs_lexical > manifest["lexical"]:
            raise another_model(folder)
        data = layout.verified_data(folder, manifest)
        entities, names, lexical = EntityStore(data), NameTable.load(data / "names"), None
        # Sums of token vectors take seconds, so an index serves a model with other token vectors too.
        has_sums = vectors is not None and manifest["token_vectors"] == vectors.fingerprint
        if manifest["lexical"]:
            search = NameSearch.load(data / "spelling")
            meanings = Meanings.load(data / "meanings") if has_sums else Meanings.build(search, entities, vectors)
            sounds, identifiers = SoundSearch.load(data / "sounds"), IdentifierSearch.load(data / "identifiers")
            lexical = Lexical(search, RecordSearch.load(data / "records"), meanings, sounds, identifiers)
        dense: VectorSearch
        if retriever:
            from kbel_jax.index.dense import DenseSearch  # It imports JAX.

            dense = DenseSearch.open(open_vectors(data, retriever), data, manifest["scann"])
        else:
            assert vectors
            dense = ClusterSearch.load(data / "clusters") if has_sums else name_clusters(names, vectors)
        return cls(folder, manifest, entities, names, dense, lexical)
