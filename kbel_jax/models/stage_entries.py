"""A transformer stage as an entry in a manifest: all of it but the weights and the tokenizer."""

import dataclasses
from typing import Any

from flax import nnx

from kbel_jax.config import RerankerConfig, RetrieverConfig, from_dict
from kbel_jax.inputs.tokenizer import Tokenizer
from kbel_jax.models.bert import Bert, BertConfig
from kbel_jax.models.hardware import claim_jax
from kbel_jax.models.reranker import Reranker
from kbel_jax.models.retriever import Retriever
from kbel_jax.models.stages import RerankerStage, RetrieverStage, Stage

STAGES: dict[str, Any] = {
    "retriever": (RetrieverStage, Retriever, RetrieverConfig),
    "reranker": (RerankerStage, Reranker, RerankerConfig),
}


def entry_of(stage: Stage) -> dict[str, Any]:
    return {
        "config": dataclasses.asdict(stage.network.config),
        "bert": dataclasses.asdict(stage.network.bert.config),
        "separators": stage.schema,
    }


def empty_stage(name: str, entry: dict[str, Any], tokenizer: Tokenizer, where: str) -> Any:
    """Its network has shapes but no values until it is filled."""
    claim_jax()
    stage, network, settings = STAGES[name]
    config, bert = from_dict(settings, entry["config"], where), from_dict(BertConfig, entry["bert"], where)
    module = nnx.eval_shape(lambda: network(config, Bert(bert, nnx.Rngs(0)), nnx.Rngs(0)))
    return stage(module, tokenizer, tuple(entry["separators"]))
