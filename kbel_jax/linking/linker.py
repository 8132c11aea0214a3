"""The linker: retrieve, rerank, decide."""

import collections
import copy
import dataclasses
import functools
import itertools
import os
import shutil
import tempfile
import weakref
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np

from kbel_jax.arrays import top
from kbel_jax.detection.detect import Detection
from kbel_jax.index import folder as layout
from kbel_jax.index.index import Index
from kbel_jax.index.sources import cached_index, can_cache, index_kb, is_cached
from kbel_jax.index.update import Changes, update_index
from kbel_jax.linking.output import TOP_K, check_top_k
from kbel_jax.models.bundle import Model
from kbel_jax.readers.kb import KbOptions
from kbel_jax.readers.stream import count_notes
from kbel_jax.records import Candidate, Document, Entity, Link, Mention, Span
from kbel_jax.retrieval.fusion import Pool, Retrieval
from kbel_jax.retrieval.scope import Scope, Where
from kbel_jax.scoring.ranker import Reranking

_BATCH = 256  # Mentions.
_BATCH_CHARACTERS = 4_000_000

ModelSource = Model | str | os.PathLike[str] | None


def _open_model(model: ModelSource) -> Model:
    return model if isinstance(model, Model) else Model.load(model)


class _Scratch:
    """A private folder that goes when the last linker to hold it does."""

    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="kbel-"))
        weakref.finalize(self, shutil.rmtree, self.folder, ignore_errors=True)


