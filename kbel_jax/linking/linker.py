"""The linker: what a program holds to link mentions to one KB."""

import collections
import dataclasses
import functools
import itertools
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Self

from kbel_jax.errors import KbelError
from kbel_jax.index import folder as layout
from kbel_jax.index.index import Index
from kbel_jax.index.sources import cached_index, can_cache, index_kb, is_cached
from kbel_jax.index.update import Changes, update_index
from kbel_jax.index.upgrade import open_index
from kbel_jax.linking.batches import WINDOW_CHARACTERS, Run, windows
from kbel_jax.linking.output import TOP_K
from kbel_jax.linking.pipeline import Pipeline
from kbel_jax.models.bundle import DEFAULT, Model
from kbel_jax.readers.kb import KbOptions
from kbel_jax.readers.stream import count_notes
from kbel_jax.records import Document, Entity, Link, Mention, Span
from kbel_jax.retrieval.scope import Conditions, Scope, Where, conditions_of
from kbel_jax.storage import MANIFEST, Scratch

ModelSource = Model | str | os.PathLike[str] | None


def _open_model(model: ModelSource) -> Model:
    return model if isinstance(model, Model) else Model.load(model)


@functools.lru_cache(maxsize=4)  # A pool's worker is sent the linker again with each task.
def _reopened(
    index: Path, model: Path | None, conditions: Conditions, versions: object, careful: bool = False
) -> Pipeline:
    opened = Model.load(model)
    return Pipeline(open_index(index, opened), opened, conditions, careful)


def _unpickled(*reference: Any) -> "Linker":
    return Linker._over(_reopened(*reference), None)


