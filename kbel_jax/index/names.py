"""The distinct names of a KB, whose they are, and the lexical search over them."""

import dataclasses
import itertools
from array import array
from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np

from kbel_jax.arrays import Arrays, Ragged, Texts, starts_of
from kbel_jax.index.postings import Postings, PostingsBuilder
from kbel_jax.index.synonyms import Substitutes
from kbel_jax.inputs.names import Naming
from kbel_jax.inputs.tokenizer import Tokenizer
from kbel_jax.records import Entity
from kbel_jax.text.words import initials, phrase_keys, trigram_keys, word_keys

_CHUNK = 20_000


@dataclasses.dataclass(frozen=True, eq=False)
class NameTable(Arrays):
    texts: Texts  # Name -> as written.
    owners: Ragged  # Name -> rows.
    of_entity: Ragged  # Row -> names, the shown one first.

    @classmethod
    def build(cls, entities: Iterable[Entity], naming: Naming) -> tuple[Self, Ragged, list[str]]:
        """Also returns each name's words, as numbers into a vocabulary, and that vocabulary."""
        numbers: dict[str, int] = {}
        vocabulary: dict[str, int] = {}
        owned, owned_counts, spelled, spelled_counts = array("i"), array("i"), array("i"), array("i")
        for entity in entities:
            names = naming.searchable(entity)
            owned_counts.append(len(names))
            for name, words in names:
                if name not in numbers:
                    numbers[name] = len(numbers)
                    words = words or [name]  # A name made of symbols alone is one word.
                    spelled.extend([vocabulary.setdefault(word, len(vocabulary)) for word in words])
                    spelled_counts.append(len(words))
                owned.append(numbers[name])
        of_entity = Ragged(np.array(owned, np.int32), starts_of(owned_counts))
        table = cls(Texts.of(numbers), of_entity.transposed(len(numbers)), of_entity)
        return table, Ragged(np.array(spelled, np.int32), starts_of(spelled_counts)), list(vocabulary)

    def shown(self, rows: np.ndarray) -> np.ndarray:
        return self.of_entity.values[self.of_entity.starts[rows]]


def acronym_keys(acronyms: Sequence[str]) -> np.ndarray:
    return word_keys(acronyms)  # Word keys never meet phrase keys, so both share one index.


@dataclasses.dataclass(frozen=True, eq=False)
class NameSearch(Arrays):
    words: Ragged  # Name -> word numbers, in order.
    vocabulary: Texts  # Word number -> spelling.
    word_keys: np.ndarray
    word_rarity: np.ndarray  # In English at large, where IDF says how rare in this KB.
    trigrams: Postings
    norms: np.ndarray  # Name -> the length of its vector of trigram IDFs.
    wholes: Postings  # Each name holds the key of its whole phrase first, then that of its acronym.
    substitutes: Substitutes

    @classmethod
    def build(cls, table: NameTable, words: Ragged, vocabulary: list[str], tokenizer: Tokenizer) -> Self:
        keys = word_keys(vocabulary)
        trigrams, wholes = PostingsBuilder(), PostingsBuilder()
        chunks = [np.arange(start, min(start + _CHUNK, len(words))) for start in range(0, len(words), _CHUNK)]
        for names in chunks:
            _, numbers = words.gather(names)
            starts = starts_of(words.lengths(names))
            flat = [vocabulary[number] for number in numbers.tolist()]
            spelled = [flat[start:end] for start, end in itertools.pairwise(starts.tolist())]
            trigrams.add(len(names), *trigram_keys([" ".join(name) for name in spelled]))
            (long,) = (np.diff(starts) > 1).nonzero()
            phrases = phrase_keys(keys[numbers], starts[:-1], starts[1:])
            acronyms = acronym_keys([initials(spelled[name]) for name in long.tolist()])
            wholes.add(len(names), np.append(np.arange(len(names)), long), np.append(phrases, acronyms))
        grams = trigrams.finish()
        squares = []
        for names in chunks:
            owners, terms = grams.terms.gather(names)
            squares.append(np.bincount(owners, grams.idf[terms] ** 2, len(names)))
        norms = np.sqrt(np.concatenate(squares)).astype(np.float32) + 1e-6
        rarity, substitutes = tokenizer.rarity(vocabulary), Substitutes.build(table.of_entity, words, keys)
        return cls(words, Texts.of(vocabulary), keys, rarity, grams, norms, wholes.finish(), substitutes)

    def phrases(self, names: np.ndarray) -> np.ndarray:
        return self.wholes.keys[self.wholes.terms.values[self.wholes.terms.starts[names]]]

    def holding(self, keys: np.ndarray, limit: int) -> tuple[np.ndarray, np.ndarray]:
        """The names that are one of these phrases or acronyms: which key each matches, and the name."""
        terms = self.wholes.lookup(keys)
        (known,) = (terms >= 0).nonzero()
        which, names = self.wholes.rows.gather(terms[known], limit)
        return known[which], names
