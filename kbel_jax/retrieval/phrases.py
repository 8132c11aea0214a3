"""The distinct wordings of a batch's mentions, in the index's terms. They mean the same wherever they stand."""

import functools
import itertools
import re

import numpy as np

from kbel_jax.arrays import Groups, Hits, Ragged, distinct_pairs, numbered_rows, objects, starts_of
from kbel_jax.index.index import Lexical
from kbel_jax.index.sums import sums_of
from kbel_jax.index.vocabulary import Vocabulary
from kbel_jax.models.bundle import Model
from kbel_jax.retrieval.documents import run_rarity
from kbel_jax.text.keys import phrase_keys, spans, word_keys
from kbel_jax.text.words import acronyms, codes, initials, words

LONGEST_MENTION = 64  # Words. The rest of a longer mention is not compared with names.
_LONGEST_SPAN = 16
_ACRONYMS = 8
_PART = re.compile(r"[;:|()\[\]\n，、；：（）]|,(?!(?<=\d,)\d)|\s[-–—/]\s")


def word_weights(idf: np.ndarray, rarity: np.ndarray) -> np.ndarray:
    """A word counts if it is rare both in this KB and in English."""
    return (0.1 + idf) * (0.3 + 0.7 * rarity)


class Phrases:
    """Arrays have an entry for each phrase, for each of their words in turn, or for each span of those words."""

    def __init__(self, texts: list[str], lexical: Lexical, model: Model) -> None:
        self.texts, self._lexical, self._model = objects(texts), lexical, model
        parts = [[spelled for part in _PART.split(text) if (spelled := words(part))] or [[text]] for text in texts]
        self.spelled = [list(itertools.chain.from_iterable(own))[:LONGEST_MENTION] for own in parts]
        self.spellings, self.words = numbered_rows(self.spelled)
        self.vocabulary = Vocabulary.of(self.spellings, model.encoder.tokenizer)
        self.lengths, self.of_word = np.diff(self.words.starts), self.words.groups
        numbers = ([number for number, part in enumerate(own) for _ in part][:LONGEST_MENTION] for own in parts)
        self.parts = np.fromiter(itertools.chain.from_iterable(numbers), int)  # Each word's, between punctuation.

        postings = lexical.records.postings
        self.keys, self.rarity = self.vocabulary.keys[self.words.values], self.vocabulary.rarity[self.words.values]
        self.terms = postings.lookup(self.keys)
        self.weights = word_weights(postings.idf[self.terms], self.rarity)
        self.total_weights = self.of_word.sum(self.weights)
        self.wholes = phrase_keys(self.keys, self.words.starts[:-1], self.words.starts[1:])

        self.span_starts, self.span_ends = spans(self.words.starts, _LONGEST_SPAN)
        self.of_span = self.of_word.where(self.span_starts)
        self.span_keys = phrase_keys(self.keys, self.span_starts, self.span_ends)
        self.span_terms = postings.lookup(self.span_keys)

    def __len__(self) -> int:
        return len(self.texts)

    @functools.cached_property
    def own_terms(self) -> Hits:
        """The record terms of each phrase, words and spans alike, with their rarity."""
        (word,), (span,) = (self.terms >= 0).nonzero(), (self.span_terms >= 0).nonzero()
        owners = np.append(self.of_word.owners[word], self.of_span.owners[span])
        phrases, terms, places = distinct_pairs(owners, np.append(self.terms[word], self.span_terms[span]))
        rarity = run_rarity(
            self.rarity, np.append(word, self.span_starts[span]), np.append(word + 1, self.span_ends[span])
        )
        return Hits(phrases, terms, Groups(places, len(terms)).max(rarity))

    @functools.cached_property
    def _trigrams(self) -> tuple[Hits, np.ndarray]:
        postings, (keys, of_word) = self._lexical.names.trigrams, self.vocabulary.trigrams()
        keys, numbers = np.unique(keys, return_inverse=True)
        held = of_word.joined(self.words)
        phrases, numbers, _ = distinct_pairs(held.groups.owners, numbers[held.values])
        terms = postings.lookup(keys)[numbers]
        every = Hits(phrases, terms, postings.idf[terms] ** 2)
        return every.take(terms >= 0), np.sqrt(Groups(phrases, len(self)).sum(every.scores)).astype("f4") + 1e-6

    @property
    def trigrams(self) -> Hits:
        """Those that some name has, in order, with their squared IDF."""
        return self._trigrams[0]

    @property
    def norms(self) -> np.ndarray:
        """The length of each phrase's vector of trigram IDFs."""
        return self._trigrams[1]

    @functools.cached_property
    def acronyms(self) -> Ragged:
        """Phrase -> the keys of its words in capitals."""
        found = [acronyms(text)[:_ACRONYMS] for text in self.texts]
        return Ragged(word_keys(list(itertools.chain.from_iterable(found))), starts_of(list(map(len, found))))

    @functools.cached_property
    def codes(self) -> list[list[str]]:
        """The longest last."""
        return [sorted(codes(text), key=len) for text in self.texts]

    @functools.cached_property
    def letters(self) -> np.ndarray:
        """Each phrase's words, run together."""
        return objects(list(map("".join, self.spelled)))

    @functools.cached_property
    def initials(self) -> np.ndarray:
        return objects([initials(spelled) if len(spelled) > 1 else None for spelled in self.spelled])

    @functools.cached_property
    def word_vectors(self) -> np.ndarray:
        """Beside `vocabulary`."""
        return sums_of(self.spellings, self._model.token_vectors)
