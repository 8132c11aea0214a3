"""Mentions as tokens: a window of context around each, or the bare words."""

from collections.abc import Sequence

from kbel_jax.inputs.tokenizer import CHARACTERS_PER_TOKEN, Tokenizer
from kbel_jax.inputs.tokens import Tokens
from kbel_jax.records import Mention


def windows(tokenizer: Tokenizer, mentions: Sequence[Mention], length: int) -> list[Tokens]:
    """`[CLS] left mention right [SEP]` in at most `length` tokens. The mention has first call on the room."""
    room = length - 2
    reach = room * CHARACTERS_PER_TOKEN
    surfaces = tokenizer.heads([m.surface.strip() for m in mentions], room)
    lefts = tokenizer.encode([m.text[max(0, m.start - reach) : m.start] for m in mentions])
    rights = tokenizer.encode([m.text[m.end : m.end + reach] for m in mentions])
    result = []
    for left, surface, right in zip(lefts, surfaces, rights, strict=True):
        surface = surface or [tokenizer.unk]  # Control characters tokenise to nothing.
        spare = room - len(surface)
        # Each side gets half, and whatever the other side cannot use.
        before = min(len(left), max(spare // 2, spare - len(right)))
        ids = [tokenizer.cls, *left[len(left) - before :], *surface, *right[: spare - before], tokenizer.sep]
        result.append(Tokens(ids, (1 + before, 1 + before + len(surface))))
    return result


def phrases(tokenizer: Tokenizer, texts: Sequence[str], length: int) -> list[Tokens]:
    """`[CLS] text [SEP]`, for names and for mentions without their context."""
    return [Tokens([tokenizer.cls, *ids, tokenizer.sep]) for ids in tokenizer.heads(texts, length - 2)]
