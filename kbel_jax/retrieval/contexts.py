"""What a mention and its document say, in the index's terms."""

import bisect
import functools
import itertools
import re
from collections.abc import Sequence

import numpy as np

from kbel_jax.arrays import starts_of
from kbel_jax.index.index import Lexical
from kbel_jax.index.records import LONGEST_VALUE
from kbel_jax.inputs.names import LONGEST_NAME
from kbel_jax.inputs.tokenizer import Tokenizer
from kbel_jax.records import Mention
from kbel_jax.text.abbreviations import expand, find_abbreviations
from kbel_jax.text.words import chunk_words, phrase_keys, spans, trigram_keys, word_keys, words

NEAR = 40  # Words on each side of a mention.
LONGEST_MENTION = 64  # Words. The rest of a longer mention is not compared with names.
_LONGEST_PHRASE = 16
_FILTER = (1 << 16) - 1
_CHUNK = re.compile(r"\S+")
_PART = re.compile(r"[,;:|()\[\]\n]|\s[-–—/]\s")
_LETTERS_AND_DIGITS = re.compile(r"[^\W_]+(?:[-/.][^\W_]+)*")


def codes(text: str) -> list[str]:
    """Model numbers and the like, without their punctuation: "STR-DG820" gives "strdg820"."""
    found = ("".join(filter(str.isalnum, run)) for run in _LETTERS_AND_DIGITS.findall(text.lower()))
    return [code for code in found if len(code) > 2 and not code.isalpha()]


class Context:
    """One document, read once for all its mentions."""

    def __init__(self, text: str, lexical: Lexical, tokenizer: Tokenizer) -> None:
        self.text, self.lexical, self.tokenizer = text, lexical, tokenizer
        self.abbreviations = find_abbreviations(text)
        chunks = list(_CHUNK.finditer(text))
        spelled = [chunk_words(chunk[0]) for chunk in chunks]
        self._chunk_starts = [chunk.start() for chunk in chunks]
        self._first_words = starts_of(list(map(len, spelled)))
        self.words = list(itertools.chain.from_iterable(spelled))
        keys = word_keys(self.words)
        starts, ends = spans(len(keys), LONGEST_VALUE)
        # Every word and short phrase that some record holds, by where it starts.
        terms = lexical.records.postings.lookup(np.append(keys, phrase_keys(keys, starts, ends)))
        starts, ends = np.append(np.arange(len(keys)), starts), np.append(np.arange(len(keys)) + 1, ends)
        (known,) = (terms >= 0).nonzero()
        known = known[np.argsort(starts[known], kind="stable")]
        self.terms, self.starts, self.ends = terms[known], starts[known], ends[known]
        lower = np.array([chunk[0].islower() for chunk in chunks], bool).repeat(np.diff(self._first_words))
        self.marked = ~lower[self.starts]  # Capitalised, or a number: more likely meant as a value.
        rarity = np.append([0], tokenizer.rarity(self.words).cumsum())
        self.rarity = np.minimum(rarity[self.ends] - rarity[self.starts], 1.0)
        self.distinct, first = np.unique(self.terms, return_index=True)
        self.distinct_rarity = self.rarity[first]
        self._filter = np.zeros(_FILTER + 1, bool)
        self._filter[self.distinct & _FILTER] = True

    def may_hold(self, terms: np.ndarray) -> np.ndarray:
        """A quick test with no false negatives."""
        return self._filter[terms & _FILTER]

    def word_at(self, offset: int) -> int:
        """How many words come before this offset."""
        chunk = bisect.bisect_right(self._chunk_starts, offset) - 1
        if chunk < 0:
            return 0
        head = self.text[max(self._chunk_starts[chunk], offset - LONGEST_NAME) : offset]
        return min(int(self._first_words[chunk]) + len(words(head)), int(self._first_words[chunk + 1]))

    @functools.cached_property
    def support(self) -> tuple[np.ndarray, np.ndarray]:
        """The rows whose names or values the document has anywhere, and how strongly."""
        postings = self.lexical.records.postings
        is_value = postings.keys[self.distinct] >> np.uint64(32) > 0
        terms = self.distinct[is_value]
        return postings.accumulate(terms, postings.idf[terms] * self.distinct_rarity[is_value], 20_000)


