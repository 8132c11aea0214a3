"""What stands in and near each mention of a batch, in the index's terms."""

import numpy as np

from kbel_jax.arrays import Groups, Hits, PairSet, distinct_pairs, padded, runs
from kbel_jax.retrieval.documents import Occurrences

NEAR = 40  # Words on each side of a mention.
FAR = 1000  # The distance of what is not near.
_INSIDE = 500  # Words of a mention. The rest of a longer one counts only as part of the document.
_OWN_RARITY = 0.7  # Of a term that only the mention's expansion has.


class Contexts:
    """Arrays have an entry for each term of each mention, at the term's least `distance` in words. 0 is inside it."""

    def __init__(self, text: Occurrences, documents: np.ndarray, bounds: np.ndarray, own: Hits) -> None:
        """`bounds` are the offsets of the mentions and then of their sentences, [M, 4], and `own` their own terms."""
        first, last, *sentence = text.words_before(documents.repeat(4), bounds.ravel()).reshape(-1, 4).T
        opening, closing = text.word_starts[documents], text.word_starts[documents + 1]
        self.word_counts = np.maximum(closing - opening - last + first, 0)  # Of each document, outside the mention.
        start = text.starts.searchsorted(np.maximum(first - NEAR, opening))
        mentions, near = runs(
            start, text.starts.searchsorted(np.minimum(np.minimum(last, first + _INSIDE) + NEAR, closing)) - start
        )
        # A phrase that only overlaps the mention, such as a longer name around it, counts as next to it.
        first, last, starts, ends = first[mentions], last[mentions], text.starts[near], text.ends[near]
        distance = (np.maximum(np.maximum(first - ends, starts - last), 0) + 1) * ((starts < first) | (ends > last))
        (inside,) = ((starts >= sentence[0][mentions]) & (ends <= sentence[1][mentions])).nonzero()

        mentions, terms = np.append(mentions, own.queries), np.append(text.terms[near], own.items)
        distance = np.append(distance, np.zeros_like(own.items))
        self.mentions, self.terms, places = distinct_pairs(mentions, terms)
        closest = Groups(places, len(self.terms)).argmax(FAR - distance)
        self.distance = distance[closest]
        self.rarity = np.append(text.rarity[near], np.full(len(own.items), _OWN_RARITY, np.float32))[closest]
        self.marked = np.append(text.marked[near], np.zeros(len(own.items), bool))[closest]
        self.in_sentence = np.bincount(places[inside], minlength=len(self.terms)) > 0
        self.pairs = PairSet(self.mentions, self.terms)

    def distances(self, mentions: np.ndarray, terms: np.ndarray) -> np.ndarray:
        return padded(self.distance, FAR)[self.pairs.find(mentions, terms)]


def closeness(distance: np.ndarray) -> np.ndarray:
    return 1 / (1 + distance / 8)
