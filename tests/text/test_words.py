import random

import numpy as np
import pytest

from kbel_jax.text.words import phrase_keys, spans, trigram_keys, word_keys, words


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Zürich's U.S. cities, type-II 64GB", "zurich us city type 2 64 gb"),
        ("Zu\u0308rich ŁÓDŹ Straße", "zurich lodz strasse"),
        ("TNF-α and TNFα", "tnf alpha and tnf alpha"),
        ("C++ C# a+b", "c ++ c # a b"),
        ("boxes glass virus Acme™", "box glass virus acme"),
        ("東京 🙂", "東京"),
    ],
)
def test_words(text, expected):
    assert " ".join(words(text)) == expected


@pytest.mark.parametrize("seed", range(5))
def test_phrases_share_a_key_exactly_when_they_share_their_words(seed):
    spelled = random.Random(seed).choices(["a", "b", "cc"], k=60)
    starts, ends = spans(len(spelled), 5)
    keys = phrase_keys(word_keys(spelled), starts, ends).tolist()
    phrases = [tuple(spelled[start:end]) for start, end in zip(starts, ends, strict=True)]
    assert len(set(keys)) == len(set(phrases)) == len(set(zip(keys, phrases, strict=True)))
    assert min(keys) >= 2**32


def test_trigrams_stay_inside_words_and_texts():
    owners, keys = trigram_keys(["ab c", "", "c"])
    assert owners.tolist() == [0, 0, 0, 2]
    assert keys[2] == keys[3]


def test_stored_keys_do_not_change():
    keys = word_keys(["new", "york"])
    assert [*keys.tolist(), *phrase_keys(keys, np.array([0]), np.array([2])).tolist()] == [
        1810056261,
        3012632499,
        11208035177072164562,
    ]
