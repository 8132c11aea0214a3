"""Labelled lists of candidates as arrays of tokens, which is all that training needs of the sources.

Shapes: M mentions with K candidates each, which are among E records.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from kbel_jax import storage
from kbel_jax.inputs.tokens import FIRST_SEPARATOR, TokenBatch, Tokens, pad
from kbel_jax.retrieval.protocol import EMPTY


class Sides(NamedTuple):
    """One side of many pairs, each from [CLS] to [SEP]."""

    ids: np.ndarray  # [rows, T], padded.
    lengths: np.ndarray
    marks: np.ndarray  # [rows, 2]: where the mention starts and ends.

    @classmethod
    def of(cls, sequences: Sequence[Tokens], length: int) -> Self:
        lengths = np.array([len(one.ids) for one in sequences], np.int16)
        return cls(pad(sequences, length).ids, lengths, np.array([one.mention for one in sequences], np.int16))

    @classmethod
    def joined(cls, parts: Sequence["Sides"]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, numbers: np.ndarray | slice) -> "Sides":
        return Sides(*(part[numbers] for part in self))


def paired(mentions: Sides, entities: Sides) -> TokenBatch:
    """`tokens.pair` and `tokens.pad` for whole arrays, since a GPU would wait for a loop over the pairs."""
    width, last = mentions.ids.shape[1], entities.ids.shape[1] - 1
    positions, border = np.arange(width + last), mentions.lengths[:, None]
    mask, is_entity = positions < border + entities.lengths[:, None] - 1, positions >= border
    places = np.where(is_entity, width + np.minimum(positions - border + 1, last), positions)
    ids = np.take_along_axis(np.hstack([mentions.ids, entities.ids]), places, 1) * mask
    marked = (positions >= mentions.marks[:, :1]) & (positions < mentions.marks[:, 1:])
    return TokenBatch(ids, mask, marked, is_entity & mask)


class Lists(NamedTuple):
    mentions: Sides
    records: Sides
    candidates: np.ndarray  # [M, K]: numbers of records, or EMPTY.
    gold: np.ndarray  # [M, K]. A mention with none is NIL.

    @classmethod
    def joined(cls, parts: Sequence["Lists"]) -> Self:
        """Equal records become one."""
        records = Sides.joined([part.records for part in parts])
        firsts = np.cumsum([0, *(len(part.records.ids) for part in parts)])
        as_bytes = records.ids.view(f"V{records.ids.itemsize * records.ids.shape[1]}")[:, 0]
        _, kept, numbers = np.unique(as_bytes, return_index=True, return_inverse=True)
        candidates = [
            np.where(part.candidates == EMPTY, EMPTY, numbers[first + part.candidates]).astype(np.int32)
            for part, first in zip(parts, firsts, strict=False)
        ]
        mentions, gold = Sides.joined([part.mentions for part in parts]), [part.gold for part in parts]
        return cls(mentions, records.take(kept), np.concatenate(candidates), np.concatenate(gold))

    def save(self, path: Path) -> None:
        arrays = [*_narrowed(self.mentions), *_narrowed(self.records), self.candidates, self.gold]
        with storage.replacing_file(path) as temporary, temporary.open("wb") as file:
            np.savez_compressed(file, *arrays, allow_pickle=False)

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path, allow_pickle=False) as file:
            arrays = list(file.values())
        return cls(_widened(Sides(*arrays[:3])), _widened(Sides(*arrays[3:6])), *arrays[6:])


def _narrowed(sides: Sides) -> Sides:
    """With the separators below zero, BERT's ids fit in 16 bits."""
    ids = np.where(sides.ids >= FIRST_SEPARATOR, FIRST_SEPARATOR - 1 - sides.ids, sides.ids)
    return sides._replace(ids=ids.astype(np.min_scalar_type(-1 - np.abs(ids).max())))


def _widened(sides: Sides) -> Sides:
    ids = sides.ids.astype(np.int32)
    return sides._replace(ids=np.where(ids < 0, FIRST_SEPARATOR - 1 - ids, ids))
