import random

import pytest

from kbel_jax import KbelError, Mention
from kbel_jax.inputs.mentions import windows
from kbel_jax.inputs.tokens import Tokens, pad, pair


def marked(tokenizer, tokens):
    return [tokenizer.spell(token) for token in tokens.ids[slice(*tokens.mention)]]


@pytest.mark.parametrize("seed", range(30))
def test_the_mention_survives_wherever_it_stands_and_the_window_is_filled(tokenizer, seed):
    rng = random.Random(seed)
    before, after, length = rng.choice([0, 2, 500]), rng.choice([0, 3, 500]), rng.randint(4, 40)
    (window,) = windows(tokenizer, [Mention("a " * before + "x y" + " b" * after, 2 * before, 2 * before + 3)], length)
    assert marked(tokenizer, window) == ["x", "y"]
    assert len(window.ids) == min(length, before + after + 4)
    assert (window.ids[0], window.ids[-1]) == (tokenizer.cls, tokenizer.sep)


def test_a_mention_longer_than_the_window_is_cut(tokenizer):
    (window,) = windows(tokenizer, [Mention("a " + "x " * 100, 2, 200)], 8)
    assert marked(tokenizer, window) == ["x"] * 6


def test_a_mention_without_tokens_is_still_marked(tokenizer):
    assert marked(tokenizer, windows(tokenizer, [Mention("a \x00 b", 2, 3)], 8)[0]) == ["[UNK]"]


def test_a_pair_has_the_entity_as_its_second_segment():
    batch = pad([pair(Tokens([2, 7, 8, 3], (2, 3)), Tokens([2, 9, 3]))], 7, rows=2)
    assert batch.ids[0].tolist() == [2, 7, 8, 3, 9, 3, 0]
    assert batch.mention[0].tolist() == [0, 0, 1, 0, 0, 0, 0]
    assert batch.segment[0].tolist() == [0, 0, 0, 0, 1, 1, 0]
    assert batch.mask.sum(1).tolist() == [6, 1]


@pytest.mark.parametrize(("start", "end"), [(-1, 2), (2, 2), (1, 9)])
def test_offsets_outside_the_text_are_refused(start, end):
    with pytest.raises(KbelError, match="outside its text of 4 characters"):
        Mention("text", start, end)
