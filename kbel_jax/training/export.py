"""From a workdir's checkpoints to a model folder that needs nothing else."""

import dataclasses
import logging
from pathlib import Path

from kbel_jax import storage
from kbel_jax.config import from_dict
from kbel_jax.errors import KbelError
from kbel_jax.models.bundle import Model
from kbel_jax.training.config import TrainConfig
from kbel_jax.training.paper import starts
from kbel_jax.training.paper.starts import RERANKER, RETRIEVER
from kbel_jax.training.ranker import recipe as ranker_recipe
from kbel_jax.training.workdir import read_manifest

log = logging.getLogger(__name__)


def trained_model(workdir: Path, *, latest: bool = False) -> Model:
    """Each stage's best checkpoint, or its `latest`. A run that is still going gives what it has so far."""
    config = from_dict(TrainConfig, read_manifest(workdir)["config"], f"{workdir}: config")
    config = starts.with_recorded_revisions(config, workdir)
    rounds = starts.retriever_rounds(config)
    progress = {name: starts.progress_of(workdir, name) for name in rounds + [RERANKER] * (config.reranker.epochs > 0)}
    begun = [name for name in rounds if progress[name]]
    if progress and not any(progress.values()):
        raise KbelError(f"{workdir}: there is no checkpoint yet. Run launch.train with this --workdir first.")
    for name, state in progress.items():
        if not (state and state.finished):
            log.warning("%s: %s", name, "training is not finished" if state else "not trained yet, so left out")
    model = starts.first_stage(config, starts.recorded_schema(workdir, begun[-1] if begun else RETRIEVER))
    if begun:
        starts.restore(model.bi_encoder.network, workdir, begun[-1], latest=latest)
    if not (progress.get(RERANKER) or config.reranker.init):
        return model
    reranker = starts.second_stage(config, starts.recorded_schema(workdir, RERANKER))
    if progress.get(RERANKER):
        starts.restore(reranker.network, workdir, RERANKER, latest=latest)
    return dataclasses.replace(model, reranker=reranker)


def export(workdir: Path, out: Path, *, latest: bool = False) -> None:
    storage.check_replaceable(out, "model")
    if read_manifest(workdir)["config"].get("kind") == ranker_recipe.DefaultConfig.kind:
        ranker_recipe.export(workdir, out)
    else:
        trained_model(workdir, latest=latest).save(out)
    log.info("%s: exported", out)