class Phrase:
    """The words of a mention, which mean the same wherever it stands."""

    def __init__(self, text: str, lexical: Lexical, tokenizer: Tokenizer) -> None:
        self.text = text
        parts = [spelled for part in _PART.split(text) if (spelled := words(part))] or [[text]]
        self.words = list(itertools.chain.from_iterable(parts))[:LONGEST_MENTION]
        self.parts = np.arange(len(parts)).repeat(list(map(len, parts)))[:LONGEST_MENTION]  # Between punctuation.
        self.keys = word_keys(self.words)
        self.starts, self.ends = spans(len(self.words), _LONGEST_PHRASE)
        self.phrases = phrase_keys(self.keys, self.starts, self.ends)
        self.whole = phrase_keys(self.keys, np.array([0]), np.array([len(self.words)]))
        postings, trigrams = lexical.records.postings, lexical.names.trigrams
        self.terms, self.value_terms = postings.lookup(self.keys), postings.lookup(self.phrases)
        self.idf, self.rarity = postings.idf[self.terms], tokenizer.rarity(self.words)
        found = trigrams.lookup(np.unique(trigram_keys([" ".join(self.words)])[1]))
        self.norm = float(np.linalg.norm(trigrams.idf[found])) + 1e-6
        self.trigrams = found[found >= 0]  # Sorted.
        self.codes = codes(text)
        capitals = [
            run for run in _LETTERS_AND_DIGITS.findall(text) if sum(map(str.isupper, run)) > max(1, len(run) / 2)
        ]
        self.acronyms = ["".join(filter(str.isalnum, run.removesuffix("s"))).lower() for run in capitals[:8]]


class Query:
    """A mention in its context. `terms` lists what is in it or near it, each at its least `distance` in words."""

    def __init__(self, mention: Mention, context: Context, phrases: dict[str, Phrase]) -> None:
        def phrase(text: str) -> Phrase:
            if text not in phrases:
                phrases[text] = Phrase(text, context.lexical, context.tokenizer)
            return phrases[text]

        self.context = context
        surface = mention.surface.strip()[: 2 * LONGEST_NAME] or " "
        self.written, self.phrase = phrase(surface), phrase(expand(surface, context.abbreviations))
        self.first, self.last = context.word_at(mention.start), context.word_at(mention.end)
        near = slice(*context.starts.searchsorted([self.first - NEAR, self.last + NEAR]))
        # A phrase that only overlaps the mention, such as a longer name around it, counts as next to it.
        starts, ends = context.starts[near], context.ends[near]
        distance = np.maximum(np.maximum(self.first - ends, starts - self.last), 0) + 1
        distance[(starts >= self.first) & (ends <= self.last)] = 0
        own = np.append(self.phrase.terms, self.phrase.value_terms)
        own = own[own >= 0]
        terms, distance = np.append(context.terms[near], own), np.append(distance, np.zeros(len(own), int))
        order = np.argsort(distance, kind="stable")
        self.terms, first = np.unique(terms[order], return_index=True)
        self.distance = distance[order[first]]
        self.rarity = np.append(context.rarity[near], np.full(len(own), 0.7))[order[first]]
        self.marked = np.append(context.marked[near], np.zeros(len(own), bool))[order[first]]

    @property
    def closeness(self) -> np.ndarray:
        return 1 / (1 + self.distance / 8)


def queries(
    mentions: Sequence[Mention], lexical: Lexical, tokenizer: Tokenizer, context: Context | None = None
) -> tuple[list[Query], Context | None]:
    """Also returns the last mention's context. Passed to the next call, it saves reading a long document again."""
    phrases: dict[str, Phrase] = {}
    found = []
    for mention in mentions:
        if context is None or context.text != mention.text:
            context = Context(mention.text, lexical, tokenizer)
        found.append(Query(mention, context, phrases))
    return found, context
