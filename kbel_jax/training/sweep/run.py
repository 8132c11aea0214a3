"""Trains and scores the runs of a table, in one workdir.

retriever/            the retriever's workdir
<row>/seed-<n>/       a reranker's workdir, with its exported `model` and its `scores.json`

Tables that share a workdir share the retriever, and every row that has the same name.
"""

import functools
import logging
from pathlib import Path

from kbel_jax import storage
from kbel_jax.cluster.hosts import on_first_host
from kbel_jax.errors import KbelError
from kbel_jax.training.config import TrainConfig, check
from kbel_jax.training.data.prepared import Prepared
from kbel_jax.training.export import export
from kbel_jax.training.paper import recipe
from kbel_jax.training.sweep.config import SweepConfig, retriever_config, row_config, run_folder
from kbel_jax.training.sweep.report import Result, write_results
from kbel_jax.training.sweep.scores import scores_of

log = logging.getLogger(__name__)


def _train_and_export(config: TrainConfig, workdir: Path, prepared: Prepared) -> Path:
    recipe.run(config, workdir, prepared=prepared)  # Even when it is finished, so that a changed config is refused.
    model = workdir / "model"
    on_first_host(lambda: None if storage.holds(model, "model") else export(workdir, model))
    return model


def _check(config: SweepConfig, workdir: Path, prepared: Prepared) -> None:
    """Days of training should not end at a mistake that could be seen at the start."""
    check(config.base)
    if not (config.rows and config.seeds and config.tests):
        raise KbelError("a sweep needs rows, seeds and tests. Give config at least one of each.")
    earlier: set[str] = set()
    for row in config.rows:
        if row.name in earlier | {"retriever", "data"}:
            raise KbelError(f"config.rows: the name {row.name!r} is taken. Choose another.")
        if row.start and row.start not in earlier:
            raise KbelError(f"config.rows: {row.name!r} starts from {row.start!r}. List that row before it.")
        earlier.add(row.name)
        run = row_config(config.base, row, config.seeds[0], workdir)
        check(run)
        if not (run.reranker.epochs or run.reranker.init):
            raise KbelError(f"config.rows: {row.name!r} has no reranker to score. Set its epochs above 0.")
        for dataset in run.datasets.values():
            prepared.existing(dataset.kb.path)
            prepared.reading(dataset.train)
    for name, test in config.tests.items():
        if test.candidates < 0:
            raise KbelError(f"config.tests.{name}.candidates is {test.candidates}. Choose a value from 0 up.")
        prepared.existing(test.kb.path)
        prepared.reading(test.corpus)


def run_sweep(config: SweepConfig, workdir: Path, out: Path) -> list[Result]:
    """Returns a result for each seed, row and test set. Finished runs are neither trained nor scored again.

    The results and their plot are written to `out` after each seed, so a sweep that is cut short has whole tables.
    """
    prepared = Prepared(config.base.folders, workdir)
    _check(config, workdir, prepared)
    _train_and_export(retriever_config(config.base), workdir / "retriever", prepared)
    results: list[Result] = []
    for seed in dict.fromkeys(config.seeds):
        for row in config.rows:
            log.info("%s, seed %d", row.name, seed)
            settings = row_config(config.base, row, seed, workdir)
            model = _train_and_export(settings, run_folder(workdir, row.name, seed), prepared)
            for name, scores in scores_of(model, config.tests, prepared).items():
                log.info("%s: accuracy %.1f%%", name, 100 * scores["accuracy"])
                share = {} if row.share is None else {"share": row.share}
                results.append({"variant": row.variant, "seed": seed, "test_set": name, **share, **scores})
        on_first_host(functools.partial(write_results, results, out, config.name))
    return results
