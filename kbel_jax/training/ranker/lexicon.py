"""Compiling a model's lexicon from word frequencies, WordNet, and the names that KBs give to one entity."""

import itertools
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from kbel_jax.models.lexicon import Lexicon, Table, pair_keys
from kbel_jax.records import Entity
from kbel_jax.text.keys import word_keys
from kbel_jax.text.variants import LEGAL_FORMS
from kbel_jax.text.words import words

# The least Zipf frequency that is kept. Rare English words are the technical terms of most languages.
_LEAST = {"en": 1.3} | dict.fromkeys(["ar", "de", "es", "fr", "it", "nl", "pl", "pt", "ru", "sv", "tr"], 3.3)
_LONGEST = 6  # Words of a name.
_READ_ALOUD = (("+", "plus"), ("+", "positive"), ("#", "sharp"))

type Name = frozenset[str]
type Pair = tuple[str, str]


def word_frequencies() -> dict[str, float]:
    """Zipf frequencies: 3 is once in a million words."""
    import wordfreq

    highest: dict[str, float] = {}
    for language, least in _LEAST.items():
        for written, share in wordfreq.get_frequency_dict(language).items():
            if (zipf := math.log10(share) + 9) >= least and len(spelled := words(written)) == 1:
                highest[spelled[0]] = max(zipf, highest.get(spelled[0], 0))
    return highest


def _names(texts: Iterable[str]) -> set[Name]:
    return {frozenset(spelled) for spelled in map(words, texts) if 0 < len(spelled) <= _LONGEST}


def _single(texts: Iterable[str]) -> list[str]:
    return [spelled[0] for spelled in map(words, texts) if len(spelled) == 1]


def _optional(groups: Sequence[set[Name]]) -> dict[str, float]:
    """Of the entities whose names have a word, the share with a name that lacks just that word."""
    having, dropping = Counter[str](), Counter[str]()
    for group in groups:
        having.update({word for name in group if len(name) > 1 for word in name})
        dropping.update({word for name in group for word in name if name - {word} in group})
    return {word: count / (having[word] + 2) for word, count in dropping.items() if count > 1}


def _swaps(group: set[Name]) -> Iterator[tuple[Pair, int]]:
    """Two words that are names by themselves count twice."""
    for one, another in itertools.combinations(group, 2):
        if len(one) == len(another) and len(differing := sorted(one ^ another)) == 2:
            yield (differing[0], differing[1]), 1 + (len(one) == 1)


def _of_words(values: Mapping[str, float]) -> Table:
    # Words that share a key, such as "five" and "5", get the highest of their values.
    return Table.of(dict(sorted(zip(word_keys(list(values)).tolist(), values.values(), strict=True))))


def _of_pairs(values: Mapping[Pair, float]) -> Table:
    keys = word_keys([word for pair in values for word in pair]).reshape(-1, 2)
    return Table.of(dict(sorted(zip(pair_keys(*np.transpose(keys)).tolist(), values.values(), strict=True))))


def opposites_of(wordnet: Iterable[Entity]) -> list[Pair]:
    cells = (entity.attributes for entity in wordnet if "opposite" in entity.attributes)
    pairs = (itertools.product(_single(own["name"]), _single(own["opposite"])) for own in cells)
    return sorted({(min(pair), max(pair)) for pair in itertools.chain.from_iterable(pairs) if pair[0] != pair[1]})


def compile_lexicon(
    frequencies: Mapping[str, float], wordnet: Sequence[Entity], paraphrases: Iterable[Iterable[str]]
) -> Lexicon:
    groups, opposites, counts = list(map(_names, paraphrases)), set(opposites_of(wordnet)), Counter[Pair]()
    for group in groups:
        counts.update(dict(sorted(_swaps(group))))
    synonyms = {pair: count / (count + 2) for pair, count in counts.items() if count > 1 and pair not in opposites}
    synonyms |= dict.fromkeys(_READ_ALOUD, 1.0)
    lemmas = (lemma for entity in wordnet for a in ("name", "synonyms") for lemma in entity.attributes.get(a, ()))
    return Lexicon(
        frequency=_of_words({word: zipf / 8 for word, zipf in frequencies.items()}),
        listed=_of_words({word: 1 for lemma in lemmas for word in words(lemma)}),
        # The source KBs have too few firms to show that a legal form can be left out.
        optional=_of_words(_optional(groups) | dict.fromkeys(_single(LEGAL_FORMS), 0.9)),
        paired=_of_words({word: 1 for pair in (*synonyms, *opposites) for word in pair}),
        synonyms=_of_pairs(synonyms),
        opposites=_of_pairs(dict.fromkeys(opposites, 1)),
    )
