"""A dataset's mentions, sampled by document and checked against its KB."""

import dataclasses
import hashlib
import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from kbel_jax.errors import KbelError
from kbel_jax.evaluation.labels import checked_labels
from kbel_jax.index.store import EntityStore, digest
from kbel_jax.records import Document, Mention
from kbel_jax.training.config import CorpusConfig, DatasetConfig
from kbel_jax.training.data.prepared import Kb, Prepared, key_of

log = logging.getLogger(__name__)


class Example(NamedTuple):
    """A mention whose entity is in the KB. Its text stays on disk."""

    documents: Sequence[Document]
    document: int
    start: int
    end: int
    gold: tuple[int, ...]  # Rows of the KB; any of them is right.


def mentions_of(examples: Sequence[Example]) -> list[Mention]:
    """Reads each document once."""
    places = {(example.documents, example.document) for example in examples}
    texts = {(documents, number): documents[number].text for documents, number in places}
    return [Mention(texts[e.documents, e.document], e.start, e.end) for e in examples]


@dataclasses.dataclass(frozen=True, eq=False)
class Split:
    examples: list[Example]
    digest: str
    counts: dict[str, Any]  # What was kept, and what was skipped and why.


@dataclasses.dataclass(frozen=True, eq=False)
class Dataset:
    name: str
    kb: Kb
    train: Split
    validation: Split

    @property
    def digest(self) -> str:
        return key_of(self.kb.digest, self.train.digest, self.validation.digest)

    @property
    def counts(self) -> dict[str, Any]:
        kb = {"entities": len(self.kb.entities), "attributes": len(self.kb.schema), "skipped": self.kb.skipped}
        return {"kb": kb, "train": self.train.counts, "validation": self.validation.counts}


def sampled(ids: Iterable[str], seed: int, most: int = 0) -> list[str]:
    """The distinct ids in a random order that does not depend on the file's. TAC lists a document once per query."""
    return sorted(set(ids), key=lambda name: digest(f"{seed} {name}".encode(errors="replace")))[: most or None]


class _Read(NamedTuple):
    """One document of a corpus, without its text."""

    id: str
    examples: list[Example]
    digest: int
    skipped: Counter[str]


def _read(documents: Sequence[Document], entities: EntityStore, refuse: bool) -> Iterator[_Read]:
    for number, document in enumerate(checked_labels(documents, entities) if refuse else documents):
        examples, skipped = [], Counter[str]()
        for span in document.spans or ():
            rows = tuple(row for row in map(entities.row, span.gold or ()) if row is not None)
            if rows:
                examples.append(Example(documents, number, span.start, span.end, rows))
            elif span.gold is None:
                skipped["mentions with no label"] += 1
            else:
                skipped["mentions whose gold id is not in the KB" if span.gold else "NIL mentions"] += 1
        content = repr((document.text, [example[2:] for example in examples]))
        yield _Read(document.id, examples, digest(content.encode()), skipped)


def _split(read: Sequence[_Read], ids: Sequence[str], reading: dict[str, Any]) -> Split:
    wanted = set(ids)
    kept = [document for document in read if document.id in wanted]
    examples = [example for document in kept for example in document.examples]
    skipped = sum((document.skipped for document in kept), Counter[str]())
    counts = {"documents": len(wanted), "mentions": len(examples), "skipped": skipped, "reader": reading}
    return Split(examples, hashlib.sha256(repr([d.digest for d in kept]).encode()).hexdigest()[:24], counts)


def load_dataset(name: str, config: DatasetConfig, prepared: Prepared) -> Dataset:
    for corpus in filter(lambda corpus: corpus.path, (config.train, config.validation)):
        prepared.reading(corpus)  # A wrong path should not cost the hours that a large KB takes.
    kb = prepared.kb(config.kb)

    def load(corpus: CorpusConfig) -> tuple[list[_Read], list[str], dict[str, Any]]:
        documents = prepared.documents(corpus)
        read = list(_read(documents, kb.entities, config.missing_gold == "refuse"))
        return read, sampled((d.id for d in read), config.sample_seed, corpus.max_documents), documents.reading

    read, ids, reading = load(config.train)
    held, rest = ids[: config.held_out], ids[config.held_out :]
    train = _split(read, rest[: max(1, round(config.share * len(rest)))], reading)
    if config.held_out and config.validation.path:
        raise KbelError(f"config.datasets.{name} has both held_out and a validation corpus. Keep one of the two.")
    validation = _split(*load(config.validation)) if config.validation.path else _split(read, held, {})
    for part, split in {"training": train, "validation": validation}.items():
        skipped = {**split.counts["reader"].get("skipped", {}), **split.counts["skipped"]}
        reasons = "".join(f"; skipped {count:,} {reason}" for reason, count in skipped.items())
        found = f"{len(split.examples):,} {part} mentions in {split.counts['documents']:,} documents{reasons}"
        if not split.examples and (split is train or config.held_out or config.validation.path):
            raise KbelError(f"config.datasets.{name}: {found}. Check that the labels are ids of this KB, and held_out.")
        log.info("%s: %s", name, found)
    return Dataset(name, kb, train, validation)
