"""The two sides of the pairs that the careful cross-encoder reads, alike in training and in linking."""

from typing import TYPE_CHECKING

import numpy as np

from kbel_jax.arrays import numbered
from kbel_jax.inputs.briefs import NAMES, brief, brief_tokens, reworded
from kbel_jax.inputs.tokens import Tokens
from kbel_jax.retrieval.batch import Batch

if TYPE_CHECKING:
    from kbel_jax.models.stages import RerankerStage


def mention_sides(stage: "RerankerStage", batch: Batch, numbers: np.ndarray) -> list[Tokens]:
    tokens = stage.network.config.text.mention_tokens
    return stage.mention_tokens([reworded(batch.mentions[n], batch.expanded[n], tokens) for n in numbers.tolist()])


def entity_sides(
    stage: "RerankerStage", batch: Batch, rows: np.ndarray, names: np.ndarray
) -> tuple[list[Tokens], np.ndarray]:
    """For P rows, each with the [P, N] names that it was found by: the distinct sides, and which one each row has."""
    index, naming = batch.index, batch.index.naming
    matched = index.names.texts.strings(names.ravel()).reshape(names.shape)
    distinct, places = numbered(zip(rows.tolist(), map(tuple, matched.tolist()), strict=True))
    briefs = [brief(index.entities[row], naming, own) for row, own in distinct]
    return brief_tokens(stage.entity_text((*NAMES, *index.schema)), briefs), places
