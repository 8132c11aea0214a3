"""From examples to the stream of batches, and from a batch's sequences to one result for each."""

from collections.abc import Callable, Sequence
from typing import Any

import grain
import jax
import numpy as np

from kbel_jax.inputs.tokens import TokenBatch
from kbel_jax.models.packing import packed
from kbel_jax.training.config import StageTraining


def batch_stream(
    examples: Sequence[Any],
    make_batch: Callable[[list[Any], np.random.Generator], Any],
    settings: StageTraining,
    seed: int,
) -> grain.MapDataset:
    """Batch i depends on the seed and on i alone. Each epoch has its own order, and each visit its own random draws."""
    steps = max(1, round(settings.epochs * len(examples) / settings.batch_size))
    steps = min(steps, settings.max_steps or steps)
    # Batches run on across epochs. Grain cannot count an endless stream in batches of one, so this one has an end.
    stream = (
        grain.MapDataset.source(examples).seed(seed).shuffle().repeat(steps * settings.batch_size // len(examples) + 1)
    )
    return stream.batch(settings.batch_size, batch_fn=list).random_map(make_batch)[:steps]


def _dealt(array: Any, parts: int) -> Any:
    """Part p takes rows p, p + parts and so on, which keeps each part on all the devices."""
    return array.reshape(-1, parts, *array.shape[1:]).swapaxes(0, 1)


def _gathered(array: Any) -> Any:
    return array.swapaxes(0, 1).reshape(-1, *array.shape[2:])


def packed_in_parts(batch: TokenBatch, parts: int) -> TokenBatch:
    """Packs each of the parts that `in_parts` will make."""
    kept = packed(batch._replace(mask=np.concatenate(_dealt(batch.mask, parts))), parts).kept
    return batch if kept is None else batch._replace(kept=_gathered(kept.reshape(parts, -1, kept.shape[1])))


def in_parts(
    encode: Callable[[TokenBatch, jax.Array], jax.Array], batch: TokenBatch, key: jax.Array, parts: int
) -> jax.Array:
    """`encode(batch, key)` with the activations of one part alive at a time, for the price of a second forward pass.

    Unlike averaging the gradients of small batches, this leaves the loss with every row, and so with every negative.
    """
    if parts == 1:
        return encode(batch, key)
    split = jax.tree.map(lambda array: _dealt(array, parts), batch)
    return _gathered(jax.lax.map(jax.checkpoint(lambda part: encode(*part)), (split, jax.random.split(key, parts))))
