"""What a fine-tuned model's remembered labels say about a mention's candidates."""

from collections import Counter, defaultdict

import numpy as np
from rapidfuzz import fuzz, process

from kbel_jax.index.index import Index
from kbel_jax.models.labels import Memory
from kbel_jax.retrieval.contexts import Phrase

FEATURES = ("labels_for", "labels_against", "labels_of_entity", "labels_alike")
_ABSENT = -1  # The row of NIL, and of an entity that the KB no longer has.
_SCALE = 3.0  # Their weights start from zero and get few steps, so these features speak louder than the others.
_ADDED = 4  # Candidates.


def wording(phrase: Phrase) -> str:
    return " ".join(phrase.words)


def shown_name(index: Index, row: int) -> str:
    return index.names.texts.take(index.names.shown(np.array([row])))[0]


class Precedents:
    def __init__(self, memory: Memory, index: Index) -> None:
        self._meanings: dict[str, Counter[int]] = defaultdict(Counter)
        self._wordings: dict[int, Counter[str]] = defaultdict(Counter)
        rows = {}
        for label in memory.counts:
            row = None if label.entity_id is None else index.entities.row(label.entity_id)
            rows[label] = row if row is not None and shown_name(index, row) == label.name else _ABSENT
        known = [row != _ABSENT for label, row in rows.items() if label.entity_id is not None]
        if 2 * sum(known) >= len(known):  # Otherwise the labels are about another KB.
            for label, count in memory.counts.items():
                self._meanings[label.wording][rows[label]] += count
                self._wordings[rows[label]][label.wording] += count

    def rows(self, phrase: Phrase) -> list[int]:
        """The entities that this wording has meant most often."""
        return [row for row, _ in self._meanings.get(wording(phrase), Counter()).most_common(_ADDED) if row != _ABSENT]

    def features(self, phrase: Phrase, rows: np.ndarray) -> np.ndarray:
        """[candidates, FEATURES]"""
        ours, features = wording(phrase), np.zeros((len(rows), len(FEATURES)), np.float32)
        meanings = self._meanings.get(ours, Counter())
        agreeing = np.array([meanings[row] for row in rows.tolist()])
        features[:, :2] = np.column_stack([agreeing, meanings.total() - agreeing]) / (meanings.total() + 0.5)
        for place, row in enumerate(rows.tolist()):
            if theirs := self._wordings.get(row):
                likeness = process.cdist([ours], list(theirs), scorer=fuzz.token_sort_ratio).max() / 100
                features[place, 2:] = np.tanh(np.log1p(theirs.total()) / 1.5), likeness**2
        return _SCALE * features
