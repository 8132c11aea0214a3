"""One pass over a labelled corpus, which feeds the metrics and any report."""

import dataclasses
from collections.abc import Iterable, Iterator

from kbel_jax.evaluation.end_to_end import EndToEnd, with_found
from kbel_jax.evaluation.labels import checked_labels
from kbel_jax.evaluation.metrics import Figures, Metrics
from kbel_jax.linking.linker import Linker
from kbel_jax.linking.output import TOP_K, Linked
from kbel_jax.records import Document


class Scoring:
    def __init__(
        self, linker: Linker, top_k: int = TOP_K, *, end_to_end: bool = False, ordinary_words: bool | None = None
    ) -> None:
        self._linker, self._top_k, self._ordinary_words = linker, top_k, ordinary_words
        self.metrics, self.end_to_end = Metrics(top_k), EndToEnd() if end_to_end else None

    def score(self, documents: Iterable[Document]) -> Iterator[Linked]:
        """Counts each document as it yields it. End to end, a span that is both labelled and found is linked once."""
        labelled = map(self._prepared, checked_labels(documents, self._linker.index.entities))
        for document, links in self._linker.link_documents(labelled, top_k=self._top_k):
            pairs = list(zip(document.spans or (), links, strict=True))
            for span, link in pairs:
                if span.gold is not None:
                    self.metrics.add(link, span.gold)
            if self.end_to_end:
                answers = {(span.start, span.end): link.entity for span, link in pairs if span.fields["found"]}
                self.end_to_end.add(document.spans or (), answers)
            yield document, links

    def _prepared(self, document: Document) -> Document:
        if self.end_to_end:
            return with_found(document, self._linker.find(document.text, ordinary_words=self._ordinary_words))
        # A user's own key must not pass for the mark that `with_found` leaves.
        return dataclasses.replace(
            document, spans=tuple(dataclasses.replace(s, fields={}) for s in document.spans or ())
        )

    def figures(self) -> Figures:
        return {**self.metrics.named(), **(self.end_to_end.named() if self.end_to_end else {})}
