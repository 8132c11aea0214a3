"""Other KBs made from one: smaller, with columns dropped and renamed, synonyms held out and answers deleted."""

import dataclasses
import itertools
import random
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from kbel_jax.index.index import Index
from kbel_jax.linking.linker import Linker
from kbel_jax.models.bundle import Model
from kbel_jax.records import Document, Entity, Span
from kbel_jax.training.ranker.mentions import MentionWriter
from kbel_jax.training.ranker.token_vectors import is_reserved

_NEIGHBOURS = 10
_LARGE, _ORDINARY_NILS = 300, 0.35  # Entities; and the share of such NILs that a task of that size keeps.
_CONSONANTS = "bcdfghjklmnpqrtvwxz"  # Without the "s" of plurals.


@dataclasses.dataclass(frozen=True)
class Task:
    entities: list[Entity]
    documents: list[Document]
    name_columns: list[str] | None = None
    index: Index | None = None  # A KB that has an index already lists no `entities`.

    def linker(self, model: Model) -> Linker:
        if self.index:
            return Linker(self.index, model)
        return Linker.from_kb(self.entities, model=model, name_columns=self.name_columns)

    def without(self, share: float, rng: random.Random) -> "Task":
        """Deletes a share of the right answers from the KB, which makes their mentions NIL."""
        used = sorted(
            {gold for document in self.documents for span in document.spans or () for gold in span.gold or ()}
        )
        gone = set(rng.sample(used, int(share * len(used))))
        return self._among([entity for entity in self.entities if entity.id not in gone])

    def covering(self, rng: random.Random) -> "Task":
        """With few NILs that are in ordinary words. A large KB lacks many names, but few of its field's concepts."""

        def is_kept(text: str, span: Span) -> bool:
            return bool(span.gold) or not text[span.start : span.end].islower() or rng.random() < _ORDINARY_NILS

        if len(self.entities) < _LARGE:
            return self
        kept = ((one, tuple(span for span in one.spans or () if is_kept(one.text, span))) for one in self.documents)
        return dataclasses.replace(self, documents=[dataclasses.replace(one, spans=own) for one, own in kept if own])

    def enciphered(self, rng: random.Random) -> "Task":
        """As in a language that the model does not know: the same spellings meet, and no meaning does."""
        letters = "".join(rng.sample(_CONSONANTS, len(_CONSONANTS)))
        cipher = str.maketrans(_CONSONANTS + _CONSONANTS.upper(), letters + letters.upper())
        entities = [
            Entity(e.id, {a: tuple(value.translate(cipher) for value in values) for a, values in e.attributes.items()})
            for e in self.entities
        ]
        documents = [dataclasses.replace(one, text=one.text.translate(cipher)) for one in self.documents]
        return Task(entities, documents, self.name_columns)

    def piece(self, rng: random.Random) -> "Task":
        """A KB of 1 to 12 of the answers, their mentions, and about as many mentions that it lacks."""
        used = {gold for document in self.documents for span in document.spans or () for gold in span.gold or ()}
        answers = [entity for entity in self.entities if entity.id in used]
        task = self._among(rng.sample(answers, min(len(answers), rng.choice([1, 1, 2, 3, 5, 8, 12]))))
        inside = [document for document in task.documents if any(span.gold for span in document.spans or ())]
        return dataclasses.replace(task, documents=inside[:12] + rng.sample(task.documents, min(len(inside), 12) + 1))

    def _among(self, entities: list[Entity]) -> "Task":
        filled = {attribute for entity in entities for attribute in entity.attributes}
        columns = self.name_columns and [column for column in self.name_columns if filled >= set(column.split("+"))]
        return Task(entities, relabelled(self.documents, {entity.id for entity in entities}), columns)


def relabelled(documents: Iterable[Document], present: set[str]) -> list[Document]:
    return [
        dataclasses.replace(
            document,
            spans=tuple(
                dataclasses.replace(span, gold=tuple(gold for gold in span.gold or () if gold in present))
                for span in document.spans or ()
            ),
        )
        for document in documents
    ]