class Linker:
    """Links mentions to one KB. A link depends on its own document alone. Threads may share a linker."""

    def __init__(self, index: Index, model: Model) -> None:
        self.index, self.model = index, model
        self._scope = Scope(index.dense)
        self._retrieval, self._reranking = Retrieval(index, model), Reranking(index, model)
        self._detection = Detection(index, model.retriever.tokenizer)
        self._conditions: tuple[Where, ...] = ()
        self._scratch: _Scratch | None = None

    @classmethod
    def from_kb(
        cls,
        kb: Any,
        *,
        model: ModelSource = None,
        name_columns: Sequence[str] | None = None,
        out: str | os.PathLike[str] | None = None,
        **options: Any,
    ) -> Self:
        """Indexes a file, a folder, dicts or a DataFrame; `options` are those of `KbOptions`, such as `id_column`.

        The index goes to `out`. Without it, a file's index is cached and any other lasts as long as the program needs.
        """
        model, settings = _open_model(model), KbOptions(**options)
        name_columns = [name_columns] if isinstance(name_columns, str) else name_columns
        if out is not None:
            return cls(index_kb(kb, Path(out), model, settings, name_columns), model)
        if can_cache(kb):
            return cls(cached_index(Path(kb), model, settings, name_columns), model)
        scratch = _Scratch()
        linker = cls(index_kb(kb, scratch.folder, model, settings, name_columns), model)
        linker._scratch = scratch
        return linker

    @classmethod
    def load(cls, index: str | os.PathLike[str], *, model: ModelSource = None) -> Self:
        """Opens a saved index, with the model that built it."""
        model = _open_model(model)
        return cls(Index.load(index, model), model)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Copies the index to a folder that `Linker.load` and `--index` open."""
        layout.copy(self.index.folder, self.index.manifest, Path(folder))

    def update(self, upsert: Any = None, delete: Iterable[str] | str = (), **options: Any) -> Changes:
        """Adds or replaces the entities of `upsert`, which is anything that `from_kb` takes, and deletes ids.

        A saved index changes on disk. A cached one stands for the KB's file, so this linker gets a copy to change.
        """
        ids = [str(key) for key in ([delete] if isinstance(delete, str | int) else delete)]
        folder, scratch = self.index.folder, self._scratch
        if is_cached(self.index):
            scratch = _Scratch()
            self.save(folder := scratch.folder)
        index, changes = update_index(folder, self.model, upsert, ids, KbOptions(**options))
        vars(self).update(vars(self._over(index)), _scratch=scratch)  # In one step, for the threads that are linking.
        return changes

    def newest(self) -> Self:
        """This linker, or another like it if its index has been updated or rebuilt since it was opened."""
        if layout.read_manifest(self.index.folder).get("data") == self.index.manifest["data"]:
            return self
        return self._over(Index.load(self.index.folder, self.model))

    def _over(self, index: Index) -> Self:
        linker = type(self)(index, self.model)
        linker._scratch = self._scratch
        return functools.reduce(type(self).where, self._conditions, linker)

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

    @property
    def scope(self) -> Scope:
        return self._scope

    def __len__(self) -> int:
        return len(self.index.entities) if self._scope.rows is None else int(self._scope.rows.sum())

    def entity(self, entity_id: str) -> Entity | None:
        row = self.index.entities.row(entity_id)
        return self.index.entities[row] if row is not None and self._scope.allows(row) else None

    def name(self, entity: Entity) -> str:
        return self.index.naming.written(entity)[0]

    def where(self, conditions: Where) -> Self:
        """A linker over only the entities that match, such as `{"country": "France"}`. It shares this one's index."""
        narrowed = copy.copy(self)
        if conditions:
            narrowed._scope = self._scope.where(self.index, conditions, self.model.retriever.network.config.unit)
            narrowed._conditions = (*self._conditions, dict(conditions))
        return narrowed

    def find(self, text: str, *, ordinary_words: bool | None = None) -> tuple[Span, ...]:
        """Where a text mentions the KB's names. `ordinary_words`: whether "fever" may name Fever; None infers it."""
        linker = copy.copy(self)
        return linker._detection.spans(text, linker._scope.names, ordinary_words)

    def link_text(self, text: str, *, top_k: int = TOP_K, ordinary_words: bool | None = None) -> list[Link]:
        """Finds the mentions in a text, and links them."""
        return next(self.link_documents([Document(None, text)], top_k=top_k, ordinary_words=ordinary_words))[1]

    def link(self, mention: Mention | str, *, top_k: int = TOP_K) -> Link:
        return next(self.link_all([mention], top_k=top_k))

    def link_all(self, mentions: Iterable[Mention | str], *, top_k: int = TOP_K) -> Iterator[Link]:
        """One link for each mention, in order. A string is a mention without context."""
        check_top_k(top_k)
        size = max(self.model.linking.candidates, top_k)
        for batch in itertools.batched((Mention(m) if isinstance(m, str) else m for m in mentions), _BATCH):
            linker = copy.copy(self)  # An update must not change the index in the middle of a batch.
            pools = linker.retrieve(batch, size)
            for mention, pool, belief in zip(batch, pools, linker._reranking(batch, pools, size), strict=True):
                yield linker._decide(mention, pool, belief, top_k)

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
        mentions = characters = 0
        for document in itertools.chain(documents, [None]):
            if document is not None:
                if document.spans is None:
                    spans = self.find(document.text, ordinary_words=ordinary_words)
                    document = dataclasses.replace(document, spans=spans)
                waiting.append(document)
                mentions, characters = mentions + max(1, len(document.spans or ())), characters + len(document.text)
            if document is None or mentions >= _BATCH or characters >= _BATCH_CHARACTERS:
                links = self.link_all([mention for held in waiting for mention in held.mentions()], top_k=top_k)
                while waiting:
                    held = waiting.popleft()
                    own = itertools.islice(links, len(held.spans or ()))
                    yield held, own
                    collections.deque(own, maxlen=0)  # Links that were left unread must not pass to the next document.
                mentions = characters = 0

    def retrieve(self, mentions: Sequence[Mention], size: int) -> list[Pool]:
        """The first stage alone: up to `size` candidates for each mention."""
        return self._retrieval.pools(mentions, size, self._scope)

    def _decide(self, mention: Mention, pool: Pool, belief: np.ndarray, top_k: int) -> Link:
        best = top(belief[:-1], top_k)  # Pools are in row order, which therefore breaks ties.
        probabilities = np.exp(np.minimum(belief, 0)).round(6)
        ids, names = self.index.entities.ids.take(pool.rows[best]), self.index.names.texts.take(pool.names[best, -1])
        candidates = tuple(map(Candidate, ids, names, probabilities[best].tolist()))
        is_nil = belief[-1] > belief[best[0]]
        entity, confidence = (None, float(probabilities[-1])) if is_nil else (ids[0], candidates[0].score)
        return Link(mention.start, mention.end, mention.surface, entity, confidence, candidates)
