"""Token sequences and the padded arrays that models read."""

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

FIRST_SEPARATOR = 1 << 24  # Attribute separators are numbered from here, above any vocabulary.


class Tokens(NamedTuple):
    ids: list[int]
    mention: tuple[int, int] = (0, 0)  # The positions that get the mention embedding, end exclusive.
    entity_start: int | None = None  # Where BERT's second segment starts, in a pair.


class TokenBatch(NamedTuple):
    """Arrays of shape [B, T]."""

    ids: Any
    mask: Any  # True on real tokens.
    mention: Any  # True on the mention's tokens.
    segment: Any  # True on the entity's side of a pair.
    kept: Any = None  # [G, M], if the batch is packed: see `models/packing.py`.


def pad(sequences: Sequence[Tokens], length: int, rows: int | None = None) -> TokenBatch:
    """Pads to [rows, length]. Spare rows keep one token, so that attention has something to look at."""
    spare = [Tokens([0])] * ((rows or len(sequences)) - len(sequences))
    padded = [*sequences, *spare]
    bounds = np.array([(len(s.ids), *s.mention, s.entity_start or length) for s in padded]).T[:, :, None]
    lengths, mention_start, mention_end, entity_start = bounds  # [B, 1] each
    positions = np.arange(length)
    mask = positions < lengths
    ids = np.zeros(mask.shape, np.int32)
    ids[mask] = list(itertools.chain.from_iterable(s.ids for s in padded))
    return TokenBatch(
        ids=ids,
        mask=mask,
        mention=(positions >= mention_start) & (positions < mention_end),
        segment=(positions >= entity_start) & mask,
    )


def pair(mention: Tokens, entity: Tokens) -> Tokens:
    """`[CLS] left mention right [SEP] entity [SEP]`, the cross-encoder's input (paper, 3.2)."""
    return Tokens(mention.ids + entity.ids[1:], mention.mention, len(mention.ids))
