"""Labelled documents as the ranker's input and target."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from kbel_jax.linking.evidence import gather_evidence, pool_features
from kbel_jax.linking.linker import Linker
from kbel_jax.models.bundle import Model
from kbel_jax.models.ranker import Evidence, RankerConfig
from kbel_jax.records import Document, Mention

_BATCH = 256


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


def collect_examples(linker: Linker, documents: Iterable[Document], config: RankerConfig) -> Examples:
    labelled = [pair for document in documents for pair in zip(document.mentions(), document.spans or (), strict=True)]
    size, parts = linker.model.linking.candidates, []
    for start in range(0, len(labelled), _BATCH):
        batch = labelled[start : start + _BATCH]
        pools = linker.retrieve([mention for mention, _ in batch], size)
        targets = np.zeros((len(batch), size + 1), bool)
        for target, pool, (_, span) in zip(targets, pools, batch, strict=True):
            target[: len(pool.rows)] = [
                found in (span.gold or ()) for found in linker.index.entities.ids.take(pool.rows)
            ]
            target[-1] = not span.gold
        names, entities, present = gather_evidence(pools, linker.index, config, size)
        parts.append(
            Examples(names.astype(np.float16, order="C"), entities.astype(np.float16, order="C"), present, targets)
        )
    return joined(parts)


def all_features(model: Model) -> RankerConfig:
    """Every feature that this release computes, in order."""
    linker = Linker.from_kb([{"name": "kbel"}], model=model)
    by_name, by_entity = pool_features(linker.retrieve([Mention("kbel")], 1)[0], linker.index)
    return RankerConfig(name_features=tuple(by_name), entity_features=tuple(by_entity))
