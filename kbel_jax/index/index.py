"""An open index."""

import dataclasses
import os
from pathlib import Path
from typing import Any

from kbel_jax.errors import KbelError
from kbel_jax.index import folder as layout
from kbel_jax.index.dense import DenseSearch
from kbel_jax.index.names import NameSearch, NameTable
from kbel_jax.index.records import RecordSearch
from kbel_jax.index.store import EntityStore
from kbel_jax.index.vectors import open_sketches, open_vectors
from kbel_jax.inputs.entities import Schema, by_frequency
from kbel_jax.inputs.names import Naming
from kbel_jax.models.bundle import Model
from kbel_jax.models.token_vectors import Sketch


@dataclasses.dataclass(frozen=True)
class Lexical:
    names: NameSearch
    records: RecordSearch


@dataclasses.dataclass(frozen=True, eq=False)
class Index:
    folder: Path
    manifest: dict[str, Any]
    entities: EntityStore
    names: NameTable
    dense: DenseSearch  # Over names or over entities, as the retriever's `unit` says.
    sketch: Sketch | None  # What made the vectors, if the retriever did not.
    lexical: Lexical | None  # Absent if the model that built the index has no use for it.

    @property
    def schema(self) -> Schema:
        return by_frequency(self.manifest["attributes"])

    @property
    def naming(self) -> Naming:
        return Naming(tuple(map(tuple, self.manifest["names"])))

    @classmethod
    def load(cls, folder: str | os.PathLike[str], model: Model) -> "Index":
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
                raise KbelError(f"{folder}: this index is damaged ({error!r:.200}). {layout.REBUILD}") from error

    @classmethod
    def _open(cls, folder: Path, manifest: dict[str, Any], model: Model) -> "Index":
        if manifest["retriever"] != model.retriever.fingerprint or (model.needs_lexical and not manifest["lexical"]):
            raise KbelError(
                f"{folder}: this index was built with another model. Pass the --model that built it, "
                "or run `kbel index` again with this one."
            )
        data = layout.verified_data(folder, manifest)
        lexical = manifest["lexical"] and Lexical(
            NameSearch.load(data / "spelling"), RecordSearch.load(data / "records")
        )
        sketch = Sketch.load(data) if manifest["sketched"] else None
        vectors = open_sketches(data, sketch) if sketch else open_vectors(data, model.retriever)
        dense = DenseSearch.open(vectors, data, manifest["scann"])
        return cls(folder, manifest, EntityStore(data), NameTable.load(data / "names"), dense, sketch, lexical or None)
