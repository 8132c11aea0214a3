"""A transformer stage in a model's folder: Orbax weights and a tokenizer."""

from pathlib import Path
from typing import Any

import jax
from orbax.checkpoint import v1 as ocp

from kbel_jax.config import from_dict
from kbel_jax.inputs.tokenizer import Tokenizer
from kbel_jax.models.stage_entries import STAGES, empty_stage, entry_of
from kbel_jax.models.stages import Stage
from kbel_jax.models.weights import fill, weights_of


def this_process_only() -> Any:
    """A model folder is one host's business, whereas Orbax would wait for every host of a job."""
    me = jax.process_index()
    context = ocp.Context()
    if jax.process_count() > 1:
        context.multiprocessing.primary_host = me
        context.multiprocessing.active_processes = {me}
    return context


def save_stage(stage: Stage, folder: Path) -> dict[str, Any]:
    """Returns its entry in the manifest."""
    folder.mkdir()
    (folder / "tokenizer.json").write_text(stage.tokenizer.definition, encoding="utf-8")
    with this_process_only():
        ocp.save(folder / "weights", weights_of(stage.network))
    return entry_of(stage)


def load_stage(folder: Path, name: str, entry: dict[str, Any]) -> Any:
    where = f"{folder}: {name}"
    if entry["bert"] is None:  # Up to format version 2, an unchanged backbone could go by its name.
        kind, _, settings = STAGES[name]
        return kind.from_backbone(from_dict(settings, entry["config"], where), tuple(entry["separators"]))
    stage = empty_stage(name, entry, Tokenizer((folder / name / "tokenizer.json").read_text(encoding="utf-8")), where)
    with this_process_only():
        fill(stage.network, ocp.load((folder / name / "weights").resolve()))
    return stage
