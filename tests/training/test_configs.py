import importlib
from pathlib import Path

import pytest

from kbel_jax.config import BERT_BASE, from_dict
from kbel_jax.errors import KbelError
from kbel_jax.training.config import TrainConfig, check
from kbel_jax.training.sweep.config import SweepConfig, row_config
from tests.runs import ROOT


def load(name, *arguments):
    values = importlib.import_module(f"configs.{name}").get_config(*arguments).to_dict()
    return from_dict(SweepConfig if values["kind"] == "sweep" else TrainConfig, values)


def runs_of(table):
    return {row.name: row_config(table.base, row, 0, Path("/w")) for row in table.rows}


def spelling(run):
    return run.reranker.model.text.style, run.reranker.regularisers.oov_rate, run.reranker.regularisers.shuffle


@pytest.mark.parametrize("name", ["tiny", "small", "paper", *sorted(p.stem for p in ROOT.glob("configs/*table*.py"))])
def test_shipped_configs_are_valid(name):
    config = load(name)
    runs = runs_of(config).values() if config.kind == "sweep" else [config]
    assert [check(run) for run in runs]


def test_the_custom_config_asks_for_its_paths():
    with pytest.raises(KbelError, match=r"config\.datasets\.mine\.kb\.path is empty"):
        check(load("custom"))


def test_the_paper_config_has_the_settings_of_section_5():
    config = load("paper")
    for stage, style, epochs, batch in [(config.retriever, "sep", 200, 256), (config.reranker, "attribute", 4, 2)]:
        text, adam = stage.model.text, stage.optimizer
        assert (stage.model.backbone, text.style, stage.epochs, stage.batch_size) == (BERT_BASE, style, epochs, batch)
        assert (text.mention_tokens, text.entity_tokens, text.max_attributes) == (128, 128, 100)
        assert (text.num_separators, text.separator_scale, text.fold_attribute_names) == (100, 1, False)
        assert (adam.learning_rate, adam.warmup_epochs, adam.schedule) == (2e-5, 0.1, "linear")
        assert stage.pretrained and not (adam.bias_correction or stage.freeze_words or stage.max_steps)
    retriever, linking = config.retriever.model, config.linking
    assert (retriever.unit, retriever.pooling, retriever.shared, retriever.cosine) == ("record", "cls", False, False)
    assert (linking.candidates, linking.rerank_depth, linking.lexical) == (32, 32, False)
    assert spelling(config) == ("attribute", 0.3, True)
    assert spelling(load("paper", "sep")) == ("sep", 0, False)


def test_tables_3_and_4_have_the_rows_of_the_paper():
    table = load("table3")
    regularised = [("attribute", oov, shuffle) for shuffle in (False, True) for oov in (0, 0.3)]
    assert list(map(spelling, runs_of(table).values())) == [
        ("concatenation", 0, False),
        ("sep", 0, False),
        *regularised,
    ]
    assert len(table.seeds) == 5
    runs = runs_of(load("table4")).values()
    assert list(map(spelling, runs)) == [("sep", 0, False), ("attribute", 0.3, True)]
    assert all(list(run.datasets) == ["conll", "wikia"] for run in runs)


def test_table_5_continues_the_models_of_table_3():
    runs, third = runs_of(load("table5")), runs_of(load("table3"))
    assert runs["sep"] == third["sep"] and runs["full"] == third["full"]
    continued = [run for run in runs.values() if run.reranker.init]
    assert [run.datasets["tac"].share for run in continued[::3]] == [0.01, 0.05, 0.1, 0.25, 0.5, 0.75, 1]
    for run in continued:
        adam = run.reranker.optimizer
        assert (adam.learning_rate, adam.schedule, adam.warmup_epochs, run.reranker.epochs) == (2e-6, "constant", 0, 4)
        assert run.datasets["tac"].held_out == 200
    alone = runs["full-tac-only"]
    assert list(alone.datasets) == ["tac"] and not alone.reranker.init
