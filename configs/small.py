"""The paper's preset at a size that two CPU cores train in minutes, on open data.

python -m launch.train --config=configs/small.py --workdir=W --config.folders.manual=DATA

DATA has a folder for each set, with kb, train, dev and sample files. docs/paper.md has the scores.
"""

from ml_collections import ConfigDict

from configs.common import as_config_dict
from configs.rows import P_DROP
from kbel_jax.config import LinkingConfig, RerankerConfig, RetrieverConfig, TextConfig
from kbel_jax.inputs.entities import Regularisers
from kbel_jax.training.config import (
    CorpusConfig,
    DatasetConfig,
    KbConfig,
    RerankerTraining,
    RetrieverTraining,
    TrainConfig,
)
from kbel_jax.training.optimizer import OptimizerConfig
from kbel_jax.training.sweep import TestSet

SEEDS = (0, 1, 2)


def _dataset(name: str, documents: int, validation_documents: int) -> DatasetConfig:
    return DatasetConfig(
        kb=KbConfig(path=f"{name}/kb.jsonl.gz"),
        train=CorpusConfig(path=f"{name}/train.jsonl.gz", max_documents=documents),
        validation=CorpusConfig(path=f"{name}/dev.jsonl.gz", max_documents=validation_documents),
    )


def tests(*names: str) -> dict[str, TestSet]:
    return {
        name: TestSet(kb=KbConfig(path=f"{name}/kb.jsonl.gz"), corpus=CorpusConfig(path=f"{name}/sample.jsonl.gz"))
        for name in names
    }


SMALL = TrainConfig(
    datasets={
        "wikidata_open": _dataset("wikidata_open", 4000, 300),
        "craft_uberon": _dataset("craft_uberon", 400, 50),
        "westeros": _dataset("westeros", 1000, 150),
    },
    retriever=RetrieverTraining(
        model=RetrieverConfig(
            backbone="sentence-transformers/paraphrase-MiniLM-L3-v2",
            text=TextConfig(style="sep", mention_tokens=24, entity_tokens=24),
        ),
        datasets=("wikidata_open",),
        epochs=2,
        batch_size=64,
        optimizer=OptimizerConfig(learning_rate=5e-5),
        validation_entities=2000,
    ),
    reranker=RerankerTraining(
        model=RerankerConfig(
            backbone="cross-encoder/ms-marco-MiniLM-L2-v2", text=TextConfig(mention_tokens=24, entity_tokens=40)
        ),
        datasets=("wikidata_open",),
        epochs=1,
        batch_size=8,
        optimizer=OptimizerConfig(learning_rate=5e-5),
        regularisers=Regularisers(oov_rate=P_DROP, shuffle=True),
        validate_every=150,
    ),
    linking=LinkingConfig(candidates=8, rerank_depth=8),
)


def get_config() -> ConfigDict:
    return as_config_dict(SMALL)
