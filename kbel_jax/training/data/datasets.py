"""A dataset's mentions, sampled by document and checked against its KB."""

import dataclasses
import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from kbel_jax.errors import KbelError
from kbel_jax.evaluation.labels import checked_labels
from kbel_jax.index.store import EntityStore, digest
from kbel_jax.records import Document, Mention, Span
from kbel_jax.training.config import CorpusConfig, DatasetConfig
from kbel_jax.training.data.builders import Documents
from kbel_jax.training.data.prepared import Kb, Prepared, key_of

NIL, NOT_IN_KB = "NIL mentions", "mentions whose gold id is not in the KB"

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


class Sample(NamedTuple):
    """Some documents of a corpus."""

    documents: Documents
    ids: list[str]

    @classmethod
    def of(cls, corpus: CorpusConfig, seed: int, prepared: Prepared) -> "Sample":
        documents = prepared.documents(corpus)
        return cls(documents, sampled((document.id for document in documents.outlines), seed, corpus.max_documents))

    def outlines(self) -> dict[int, Document]:
        wanted = set(self.ids)
        return {number: outline for number, outline in enumerate(self.documents.outlines) if outline.id in wanted}

    def split(self, entities: EntityStore) -> Split:
        examples, texts, skipped = [], [], Counter[str]()
        for number, outline in self.outlines().items():
            for span in outline.spans or ():
                if rows := _gold_rows(span, entities):
                    examples.append(Example(self.documents, number, span.start, span.end, rows))
                    texts.append(outline.text)
                else:
                    skipped["mentions with no label" if span.gold is None else NOT_IN_KB if span.gold else NIL] += 1
        counts = {"documents": len(self.ids), "mentions": len(examples), "skipped": skipped}
        content = key_of(texts, [example[2:] for example in examples])
        return Split(examples, content, counts | {"reader": self.documents.reading})


def _gold_rows(span: Span, entities: EntityStore) -> tuple[int, ...]:
    return tuple(row for row in map(entities.row, span.gold or ()) if row is not None)


def _fitted_kb(config: DatasetConfig, samples: Sequence[Sample], prepared: Prepared) -> Kb:
    """The KB that the labels are checked against and, under `max_entities`, cut to."""
    kb = prepared.kb(config.kb)
    outlines = [outline for sample in samples for outline in sample.outlines().values()]
    if config.missing_gold == "refuse":
        outlines = list(checked_labels(outlines, kb.entities))
    if not 0 < config.max_entities < len(kb.entities):
        return kb
    gold = {row for outline in outlines for span in outline.spans or () for row in _gold_rows(span, kb.entities)}
    return prepared.subset(kb, gold, config.max_entities)


def load_dataset(name: str, config: DatasetConfig, prepared: Prepared) -> Dataset:
    corpora = [corpus for corpus in (config.train, config.validation) if corpus.path]
    for corpus in corpora:  # A wrong path should not cost the hours that a large KB takes.
        prepared.reading(corpus)
    prepared.existing(config.kb.path)
    samples = [Sample.of(corpus, config.sample_seed, prepared) for corpus in corpora]
    kb, (documents, ids) = _fitted_kb(config, samples, prepared), samples[0]
    held, rest = ids[: config.held_out], ids[config.held_out :]
    train = Sample(documents, rest[: max(1, round(config.share * len(rest)))]).split(kb.entities)
    validation = (samples[1] if config.validation.path else Sample(documents, held)).split(kb.entities)
    validates = config.held_out or config.validation.path
    for part, split in ({"training": train} | ({"validation": validation} if validates else {})).items():
        skipped = {**split.counts["reader"].get("skipped", {}), **split.counts["skipped"]}
        reasons = "".join(f"; skipped {count:,} {reason}" for reason, count in skipped.items())
        found = f"{len(split.examples):,} {part} mentions in {split.counts['documents']:,} documents{reasons}"
        if not split.examples:
            raise KbelError(f"config.datasets.{name}: {found}. Check that the labels are ids of this KB, and held_out.")
        log.info("%s: %s", name, found)
    return Dataset(name, kb, train, validation)
