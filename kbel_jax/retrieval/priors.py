"""What a fine-tuned model's labels say about a KB: how often each wording has meant each entity."""

from collections import Counter

import numpy as np

from kbel_jax.arrays import Groups, Hits, PairSet, numbered, objects, padded
from kbel_jax.index.index import Index
from kbel_jax.models.labels import Labels
from kbel_jax.retrieval.batch import Batch


def shown_name(index: Index, row: int) -> str:
    return index.names.texts.take(index.names.shown(np.array([row])))[0]


class Priors:
    def __init__(self, labels: Labels, index: Index) -> None:
        absent = len(index.entities)  # The row of NIL, and of an entity that the KB no longer has.
        rows = {}
        for label in labels.counts:
            row = None if label.entity_id is None else index.entities.row(label.entity_id)
            rows[label] = row if row is not None and shown_name(index, row) == label.name else absent
        known = [row != absent for label, row in rows.items() if label.entity_id is not None]
        counts: Counter[tuple[str, int]] = Counter()
        if 2 * sum(known) >= len(known):  # Otherwise the labels are about another KB.
            for label, count in labels.counts.items():
                counts[label.wording, rows[label]] += count
        pairs = sorted(counts)
        wordings, numbers = numbered(wording for wording, _ in pairs)
        every = Hits(numbers, np.array([row for _, row in pairs], int), np.array([counts[p] for p in pairs], float))

        self._labels, self._numbers = labels, {wording: number for number, wording in enumerate(wordings)}
        self.wordings = objects(wordings)
        self.totals = padded(Groups(numbers, len(wordings)).sum(every.scores))  # Wording -> its labels, NIL's too.
        self.meanings = every.take(every.items != absent)  # Wording -> rows, with their counts.
        self._pairs = PairSet(self.meanings.queries, self.meanings.items)
        by_row = self.meanings.take(np.argsort(self.meanings.items, kind="stable"))
        self.of_row = Hits(by_row.items, by_row.queries, by_row.scores)  # Row -> wordings, with their counts.

    def asked(self, batch: Batch) -> tuple[np.ndarray, np.ndarray]:
        """Each mention's wording, and its number among those labelled, or -1."""
        if not self._numbers:
            return batch.phrases.texts[batch.phrase], np.full(len(batch), -1)
        texts, places = numbered(batch.remembered_as)
        wordings = list(map(self._labels.wording, texts))
        numbers = np.array([self._numbers.get(wording, -1) for wording in wordings])
        return objects(wordings)[places], numbers[places]

    def counts(self, wordings: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return padded(self.meanings.scores)[self._pairs.find(wordings, rows)]
