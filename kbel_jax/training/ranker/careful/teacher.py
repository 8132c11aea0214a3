"""What a bi-encoder makes of the mined texts. Learning its cosines keeps the meaning that labels alone would erase.

Shapes: Q queries, which are the mentions and then the records read as mentions; E records; H hidden units.
"""

import dataclasses
import functools

import jax
import jax.numpy as jnp
import numpy as np

from kbel_jax.inputs.tokens import FIRST_SEPARATOR, TokenBatch
from kbel_jax.models.bert import Compute
from kbel_jax.models.retriever import Retriever
from kbel_jax.models.stages import RetrieverStage
from kbel_jax.training.ranker.careful.lists import Sides

_CHUNK = 2048  # Rows in one call. Every call has the same shape, so each function compiles once.
_POOL, _NEIGHBOURS = 1 << 18, 32


def _second_field(records: Sides) -> np.ndarray:
    """Where each record's name ends: at the next separator, which may be the closing [SEP]."""
    closing = np.take_along_axis(records.ids, records.lengths[:, None] - 1, 1)
    return ((records.ids >= FIRST_SEPARATOR) | (records.ids == closing))[:, 2:].argmax(1).astype(np.int16) + 2


def names_only(records: Sides, sep: int) -> Sides:
    """Many KBs hold nothing but names, and few of the sources do."""
    ends, positions = _second_field(records)[:, None], np.arange(records.ids.shape[1])
    ids = np.where(positions == ends, sep, records.ids * (positions < ends))
    return Sides(ids, ends[:, 0] + 1, records.marks)


def as_mentions(records: Sides, sep: int, comma: int, width: int) -> Sides:
    """`[CLS] name, attribute, attribute [SEP]` with the name marked, padded to `width` tokens."""
    is_inside = np.arange(records.ids.shape[1]) < records.lengths[:, None] - 1
    ids = np.delete(
        np.where(is_inside & ((records.ids >= FIRST_SEPARATOR) | (records.ids == sep)), comma, records.ids), 1, 1
    )
    ends = _second_field(records) - 1
    marks = np.column_stack([np.ones_like(ends), ends])
    return Sides(np.pad(ids, [(0, 0), (0, width - ids.shape[1])]), records.lengths - 1, marks)


def _chunks(count: int) -> np.ndarray:
    """[chunks, rows]. The last chunk is filled up from the start."""
    rows = min(count, _CHUNK)
    return np.resize(np.arange(count), (-(-count // rows), rows))


@functools.partial(jax.jit, static_argnames="compute")
def _encoded(network: Retriever, ids: jax.Array, lengths: jax.Array, compute: Compute) -> jax.Array:
    mask = jnp.arange(ids.shape[1]) < lengths[:, None]
    return network.entities(TokenBatch(ids, mask, mask & False, mask & False), compute).astype(jnp.float16)


@jax.jit
def _nearest(vectors: jax.Array, queries: jax.Array, pool: jax.Array) -> jax.Array:
    """The best record in each part of the pool. The parts grow, so that these range from unrelated to nearly equal."""
    cosines = vectors[queries] @ vectors[pool].T
    ends = np.geomspace(2, len(pool), _NEIGHBOURS).astype(int)
    starts = np.minimum([0, *ends[:-1]], ends - 1)
    return pool[
        jnp.stack([start + cosines[:, start:end].argmax(1) for start, end in zip(starts, ends, strict=True)], 1)
    ]


@dataclasses.dataclass(frozen=True)
class Teacher:
    queries: Sides
    records: Sides  # The mined ones, and then some of their names alone.
    vectors: np.ndarray  # [Q, H]
    neighbours: np.ndarray  # [Q, neighbours]: numbers of records.

    @classmethod
    def of(
        cls, stage: RetrieverStage, mentions: Sides, records: Sides, compute: Compute, rng: np.random.Generator
    ) -> "Teacher":
        sep, ((comma,),) = stage.tokenizer.sep, stage.tokenizer.encode([","])
        records = Sides.joined([records, names_only(records.take(slice(None, None, 2)), sep)])
        width = max(mentions.ids.shape[1], records.ids.shape[1])
        mentions = mentions._replace(ids=np.pad(mentions.ids, [(0, 0), (0, width - mentions.ids.shape[1])]))
        queries = Sides.joined([mentions, as_mentions(records, sep, comma, width)])
        count, first = len(queries.ids), len(mentions.ids)
        parts = [_encoded(stage.network, queries.ids[own], queries.lengths[own], compute) for own in _chunks(count)]
        vectors = np.concatenate(parts)[:count]
        on_device, pool = jnp.asarray(vectors), min(_POOL, count)
        parts = [_nearest(on_device, own, rng.integers(first, count, pool)) for own in _chunks(count)]
        return cls(queries, records, vectors, np.concatenate(parts)[:count] - first)

    def cosines(self, queries: np.ndarray, records: np.ndarray) -> np.ndarray:
        """[B, K], for B queries with K records each."""
        first = len(self.queries.ids) - len(self.records.ids)
        ours, theirs = (self.vectors[numbers].astype(np.float32) for numbers in (queries, first + records))
        return np.einsum("bh,bkh->bk", ours, theirs)
