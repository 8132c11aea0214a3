"""Scoring raw text: a link is right only if kbel found the labelled span and chose a labelled entity."""

import dataclasses
from collections.abc import Iterable, Mapping
from typing import Any

from kbel_jax.evaluation.metrics import Proportion
from kbel_jax.records import Document, Span

Bounds = tuple[int, int]


@dataclasses.dataclass
class EndToEnd:
    """NIL is no link, so it counts neither as an answer nor as a label to be found."""

    precision: Proportion = dataclasses.field(default_factory=Proportion)
    recall: Proportion = dataclasses.field(default_factory=Proportion)

    def add(self, labels: Iterable[Span], answers: Mapping[Bounds, str | None]) -> None:
        """One document's labelled spans, and the entity given to each span that was found."""
        gold: dict[Bounds, set[str]] = {}
        for span in labels:
            if span.gold:
                gold.setdefault((span.start, span.end), set()).update(span.gold)
        for bounds, entity in answers.items():
            if entity is not None:
                self.precision.add(entity in gold.get(bounds, ()))
        for bounds, ids in gold.items():
            self.recall.add(answers.get(bounds) in ids)

    @property
    def f1(self) -> float | None:
        total = self.precision.count + self.recall.count
        return 2 * self.precision.right / total if total else None

    def named(self) -> dict[str, Any]:
        return {"end_to_end_precision": self.precision, "end_to_end_recall": self.recall, "end_to_end_f1": self.f1}


def with_found(document: Document, found: Iterable[Span]) -> Document:
    """The labelled spans, marked with whether they were also found, and then the found ones that have no label."""
    labels, bounds = document.spans or (), dict.fromkeys((span.start, span.end) for span in found)
    labelled = {(span.start, span.end) for span in labels}
    spans = [dataclasses.replace(span, fields={"found": (span.start, span.end) in bounds}) for span in labels]
    spans += [Span(*place, fields={"found": True}) for place in bounds if place not in labelled]
    return dataclasses.replace(document, spans=tuple(spans))
