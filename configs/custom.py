"""The paper's settings on your own KB and labelled documents.

python -m launch.train --config=configs/custom.py --workdir=W \\
  --config.datasets.mine.kb.path=products.csv --config.datasets.mine.train.path=train.jsonl \\
  --config.datasets.mine.validation.path=dev.jsonl
"""

import dataclasses

from ml_collections import ConfigDict

from configs.common import as_config_dict
from configs.paper import PAPER
from kbel_jax.training.config import DatasetConfig, TrainConfig


def get_config() -> ConfigDict:
    retriever = dataclasses.replace(PAPER.retriever, datasets=())
    reranker = dataclasses.replace(PAPER.reranker, datasets=())
    return as_config_dict(TrainConfig(datasets={"mine": DatasetConfig()}, retriever=retriever, reranker=reranker))
