"""The distinct names of a KB, whose they are, and the lexical search over them."""

import dataclasses
from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np

from kbel_jax.arrays import Arrays, Ragged, Texts, numbered_rows, paired, starts_of
from kbel_jax.index.postings import Postings, PostingsBuilder
from kbel_jax.index.synonyms import Synonyms
from kbel_jax.index.twins import Twins
from kbel_jax.index.vocabulary import Vocabulary
from kbel_jax.inputs.names import Naming
from kbel_jax.inputs.tokenizer import Tokenizer
from kbel_jax.records import Entity
from kbel_jax.text.keys import phrase_keys, word_keys
from kbel_jax.text.words import codes, initial, is_in_capitals, words_of_each

_CHUNK = 50_000


def _at_least_a_word(texts: Sequence[str]) -> tuple[list[str], Ragged]:
    """A name made of symbols alone is one word."""
    vocabulary, words = words_of_each(texts)
    lengths = np.diff(words.starts)
    (empty,) = (lengths == 0).nonzero()
    values = np.insert(words.values, words.starts[empty], len(vocabulary) + np.arange(len(empty)))
    return vocabulary + [texts[name] for name in empty.tolist()], Ragged(values, starts_of(np.maximum(lengths, 1)))


@dataclasses.dataclass(frozen=True, eq=False)
class NameTable(Arrays):
    texts: Texts  # Name -> as written.
    owners: Ragged  # Name -> rows.
    of_entity: Ragged  # Row -> names, the shown one first.
    unqualified: np.ndarray  # Row -> its shown name without a bracketed qualifier.

    @classmethod
    def build(cls, entities: Iterable[Entity], naming: Naming) -> tuple[Self, Ragged, list[str]]:
        """Also returns each name's words, as numbers into a vocabulary, and that vocabulary."""
        texts, written = numbered_rows(map(naming.searchable, entities))
        vocabulary, words = _at_least_a_word(texts)
        # Of an entity's names that have the same words, the first stands for all.
        spelling = phrase_keys(words.values.astype(np.uint64), words.starts[:-1], words.starts[1:])
        rows, spelling = written.groups, np.unique(spelling, return_inverse=True)[1]
        kept = np.sort(np.unique(paired(rows.owners, spelling[written.values]), return_index=True)[1])
        names, owned = np.unique(written.values[kept], return_inverse=True)
        of_entity = Ragged(owned.astype(np.int32), starts_of(rows.where(kept).counts()))
        texts = [texts[name] for name in names.tolist()]
        # `searchable` lists that name second.
        shown = of_entity.values[of_entity.starts[:-1]]
        second = of_entity.values[np.minimum(of_entity.starts[:-1] + 1, of_entity.starts[1:] - 1)]
        is_cut = [texts[a].startswith(texts[b] + " (") for a, b in zip(shown.tolist(), second.tolist(), strict=True)]
        table = cls(Texts.of(texts), of_entity.transposed(len(names)), of_entity, np.where(is_cut, second, shown))
        return table, words.select(names), vocabulary

    def shown(self, rows: np.ndarray) -> np.ndarray:
        return self.of_entity.values[self.of_entity.starts[rows]]


@dataclasses.dataclass(frozen=True, eq=False)
class NameSearch(Arrays):
    vocabulary: Vocabulary
    words: Ragged  # Name -> word numbers, in order.
    letters: Texts  # Name -> its words run together.
    codes: Texts  # Name -> its codes, with spaces between.
    in_capitals: np.ndarray  # Name -> whether it looks like an acronym.
    trigrams: Postings
    norms: np.ndarray  # Name -> the length of its vector of trigram IDFs.
    phrases: np.ndarray  # Name -> the key of its words as a phrase.
    acronyms: np.ndarray  # Name -> the key of its initials as a word; 0 if it has one word.
    wholes: Postings  # Of both of those, since the key of a word never meets that of a phrase.
    synonyms: Synonyms
    twins: Twins

    @classmethod
    def build(cls, table: NameTable, words: Ragged, spellings: list[str], tokenizer: Tokenizer) -> Self:
        vocabulary, texts = Vocabulary.of(spellings, tokenizer), list(table.texts)
        chunks = [np.arange(start, min(start + _CHUNK, len(words))) for start in range(0, len(words), _CHUNK)]
        trigram_keys, of_word = vocabulary.trigrams()
        distinct, places = np.unique(trigram_keys, return_inverse=True)
        builder, of_word = PostingsBuilder(), Ragged(places, of_word.starts)
        for names in chunks:
            builder.add(distinct, of_word.joined(words.select(names)))
        trigrams = builder.finish()
        held = (trigrams.terms.select(names) for names in chunks)
        squares = np.concatenate([terms.groups.sum(trigrams.idf[terms.values] ** 2) for terms in held])

        phrases = phrase_keys(vocabulary.keys[words.values], words.starts[:-1], words.starts[1:])
        is_long = np.diff(words.starts) > 1
        acronyms = word_keys(list(Texts.of(map(initial, spellings)).joined(words))) * is_long
        both = np.column_stack([np.ones_like(is_long), is_long]).ravel().nonzero()[0]
        builder = PostingsBuilder()
        builder.add(np.column_stack([phrases, acronyms]).ravel(), Ragged(both, starts_of(1 + is_long)))
        return cls(
            vocabulary=vocabulary,
            words=words,
            letters=vocabulary.spellings.joined(words),
            codes=Texts.of(" ".join(codes(text)) for text in texts),
            in_capitals=np.fromiter(map(is_in_capitals, texts), bool, len(texts)),
            trigrams=trigrams,
            norms=np.sqrt(squares).astype(np.float32) + 1e-6,
            phrases=phrases,
            acronyms=acronyms,
            wholes=builder.finish(),
            synonyms=Synonyms.build(table.of_entity, words, vocabulary.keys),
            twins=Twins.build(table.owners, words, vocabulary.keys),
        )

    def holding(self, keys: np.ndarray, limit: int | None) -> tuple[np.ndarray, np.ndarray]:
        """The names that are one of these phrases or acronyms: which key each matches, and the name."""
        terms = self.wholes.lookup(keys)
        (known,) = (terms >= 0).nonzero()
        which, names = self.wholes.rows.gather(terms[known], limit)
        return known[which], names
