import random

import numpy as np
import pytest

from kbel_jax.text.keys import is_phrase, phrase_keys, spans, trigram_keys, word_keys


@pytest.mark.parametrize("seed", range(5))
def test_phrases_share_a_key_exactly_when_they_share_their_words(seed):
    spelled = random.Random(seed).choices(["a", "b", "cc"], k=60)
    starts, ends = spans(np.array([0, len(spelled)]), 5)
    keys = phrase_keys(word_keys(spelled), starts, ends)
    phrases = [tuple(spelled[start:end]) for start, end in zip(starts, ends, strict=True)]
    assert len(set(keys.tolist())) == len(set(phrases)) == len(set(zip(keys.tolist(), phrases, strict=True)))
    assert is_phrase(keys).all() and not is_phrase(word_keys(spelled)).any()


def test_spans_stay_inside_their_texts():
    assert np.column_stack(spans(np.array([0, 1, 1, 4]), 2)).tolist() == [
        [0, 1],
        [1, 2],
        [1, 3],
        [2, 3],
        [2, 4],
        [3, 4],
    ]


def test_trigrams_stay_inside_words():
    keys = trigram_keys(["ab", "c", "xab"]).tolist()
    assert (len(keys), len(set(keys)), keys[1]) == (6, 5, keys[5])


def test_stored_keys_do_not_change():
    keys = word_keys(["new", "york"])
    assert [*keys.tolist(), *phrase_keys(keys, np.array([0]), np.array([2])).tolist()] == [
        1810056261,
        3012632499,
        11208035177072164562,
    ]
