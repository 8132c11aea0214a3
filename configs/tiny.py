"""Both stages on made-up data, with a two-layer BERT that starts from random weights. It needs no network.

python -m launch.train --config=configs/tiny.py --workdir=W

It takes under a minute of CPU. It shows that everything runs; its model is of no use beyond its own two KBs.
"""

from pathlib import Path

from ml_collections import ConfigDict

from configs.common import as_config_dict
from kbel_jax.config import LinkingConfig, RerankerConfig, RetrieverConfig, TextConfig
from kbel_jax.training.config import (
    CorpusConfig,
    DatasetConfig,
    KbConfig,
    RerankerTraining,
    RetrieverTraining,
    TrainConfig,
)
from kbel_jax.training.optimizer import OptimizerConfig

DATA = Path(__file__).resolve().parent / "tiny_data"


def _dataset(name: str) -> DatasetConfig:
    return DatasetConfig(
        kb=KbConfig(path=str(DATA / f"{name}.kb.jsonl")),
        train=CorpusConfig(path=str(DATA / f"{name}.train.jsonl")),
        validation=CorpusConfig(path=str(DATA / f"{name}.dev.jsonl")),
    )


TINY = TrainConfig(
    datasets={"people": _dataset("people"), "ships": _dataset("ships")},
    retriever=RetrieverTraining(
        model=RetrieverConfig(
            backbone=str(DATA / "bert"),
            text=TextConfig(style="sep", mention_tokens=16, entity_tokens=16),
            pooling="mean",  # The [CLS] state of a random BERT says next to nothing about its input.
            cosine=True,
        ),
        pretrained=False,
        epochs=12,
        batch_size=32,
        optimizer=OptimizerConfig(learning_rate=1e-3, warmup_epochs=1),
        validate_every=30,
        checkpoint_every=30,
    ),
    reranker=RerankerTraining(
        model=RerankerConfig(
            backbone=str(DATA / "bert"),
            text=TextConfig(num_separators=8, separator_scale=0.02, mention_tokens=16, entity_tokens=16),
        ),
        pretrained=False,
        epochs=15,
        batch_size=8,
        optimizer=OptimizerConfig(learning_rate=3e-4, warmup_epochs=1),
        validate_every=150,
        checkpoint_every=150,
    ),
    linking=LinkingConfig(candidates=4, rerank_depth=4),
    precision="float32",
)


def get_config() -> ConfigDict:
    return as_config_dict(TINY)