class Linker:
    """Links mentions to one KB. A link depends on its own document alone. Threads may share a linker."""

    def __init__(self, index: Index, model: Model, *, careful: bool = False) -> None:
        # An update replaces it in one step, for the threads that are linking.
        self._pipeline = Pipeline(index, model, careful=careful)
        self._scratch: Scratch | None = None

    @classmethod
    def _over(cls, pipeline: Pipeline, scratch: Scratch | None) -> Self:
        linker = cls.__new__(cls)
        linker._pipeline, linker._scratch = pipeline, scratch
        return linker

    @classmethod
    def from_kb(
        cls,
        kb: Any,
        *,
        model: ModelSource = None,
        name_columns: Sequence[str] | None = None,
        out: str | os.PathLike[str] | None = None,
        careful: bool = False,
        **options: Any,
    ) -> Self:
        """Indexes a file, a folder, dicts or a DataFrame; `options` are those of `KbOptions`, such as `id_column`.

        The index goes to `out`. Without it, a file's index is cached and any other lasts as long as the program needs.
        With `careful`, a cross-encoder reads the doubtful mentions.
        """
        model, settings = _open_model(model), KbOptions(**options)
        name_columns = [name_columns] if isinstance(name_columns, str) else name_columns
        if out is not None:
            return cls(index_kb(kb, Path(out), model, settings, name_columns), model, careful=careful)
        if can_cache(kb):
            return cls(cached_index(Path(kb), model, settings, name_columns), model, careful=careful)
        scratch = Scratch()
        index = index_kb(kb, scratch.folder, model, settings, name_columns)
        return cls._over(Pipeline(index, model, careful=careful), scratch)

    @classmethod
    def load(cls, index: str | os.PathLike[str], *, model: ModelSource = None, careful: bool = False) -> Self:
        """Opens a saved index, with the model that built it."""
        model = _open_model(model)
        return cls(open_index(index, model), model, careful=careful)

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle names the folders of the index and the model, and holds neither."""
        index, model = self.index, self.model.folder
        if model is None:
            raise KbelError("this linker's model is only in memory. Save the model, and open it from its folder.")
        if self._scratch:
            self._scratch.kept()
        versions = index.manifest["data"], (model / MANIFEST).stat().st_mtime_ns
        folder = (index.original or index.folder).resolve()
        careful = self._pipeline.careful
        return _unpickled, (folder, None if model == DEFAULT else model, self.scope.conditions, versions, careful)

    def __copy__(self) -> Self:
        return self._over(self._pipeline, self._scratch)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Copies the index to a folder that `Linker.load` and `--index` open."""
        layout.copy(self.index.folder, self.index.manifest, Path(folder))

    def update(self, upsert: Any = None, delete: Iterable[str] | str = (), **options: Any) -> Changes:
        """Adds or replaces the entities of `upsert`, which is anything that `from_kb` takes, and deletes ids.

        A saved index changes on disk. A cached one stands for the KB's file, so this linker gets a copy to change.
        """
        ids = [str(key) for key in ([delete] if isinstance(delete, str | int) else delete)]
        folder, scratch = self.index.original or self.index.folder, self._scratch
        if is_cached(folder):
            scratch = Scratch()
            self.save(folder := scratch.folder)
        index, changes = update_index(folder, self.model, upsert, ids, KbOptions(**options))
        self._pipeline, self._scratch = self._pipeline.over(index), scratch
        return changes

    def newest(self) -> Self:
        """This linker, or another like it if its index has been updated or rebuilt since it was opened."""
        if self.index.is_newest():
            return self
        index = open_index(self.index.original or self.index.folder, self.model)
        return self._over(self._pipeline.over(index), self._scratch)

    def where(self, conditions: Where) -> Self:
        """A linker over only the entities that match, such as `{"country": "France"}`. It shares this one's index."""
        pipeline = self._pipeline
        if conditions:
            pipeline = pipeline.over(pipeline.index, conditions_of(conditions))
        return self._over(pipeline, self._scratch)

    @property
    def index(self) -> Index:
        return self._pipeline.index

    @property
    def model(self) -> Model:
        return self._pipeline.model

    @property
    def scope(self) -> Scope:
        return self._pipeline.scope

    @property
    def notes(self) -> list[str]:
        """What was inferred about the KB, a line each."""
        source, names = self.index.manifest["source"], ", ".join(f'"{label}"' for label in self.index.naming.labels)
        skipped = count_notes("Skipped", source.get("skipped", {}))
        return [*source.get("notes", []), f"Names: {names or 'the ids'} (--name-columns).", *skipped]

    @property
    def kb_name(self) -> str:
        """The KB's file name, without the folders, which are nobody else's business."""
        source = self.index.manifest["source"]
        return Path(source.get("file") or source.get("name") or self.index.folder).name

    def __len__(self) -> int:
        return len(self.index.entities) if self.scope.rows is None else int(self.scope.rows.sum())

    def entity(self, entity_id: str) -> Entity | None:
        pipeline = self._pipeline
        row = pipeline.index.entities.row(entity_id)
        return pipeline.index.entities[row] if row is not None and pipeline.scope.allows(row) else None

    def name(self, entity: Entity) -> str:
        return self.index.naming.written(entity)[0]

    def find(self, text: str, *, ordinary_words: bool | None = None) -> tuple[Span, ...]:
        """Where a text mentions the KB's names. `ordinary_words`: whether "fever" may name Fever; None infers it."""
        pipeline = self._pipeline
        return pipeline.detection.spans(text, pipeline.scope.names, ordinary_words)

    def link_text(self, text: str, *, top_k: int = TOP_K, ordinary_words: bool | None = None) -> list[Link]:
        """Finds the mentions in a text, and links them."""
        return next(self.link_documents([Document(None, text)], top_k=top_k, ordinary_words=ordinary_words))[1]

    def link(self, mention: Mention | str, *, top_k: int = TOP_K) -> Link:
        return next(self.link_all([mention], top_k=top_k))

    def link_all(self, mentions: Iterable[Mention | str], *, top_k: int = TOP_K) -> Iterator[Link]:
        """One link for each mention, in order. A string is a mention without context."""
        return self._linked((Mention(m) if isinstance(m, str) else m for m in mentions), Run(top_k))

    def _linked(self, mentions: Iterable[Mention], run: Run) -> Iterator[Link]:
        for window in windows(mentions, run.window):
            yield from run.link(self._pipeline, window)

    def link_documents(
        self, documents: Iterable[Document], *, top_k: int = TOP_K, ordinary_words: bool | None = None
    ) -> Iterator[tuple[Document, list[Link]]]:
        """Each document, with a link for each of its spans, which are found if it has none. Memory does not grow."""
        for document, links in self.stream_documents(documents, top_k=top_k, ordinary_words=ordinary_words):
            yield document, list(links)

    def stream_documents(
        self, documents: Iterable[Document], *, top_k: int = TOP_K, ordinary_words: bool | None = None
    ) -> Iterator[tuple[Document, Iterator[Link]]]:
        """`link_documents` for very long documents: links are made as they are read, until the next document."""
        waiting: collections.deque[Document] = collections.deque()
        run, mentions, characters = Run(top_k), 0, 0
        for document in itertools.chain(documents, [None]):
            if document is not None:
                if document.spans is None:
                    spans = self.find(document.text, ordinary_words=ordinary_words)
                    document = dataclasses.replace(document, spans=spans)
                waiting.append(document)
                mentions, characters = mentions + max(1, len(document.spans or ())), characters + len(document.text)
            if document is None or mentions >= run.window or characters >= WINDOW_CHARACTERS:
                links = self._linked([mention for held in waiting for mention in held.mentions()], run)
                while waiting:
                    held = waiting.popleft()
                    own = itertools.islice(links, len(held.spans or ()))
                    yield held, own
                    collections.deque(own, maxlen=0)  # Links that were left unread must not pass to the next document.
                mentions = characters = 0
