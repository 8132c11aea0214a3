"""The folder of prepared data. Everything in it is named by what it was made from, so any runs can share it.

kbs/<key>/              a KB's entities, for reading by row
tfds/                   corpora
indexes/<key>/          a KB's index under one retriever
candidates/<key>.npy    the candidates of a set of mentions
"""

import contextlib
import dataclasses
import functools
import hashlib
import itertools
import json
import logging
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import filelock

from kbel_jax import storage
from kbel_jax.cluster.hosts import on_first_host
from kbel_jax.cluster.work import index_on_all_hosts
from kbel_jax.errors import KbelError
from kbel_jax.index.index import Index
from kbel_jax.index.sources import stamp_of
from kbel_jax.index.store import EntityStore
from kbel_jax.index.upgrade import open_index
from kbel_jax.inputs.entities import Schema, by_frequency
from kbel_jax.models.bundle import Model
from kbel_jax.readers.corpus import CorpusOptions
from kbel_jax.readers.kb import KnowledgeBase, read_kb
from kbel_jax.records import Entity
from kbel_jax.training.config import CorpusConfig, Folders, KbConfig
from kbel_jax.training.data.builders import CorpusSource, Documents, builder_for

FORMAT_VERSION = 1

log = logging.getLogger(__name__)


def key_of(*parts: Any) -> str:
    return hashlib.sha256(json.dumps([FORMAT_VERSION, *parts], sort_keys=True).encode()).hexdigest()[:24]


@dataclasses.dataclass(frozen=True, eq=False)
class Kb:
    config: KbConfig
    entities: EntityStore
    attributes: dict[str, int]  # How many entities have each.
    digest: str  # Of the entities, wherever they were read from.
    skipped: dict[str, int]

    @functools.cached_property
    def schema(self) -> Schema:
        return by_frequency(self.attributes)


class _Stored(KnowledgeBase):
    """Spares an index the reading of the source, which takes hours for Wikidata."""

    def __init__(self, kb: Kb) -> None:
        super().__init__(kb.config.path)
        self._entities = kb.entities

    def records(self) -> Iterator[Entity]:
        return self._entities.in_kb_order()


def _write_kb(entities: Iterable[Entity], skipped: Mapping[str, int], folder: Path) -> None:
    """A reader fills in `skipped` as it goes."""
    attributes = EntityStore.write(entities, folder)
    with (folder / "entities.jsonl").open("rb") as lines:
        digest = hashlib.file_digest(lines, "sha256").hexdigest()[:24]
    contents = {"attributes": attributes, "digest": digest, "skipped": skipped}
    storage.write_manifest(folder, "kb", FORMAT_VERSION, contents)


class Prepared:
    """Every host calls each method together. Runs that share one of these open each source once."""

    def __init__(self, folders: Folders, workdir: Path) -> None:
        self.folders = folders
        self.root = Path(folders.prepared).expanduser().absolute() if folders.prepared else workdir.absolute() / "data"
        self.kb, self.documents = functools.cache(self._kb), functools.cache(self._documents)

    def existing(self, path: str, fix: str = "Correct the path in the config, or config.folders.manual.") -> Path:
        if not (source := self.folders.source(path)).exists():
            raise KbelError(f"{source}: no such file or folder. {fix}")
        return source

    def reading(self, corpus: CorpusConfig) -> tuple[Path, CorpusOptions]:
        """The corpus's path and options, with every path in them checked."""
        path = self.existing(corpus.path, builder_for(corpus.options).MANUAL_DOWNLOAD_INSTRUCTIONS)
        helpers = {name: getattr(corpus.options, name) for name in ("wikidata", "mapping")}
        found: Any = {name: str(self.existing(helper)) if helper else None for name, helper in helpers.items()}
        return path, dataclasses.replace(corpus.options, **found)

    @contextlib.contextmanager
    def _alone(self, key: str) -> Iterator[None]:
        """Another job that shares the folder may be preparing the same thing."""
        (self.root / "locks").mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(self.root / "locks" / key):
            yield

    def _once(self, parts: Callable[[], Any], prepare: Callable[[str], None]) -> str:
        def work() -> str:
            key = key_of(parts())
            with self._alone(key):
                prepare(key)
            return key

        return on_first_host(work)

    def _stored(self, config: KbConfig, parts: Callable[[], Any], write: Callable[[Path], None]) -> Kb:
        def prepare(key: str) -> None:
            if not storage.holds(self.root / "kbs" / key, "kb"):
                with storage.replacing_folder(self.root / "kbs" / key, "kb") as folder:
                    write(folder)

        folder = self.root / "kbs" / self._once(parts, prepare)
        manifest = storage.read_manifest(folder, "kb", FORMAT_VERSION, "Delete it, and it is prepared again.")
        return Kb(config, EntityStore(folder), manifest["attributes"], manifest["digest"], manifest["skipped"])

    def _kb(self, config: KbConfig) -> Kb:
        source = self.existing(config.path)

        def write(folder: Path) -> None:
            log.info("%s: reading the KB", source)
            reader = read_kb(source, config.options)
            _write_kb(reader, reader.skipped, folder)
            for note in reader.notes:
                log.info("  %s", note)

        return self._stored(config, lambda: (stamp_of(source), dataclasses.asdict(config.options)), write)

    def subset(self, kb: Kb, rows: Collection[int], size: int) -> Kb:
        """A KB of these `rows`, filled up to `size` with others. Rows are in random order, so the first will do."""
        others = (row for row in range(len(kb.entities)) if row not in rows)
        kept = sorted([*rows, *itertools.islice(others, max(0, size - len(rows)))])
        skipped = kb.skipped | {"entities beyond max_entities": len(kb.entities) - len(kept)}
        entities = map(kb.entities.__getitem__, kept)
        return self._stored(kb.config, lambda: (kb.digest, kept), lambda folder: _write_kb(entities, skipped, folder))

    def _documents(self, corpus: CorpusConfig) -> Documents:
        path, options = self.reading(corpus)

        def builder(key: str) -> Any:
            source = CorpusSource(name=f"corpus_{key}", path=path, options=options)
            return builder_for(options)(data_dir=self.root / "tfds", config=source)

        def parts() -> Any:
            sources = [Path(source) for source in (path, options.wikidata, options.mapping) if source]
            return list(map(stamp_of, sources)), dataclasses.asdict(options)

        return Documents(builder(self._once(parts, lambda key: builder(key).prepare())))

    def index(self, kb: Kb, model: Model) -> Index:
        names = kb.config.name_columns or None
        folder = self.root / "indexes" / key_of(kb.digest, names, model.encoder.fingerprint, model.needs_lexical)
        if not on_first_host(lambda: storage.holds(folder, "index")):
            log.info("%s: encoding %s entities", kb.config.path, f"{len(kb.entities):,}")
            index_on_all_hosts(_Stored(kb), folder, model, kb.config.options, names)
        index = open_index(folder, model)
        log.info("%s: %s", kb.config.path, index.dense.note)
        return index
