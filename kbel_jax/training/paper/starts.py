"""The model that a run starts from, and the model that its checkpoints hold."""

import dataclasses
import logging
from pathlib import Path
from typing import Any

from kbel_jax.errors import KbelError
from kbel_jax.inputs.entities import Schema
from kbel_jax.models.bundle import Model
from kbel_jax.models.stages import RerankerStage, RetrieverStage, Stage
from kbel_jax.models.weights import fill
from kbel_jax.training.checkpoints import Progress, read_progress, read_weights
from kbel_jax.training.config import TrainConfig
from kbel_jax.training.loop import checkpoint_folder
from kbel_jax.training.workdir import read_manifest

RETRIEVER, HARD_NEGATIVES, RERANKER = "retriever", "retriever_hard_negatives", "reranker"

log = logging.getLogger(__name__)


def retriever_rounds(config: TrainConfig) -> list[str]:
    settings = config.retriever
    wanted = {RETRIEVER: settings.epochs, HARD_NEGATIVES: settings.hard_negatives and settings.hard_negative_epochs}
    return [name for name, is_wanted in wanted.items() if is_wanted]


def first_stage(config: TrainConfig, schema: Schema) -> Model:
    """The model without its reranker, before training. One that continues from `init` keeps its evidence ranker."""
    settings = config.retriever
    if settings.init:
        model = Model.load(settings.init)
        retriever = model.bi_encoder if retriever_rounds(config) else model.retriever
        return dataclasses.replace(model, retriever=retriever, reranker=None, linking=config.linking)
    retriever = RetrieverStage.from_backbone(settings.model, schema, config.seed, settings.pretrained)
    return Model(retriever=retriever, linking=config.linking)


def second_stage(config: TrainConfig, schema: Schema) -> RerankerStage:
    settings = config.reranker
    if not settings.init:
        return RerankerStage.from_backbone(settings.model, schema, config.seed, settings.pretrained)
    if not (reranker := Model.load(settings.init).reranker):
        raise KbelError(f"{settings.init}: this model has no reranker to continue from. Clear config.reranker.init.")
    return reranker


def progress_of(workdir: Path, stage: str) -> Progress | None:
    return read_progress(checkpoint_folder(workdir, stage))


def recorded_schema(workdir: Path, stage: str) -> Schema:
    return tuple(read_manifest(workdir)["stages"].get(stage, {}).get("schema", ()))


def origin_of(stage: Stage) -> dict[str, Any]:
    """What a workdir records so that the stage can be made again as it was."""
    return {"schema": stage.schema, "revision": stage.network.config.revision}


def with_recorded_revisions(config: TrainConfig, workdir: Path) -> TrainConfig:
    """A stage that has begun stays on its backbone's commit, wherever the hub's branch has moved since."""
    recorded = read_manifest(workdir)["stages"]

    def pinned(settings: Any, *names: str) -> Any:
        revisions = (recorded.get(name, {}).get("revision") for name in names)
        revision = next(filter(None, revisions), settings.model.revision)
        return dataclasses.replace(settings, model=dataclasses.replace(settings.model, revision=revision))

    retriever, reranker = pinned(config.retriever, RETRIEVER, HARD_NEGATIVES), pinned(config.reranker, RERANKER)
    return dataclasses.replace(config, retriever=retriever, reranker=reranker)


def restore(network: Any, workdir: Path, stage: str, *, latest: bool = False) -> None:
    """Gives the network the weights of the stage's best checkpoint, or of its latest if none was validated."""
    progress, folder = progress_of(workdir, stage), checkpoint_folder(workdir, stage)
    assert progress
    step = progress.step if latest else progress.best_step or progress.step
    log.info("%s: using the weights of step %d of %d", stage, step, progress.steps)
    try:
        fill(network, read_weights(folder, step))
    except (KeyError, ValueError) as error:
        raise KbelError(
            f"{folder}: these weights do not fit the run's backbone ({error}). Restore the backbone."
        ) from error
