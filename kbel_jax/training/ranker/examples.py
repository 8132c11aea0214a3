"""Labelled documents as the ranker's input and target."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from kbel_jax.linking.linker import Linker
from kbel_jax.models.bundle import Model
from kbel_jax.models.ranker import Evidence, RankerConfig
from kbel_jax.records import Document, Mention
from kbel_jax.scoring.evidence import gather_evidence, pool_features
from kbel_jax.scoring.meanings import Meanings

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


def collect_examples(
    linker: Linker, documents: Iterable[Document], config: RankerConfig, deleted: float = 0.0
) -> Examples:
    """A share `deleted` of the mentions comes a second time as NIL, with the right answers taken out of the pool."""
    labelled = [pair for document in documents for pair in zip(document.mentions(), document.spans or (), strict=True)]
    size, parts, ids = linker.model.linking.candidates, [], linker.index.entities.ids
    meanings, rng = Meanings(linker.index, linker.model), np.random.default_rng(0)
    for start in range(0, len(labelled), _BATCH):
        batch = labelled[start : start + _BATCH]
        pools = linker.retrieve([mention for mention, _ in batch], size)
        golds = [span.gold or () for _, span in batch]
        for number in (rng.random(len(pools)) < deleted).nonzero()[0]:
            if (wrong := ~np.isin(ids.take(pools[number].rows), golds[number])).any():
                pools.append(pools[number].keeping(wrong))
                if (precedents := pools[-1].precedents) is not None:
                    precedents[:, :2] = 0  # Nobody has labelled a wording with an entity that the KB lacks.
                golds.append(())
        targets = np.zeros((len(pools), size + 1), bool)
        for target, pool, gold in zip(targets, pools, golds, strict=True):
            target[: len(pool.rows)] = [found in gold for found in ids.take(pool.rows)]
            target[-1] = not gold
        names, entities, present = gather_evidence(pools, linker.index, meanings, config, size)
        parts.append(
            Examples(names.astype(np.float16, order="C"), entities.astype(np.float16, order="C"), present, targets)
        )
    return joined(parts)


def all_features(model: Model) -> RankerConfig:
    """Every feature that this release computes, in order."""
    linker = Linker.from_kb([{"name": "kbel"}], model=model)
    by_name, by_entity = pool_features(
        linker.retrieve([Mention("kbel")], 1)[0], linker.index, Meanings(linker.index, model)
    )
    return RankerConfig(name_features=tuple(by_name), entity_features=tuple(by_entity))
