"""Labelled documents as the ranker's input and target."""

import itertools
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from kbel_jax import parallel
from kbel_jax.index.index import Index
from kbel_jax.linking.pipeline import Pipeline
from kbel_jax.models.bundle import Model
from kbel_jax.models.ranker import Evidence, RankerConfig
from kbel_jax.records import Document, Mention
from kbel_jax.retrieval.batch import Batch
from kbel_jax.retrieval.protocol import EMPTY, Candidates
from kbel_jax.scoring import evidence
from kbel_jax.scoring.features import labels
from kbel_jax.scoring.pool import Pool

_BATCH = 256
OF_LABELS = tuple(evidence.features_of(labels))
_OF_THE_WORDING = ("labels_for", "labels_against")


class Examples(NamedTuple):
    """B mentions. A mention whose entity was not retrieved has no right place in `targets`."""

    names: np.ndarray
    entities: np.ndarray
    present: np.ndarray
    targets: np.ndarray  # [B, C + 1]: True where the answer is right; the last place is NIL.

    @property
    def evidence(self) -> Evidence:
        return Evidence(self.names.astype(np.float32), self.entities.astype(np.float32), self.present)

    @property
    def size(self) -> int:
        return len(self.targets)

    def take(self, numbers: np.ndarray | slice) -> "Examples":
        return Examples(*(part[numbers] for part in self))


def joined(parts: Sequence[Examples]) -> Examples:
    return Examples(*map(np.concatenate, zip(*parts, strict=True)))


class _Labelled(NamedTuple):
    mention: Mention
    gold: tuple[str, ...]
    is_deleted: bool  # Its right answers are taken out of the pool, which makes it NIL.


def _examples(pipeline: Pipeline, config: RankerConfig, labelled: Sequence[_Labelled]) -> Examples:
    mentions, golds, is_deleted = zip(*labelled, strict=True)
    batch, deleted = Batch(mentions, pipeline.index, pipeline.model), np.array(is_deleted)
    found = pipeline.retrieve(batch)
    ids = pipeline.index.entities.ids.strings(np.maximum(found.rows, 0))
    is_gold = np.array([np.isin(own, gold) for own, gold in zip(ids, golds, strict=True)]) & found.present
    is_gone = is_gold & deleted[:, None] & (found.present & ~is_gold).any(1, keepdims=True)
    kept = np.arange(len(batch))[:, None], np.argsort(is_gone, axis=1, kind="stable")[:, : pipeline.pool_size]
    candidates = Candidates(np.where(is_gone, EMPTY, found.rows)[kept], found.names[kept], found.similarities[kept])
    names, entities, present = evidence.gather_evidence(Pool(batch, candidates, pipeline.priors), config)
    # Nobody has labelled a wording with an entity that the KB lacks.
    entities[np.ix_(deleted, range(present.shape[1]), np.isin(config.entity_features, _OF_THE_WORDING))] = 0
    targets = (is_gold & ~is_gone)[kept]
    is_nil = np.array([not gold for gold in golds]) | (deleted & ~targets.any(1))
    return Examples(names.astype(np.float16), entities.astype(np.float16), present, np.column_stack([targets, is_nil]))


def collect_examples(
    index: Index, model: Model, documents: Iterable[Document], config: RankerConfig, deleted: float = 0.0
) -> Examples:
    """A share `deleted` of the mentions comes a second time as NIL, with the right answers taken out of the pool."""
    labelled, rng, pipeline = [], np.random.default_rng(0), Pipeline(index, model)
    for document in documents:
        for mention, span in zip(document.mentions(), document.spans or (), strict=True):
            copies = [False, True][: 1 + (rng.random() < deleted)]
            labelled += [_Labelled(mention, span.gold or (), is_deleted) for is_deleted in copies]
    batches = list(itertools.batched(labelled, _BATCH))
    return joined(parallel.each(lambda batch: _examples(pipeline, config, batch), batches, parallel.cores()))


def general_features() -> RankerConfig:
    """Every feature that varies for a model of token vectors that remembers no labels."""
    of_entities = (evidence.OF_ENTITIES | evidence.OF_MENTIONS).keys()
    return RankerConfig(
        name_features=tuple(name for name in evidence.OF_PAIRS | evidence.OF_NAMES if name != "is_encoded"),
        entity_features=tuple(name for name in of_entities if name not in OF_LABELS),
        unfound=True,
    )