def thinned(documents: Sequence[Document], repeats: int, count: int, rng: random.Random) -> list[Document]:
    """Up to `count` mentions, with few repeats of one wording and answer, so that common ones do not drown the rest."""
    spans = [(number, span) for number, document in enumerate(documents) for span in document.spans or ()]
    rng.shuffle(spans)
    seen: Counter[tuple[object, ...]] = Counter()
    kept = []
    for number, span in spans:
        key = (documents[number].text[span.start : span.end].lower(), span.gold)
        seen[key] += 1
        if seen[key] <= repeats:
            kept.append((number, span))
    grouped = itertools.groupby(sorted(kept[:count], key=lambda item: item[0]), key=lambda item: item[0])
    return [dataclasses.replace(documents[number], spans=tuple(span for _, span in group)) for number, group in grouped]


def make_variant(
    index: Index, real: Sequence[Document], prose: Sequence[str], size: int, generated: int, rng: random.Random
) -> Task:
    """A KB of about `size` entities that holds the answers to `real` and to `generated` new mentions."""
    assert index.lexical
    store, names, naming = index.entities, index.names, index.naming
    # People mention prominent entities more, and namesakes are where there is most to learn.
    namesakes = np.minimum(names.owners.lengths(names.shown(np.arange(len(store)))), 3)
    # So are names put together from common parts, which many other names share.
    shown_words = index.lexical.names.words
    common = np.bincount(shown_words.values)[shown_words.values] >= 20
    common_words = np.add.reduceat(common.astype(int), shown_words.starts[:-1])[names.shown(np.arange(len(store)))]
    weights = (0.05 + index.lexical.records.prominence**2) * np.maximum(namesakes, np.clip(2 * common_words - 1, 1, 5))
    targets = rng.choices(range(len(store)), weights, k=generated)
    labelled = {store.row(gold) for document in real for span in document.spans or () for gold in span.gold or ()}
    answers = np.array(sorted({*targets, *(row for row in labelled if row is not None)}))
    # A random sample alone would leave each answer without its near twins.
    nearest = index.dense.nearest(index.dense.vectors_of(names.shown(answers)), _NEIGHBOURS)
    found = np.split(nearest.items, nearest.queries.searchsorted(np.arange(1, len(answers))))
    kin = {row: names.owners.gather(own, 12)[1].tolist() for row, own in zip(answers.tolist(), found, strict=True)}
    rivals = sorted(set().union(*kin.values()))
    rivals = rng.sample(rivals, min(len(rivals), int(0.85 * size)))
    filler = rng.sample(range(len(store)), min(len(store), size))
    rows = list(dict.fromkeys([*answers.tolist(), *rivals, *filler]))[: max(size, len(answers))]

    main = naming.columns[0]
    dropped = {attribute for attribute in index.schema if attribute not in main and rng.random() < 0.2}
    entities = {row: store[row] for row in rows}
    entities = {
        row: Entity(e.id, {a: v for a, v in e.attributes.items() if a not in dropped}) for row, e in entities.items()
    }
    writer = MentionWriter(naming, [store[row] for row in filler[:2000]], prose, rng)
    documents = list(real)
    for row in targets:
        shown, *synonyms = naming.written(store[row])
        synonyms = [synonym for synonym in synonyms if synonym != shown and len(synonym) < 60]
        held_out = rng.choice(synonyms) if synonyms and row not in labelled and is_reserved(store.id(row)) else None
        documents.append(writer.write(entities[row], held_out, [store[r] for r in kin[row][:10] if r != row]))
        if held_out:
            cells = {a: tuple(v for v in values if v != held_out) for a, values in entities[row].attributes.items()}
            entities[row] = Entity(entities[row].id, {a: values for a, values in cells.items() if values})
    # Inference sometimes misses a column of synonyms, and the ranker should cope when it does.
    columns = [label for label in naming.labels[1:] if rng.random() < 0.85]
    return Task(list(entities.values()), documents, [naming.labels[0], *columns])
