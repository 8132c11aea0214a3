"""Linking tasks as lists of candidates. They are in the order of retrieval, so no ranker has to be fitted first."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from kbel_jax.inputs.briefs import NAMES
from kbel_jax.inputs.entities import Schema, by_frequency, count_attributes
from kbel_jax.linking.pipeline import Pipeline
from kbel_jax.models.bundle import Model
from kbel_jax.models.stages import RerankerStage
from kbel_jax.records import Entity, Mention
from kbel_jax.retrieval.batch import Batch
from kbel_jax.retrieval.protocol import EMPTY
from kbel_jax.scoring.pair_text import entity_sides, mention_sides
from kbel_jax.training.ranker.careful.lists import Lists, Sides
from kbel_jax.training.ranker.variants import Task

_BATCH = 512
_SAMPLE = 1000  # Entities of each KB, so that a large one does not take all the separators.


def training_schema(kbs: Iterable[Iterable[Entity]]) -> Schema:
    counts = sum((count_attributes(itertools.islice(kb, _SAMPLE)) for kb in kbs), Counter[str]())
    return (*NAMES, *by_frequency(counts))


def listed(stage: RerankerStage, batch: Batch, rows: np.ndarray, names: np.ndarray, gold: np.ndarray) -> Lists:
    """`rows` and `gold` are [M, K], and `names` are those that each row was found by."""
    text, present = stage.network.config.text, rows != EMPTY
    records, places = entity_sides(stage, batch, rows[present], names[present])
    candidates = np.full(rows.shape, EMPTY, np.int32)
    candidates[present] = places
    mentions = Sides.of(mention_sides(stage, batch, np.arange(len(batch))), text.mention_tokens)
    return Lists(mentions, Sides.of(records, text.entity_tokens), candidates, gold)


def _mined(
    stage: RerankerStage, pipeline: Pipeline, labelled: Sequence[tuple[Mention, tuple[str, ...]]], size: int
) -> Lists:
    index, (mentions, golds) = pipeline.index, zip(*labelled, strict=True)
    batch = Batch(mentions, index, pipeline.model)
    found = pipeline.retriever.retrieve(batch, max(size, pipeline.pool_size))
    rows, names = found.rows[:, :size].copy(), found.names[:, :size].copy()
    gold = np.zeros(rows.shape, bool)
    for number, ids in enumerate(golds):
        right = [row for row in map(index.entities.row, ids) if row is not None]
        if right and not np.isin(rows[number], right).any():  # The answer takes the last place.
            later = np.isin(found.rows[number], right).nonzero()[0]
            rows[number, -1] = found.rows[number, later[0]] if len(later) else right[0]
            names[number, -1] = found.names[number, later[0]] if len(later) else index.names.shown(rows[number, -1:])
        gold[number] = np.isin(rows[number], right)
    return listed(stage, batch, rows, names, gold)


def mine(stage: RerankerStage, model: Model, tasks: Iterable[Task], size: int) -> Iterator[Lists]:
    """`size` candidates for each mention, with its entity among them unless it is NIL."""
    for task in tasks:
        linker = task.linker(model)  # It keeps a temporary index alive.
        pipeline = Pipeline(linker.index, model)
        labelled = (
            (mention, span.gold or ())
            for document in task.documents
            for mention, span in zip(document.mentions(), document.spans or (), strict=True)
        )
        yield from (_mined(stage, pipeline, part, size) for part in itertools.batched(labelled, _BATCH))
