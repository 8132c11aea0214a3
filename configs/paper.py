"""The paper's two stages with its settings (5.2), trained on CoNLL-Wikidata. It fits one 32 GB V100.

python -m launch.train --config=configs/paper.py --workdir=W         # The full model.
python -m launch.train --config=configs/paper.py:sep --workdir=W     # Any row of Table 3, by its name in rows.py.

docs/paper.md lists what goes in the manual download folder.
"""

from ml_collections import ConfigDict

from configs.common import as_config_dict
from configs.rows import P_DROP, row_named
from kbel_jax.config import BERT_BASE, LinkingConfig, RerankerConfig, RetrieverConfig, TextConfig
from kbel_jax.inputs.entities import Regularisers
from kbel_jax.readers.corpus import CorpusOptions
from kbel_jax.training.config import (
    CorpusConfig,
    DatasetConfig,
    Folders,
    KbConfig,
    RerankerTraining,
    RetrieverTraining,
    TrainConfig,
)
from kbel_jax.training.optimizer import OptimizerConfig
from kbel_jax.training.sweep.config import TestSet

WIKIDATA, TAC_KB = KbConfig(path="latest-all.json.gz"), KbConfig(path="LDC2014T16")


def _aida(split: str) -> CorpusConfig:
    options = CorpusOptions(format="aida", split=split, wikidata=WIKIDATA.path)
    return CorpusConfig(path="AIDA-YAGO2-dataset.tsv", options=options)


def _zeshel(split: str) -> CorpusConfig:
    return CorpusConfig(path="zeshel", options=CorpusOptions(format="zeshel", split=split))


def _tac(split: str) -> CorpusConfig:
    return CorpusConfig(path="LDC2018T16", options=CorpusOptions(format="tac", year=2010, split=split))


def _text(style: str) -> TextConfig:
    return TextConfig(
        style=style,  # type: ignore[arg-type]
        max_attributes=100,
        num_separators=100,
        separator_scale=1.0,
        mention_tokens=128,
        entity_tokens=128,
    )


BERT_ADAM = OptimizerConfig(learning_rate=2e-5, warmup_epochs=0.1, schedule="linear", bias_correction=False)
TESTS = {"tac2010": TestSet(kb=TAC_KB, corpus=_tac("eval"))}
PAPER = TrainConfig(
    # Only the datasets that a stage names are read.
    datasets={
        "conll": DatasetConfig(kb=WIKIDATA, train=_aida("train"), validation=_aida("testa"), missing_gold="skip"),
        "wikia": DatasetConfig(
            kb=KbConfig(path="zeshel"), train=_zeshel("train"), validation=_zeshel("val"), missing_gold="skip"
        ),
        "tac": DatasetConfig(kb=TAC_KB, train=_tac("training"), held_out=200, missing_gold="skip"),
    },
    retriever=RetrieverTraining(
        model=RetrieverConfig(backbone=BERT_BASE, text=_text("sep")),
        datasets=("conll",),
        epochs=200,
        batch_size=256,
        micro_batches=4,
        optimizer=BERT_ADAM,
        validate_every=360,  # About five epochs.
    ),
    reranker=RerankerTraining(
        model=RerankerConfig(backbone=BERT_BASE, text=_text("attribute")),
        datasets=("conll",),
        epochs=4,
        batch_size=2,
        remat=True,
        optimizer=BERT_ADAM,
        regularisers=Regularisers(oov_rate=P_DROP, shuffle=True),
    ),
    linking=LinkingConfig(candidates=32, rerank_depth=32),
    folders=Folders(manual="~/tensorflow_datasets/downloads/manual", prepared="~/tensorflow_datasets/kbel"),
)


def get_config(row: str = "full") -> ConfigDict:
    config = as_config_dict(PAPER)
    config.reranker.update(row_named(row).changes)
    return config
