"""A transformer stage in a model's folder: Orbax weights and a tokenizer."""

import dataclasses
from pathlib import Path
from typing import Any

import jax
from flax import nnx
from orbax.checkpoint import v1 as ocp

from kbel_jax.config import RerankerConfig, RetrieverConfig, from_dict
from kbel_jax.inputs.tokenizer import Tokenizer
from kbel_jax.models.bert import Bert, BertConfig
from kbel_jax.models.hardware import claim_jax
from kbel_jax.models.reranker import Reranker
from kbel_jax.models.retriever import Retriever
from kbel_jax.models.stages import RerankerStage, RetrieverStage, Stage
from kbel_jax.models.weights import fill, weights_of

_STAGES: dict[str, Any] = {
    "retriever": (RetrieverStage, Retriever, RetrieverConfig),
    "reranker": (RerankerStage, Reranker, RerankerConfig),
}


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
    return {
        "config": dataclasses.asdict(stage.network.config),
        "bert": dataclasses.asdict(stage.network.bert.config),
        "separators": stage.schema,
    }


def load_stage(folder: Path, name: str, entry: dict[str, Any]) -> Any:
    claim_jax()
    stage, network, settings = _STAGES[name]
    config, schema = from_dict(settings, entry["config"], f"{folder}: {name}"), tuple(entry["separators"])
    if entry["bert"] is None:  # Up to format version 2, an unchanged backbone could go by its name.
        return stage.from_backbone(config, schema)
    bert = from_dict(BertConfig, entry["bert"], f"{folder}: {name}")
    module = nnx.eval_shape(lambda: network(config, Bert(bert, nnx.Rngs(0)), nnx.Rngs(0)))
    with this_process_only():
        fill(module, ocp.load((folder / name / "weights").resolve()))
    return stage(module, Tokenizer((folder / name / "tokenizer.json").read_text(encoding="utf-8")), schema)
