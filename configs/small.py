"""The paper's preset at a size that one CPU core trains in minutes, on open data.

python -m launch.train --config=configs/small.py --workdir=W --config.folders.manual=DATA

DATA has a folder for each set, with kb, train, dev and sample files. docs/replication.md has the scores.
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
from kbel_jax.training.sweep.config import TestSet

SEEDS = (0, 1, 2)
TEST_CANDIDATES = {"westeros": 8, "ror_affiliations": 32}  # More where the retriever is weak.


def _dataset(name: str, documents: int, validation_documents: int = 0, entities: int = 0) -> DatasetConfig:
    validation = CorpusConfig(path=f"{name}/dev.jsonl.gz", max_documents=validation_documents)
    return DatasetConfig(
        kb=KbConfig(path=f"{name}/kb.jsonl.gz"),
        train=CorpusConfig(path=f"{name}/train.jsonl.gz", max_documents=documents),
        validation=validation if validation_documents else CorpusConfig(),
        max_entities=entities,
    )


def tests(*names: str) -> dict[str, TestSet]:
    return {
        name: TestSet(
            kb=KbConfig(path=f"{name}/kb.jsonl.gz"),
            corpus=CorpusConfig(path=f"{name}/sample.jsonl.gz"),
            candidates=TEST_CANDIDATES[name],
        )
        for name in names
    }


SMALL = TrainConfig(
    datasets={
        "wikidata_open": _dataset("wikidata_open", 4000, validation_documents=150),
        "toponyms": _dataset("toponyms", 150, entities=20_000),
        "westeros": _dataset("westeros", 500),
    },
    retriever=RetrieverTraining(
        model=RetrieverConfig(
            backbone="sentence-transformers/paraphrase-MiniLM-L3-v2",
            text=TextConfig(style="sep", mention_tokens=32, entity_tokens=32),
        ),
        datasets=("wikidata_open",),
        epochs=1,
        batch_size=32,
        freeze_words=True,
        optimizer=OptimizerConfig(learning_rate=1e-4),
        validation_entities=1000,
    ),
    reranker=RerankerTraining(
        model=RerankerConfig(
            backbone="cross-encoder/ms-marco-MiniLM-L2-v2", text=TextConfig(mention_tokens=32, entity_tokens=128)
        ),
        datasets=("wikidata_open",),
        epochs=1,
        batch_size=4,
        freeze_words=True,
        optimizer=OptimizerConfig(learning_rate=5e-5),
        regularisers=Regularisers(oov_rate=P_DROP, shuffle=True),
    ),
    linking=LinkingConfig(candidates=4, rerank_depth=4),
)


def get_config() -> ConfigDict:
    return as_config_dict(SMALL)
