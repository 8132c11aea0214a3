"""Hugging Face BERT checkpoints, by hub name or folder, as `Bert` modules and tokenizers."""

import dataclasses
import json
from pathlib import Path
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
import safetensors.numpy
from flax import nnx

from kbel_jax.config import MINILM, from_dict
from kbel_jax.errors import KbelError
from kbel_jax.inputs.tokenizer import Tokenizer
from kbel_jax.models.bert import Bert, BertConfig

_FILES = ["config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json", "vocab.txt"]
# An index opens only with the weights that built it, so the default backbone must not follow the hub's main branch.
# Models of format version 1 name no revision and were trained on this one, so it can never change.
_FIXED_REVISIONS = {MINILM: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"}
_TABLES = {"words": "word_embeddings", "positions": "position_embeddings", "segments": "token_type_embeddings"}
_LAYER_PARTS = {
    "query": "attention.self.query",
    "key": "attention.self.key",
    "value": "attention.self.value",
    "mix": "attention.output.dense",
    "mix_norm": "attention.output.LayerNorm",
    "up": "intermediate.dense",
    "down": "output.dense",
    "down_norm": "output.LayerNorm",
}


class Checkpoint(NamedTuple):
    folder: Path
    revision: str  # The hub's commit; empty for a folder of the user's.


def locate(backbone: str, revision: str = "") -> Checkpoint:
    """The hub is asked only for what is not on this machine yet."""
    if Path(backbone).is_dir():
        return Checkpoint(Path(backbone), "")
    import huggingface_hub

    revision = revision or _FIXED_REVISIONS.get(backbone, "main")
    try:
        cached = huggingface_hub.try_to_load_from_cache(backbone, "model.safetensors", revision=revision)
        if not (isinstance(cached, str) and _is_whole(folder := Path(cached).parent)):
            # One file is large, so more workers gain nothing. Their new connections overflow on a very long
            # HF_HUB_ETAG_TIMEOUT.
            files = huggingface_hub.snapshot_download(backbone, revision=revision, allow_patterns=_FILES, max_workers=1)
            folder = Path(files)
        return Checkpoint(folder, folder.name)  # The cache names a snapshot by its commit.
    except Exception as error:  # The hub client raises its HTTP library's errors as well as its own.
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise KbelError(
            f"{backbone}: this is not a folder, and the model hub did not supply it at revision {revision} ({cause}). "
            "Check the name and the connection, or copy the model into the Hugging Face cache from a machine that is "
            "online."
        ) from error


def _is_whole(folder: Path) -> bool:
    present = {name for name in _FILES if (folder / name).is_file()}
    return present >= {"config.json", "model.safetensors"} and bool(present & {"tokenizer.json", "vocab.txt"})


def _read_config(path: Path) -> BertConfig:
    settings = json.loads(path.read_bytes())
    for key, value in {"model_type": "bert", "hidden_act": "gelu", "position_embedding_type": "absolute"}.items():
        if settings.get(key, value) != value:
            raise KbelError(f"{path}: {key} is {settings[key]!r}, and kbel reads only {value!r}. Choose a BERT model.")
    known = {field.name for field in dataclasses.fields(BertConfig)}
    return from_dict(BertConfig, {key: settings[key] for key in known & settings.keys()}, str(path))


def _read_tokenizer(folder: Path) -> Tokenizer:
    if (folder / "tokenizer.json").is_file():
        return Tokenizer((folder / "tokenizer.json").read_text(encoding="utf-8"))
    from transformers import AutoTokenizer  # Slow to import, and needed only to convert a bare `vocab.txt`.

    return Tokenizer(AutoTokenizer.from_pretrained(folder).backend_tokenizer.to_str())


def _hub_name(path: tuple[Any, ...]) -> str:
    if path[0] in _TABLES:
        return f"embeddings.{_TABLES[path[0]]}.weight"
    part = "embeddings.LayerNorm" if path[0] == "norm" else f"encoder.layer.{path[1]}.{_LAYER_PARTS[path[2]]}"
    return f"{part}.{'bias' if path[-1] == 'bias' else 'weight'}"


def load_untrained(folder: Path, seed: int) -> tuple[Bert, Tokenizer]:
    """The backbone's architecture and tokenizer with random weights. A folder needs no weights of its own."""
    return Bert(_read_config(folder / "config.json"), nnx.Rngs(seed)), _read_tokenizer(folder)


def load_pretrained(folder: Path) -> tuple[Bert, Tokenizer]:
    if not _is_whole(folder):
        raise KbelError(f"{folder}: a backbone needs config.json, model.safetensors and a tokenizer. Choose another.")
    try:
        config, tokenizer = _read_config(folder / "config.json"), _read_tokenizer(folder)
        stored = safetensors.numpy.load_file(folder / "model.safetensors")
    except KbelError:
        raise
    except Exception as error:  # `tokenizers` raises a bare Exception.
        raise KbelError(f"{folder}: the model's files are damaged ({error}). Download them again.") from error
    tensors = {
        name.removeprefix("bert.").replace("Norm.gamma", "Norm.weight").replace("Norm.beta", "Norm.bias"): tensor
        for name, tensor in stored.items()
    }
    bert = nnx.eval_shape(lambda: Bert(config, nnx.Rngs(0)))
    for path, parameter in nnx.to_flat_state(nnx.state(bert)):
        shape = parameter.get_value().shape
        tensor = np.zeros(shape) if path == ("mention",) else tensors.get(_hub_name(path))
        if tensor is not None and path[-1] == "kernel":
            tensor = tensor.T  # PyTorch stores [outputs, inputs].
        if tensor is None or tensor.shape != shape:
            raise KbelError(f"{folder}: {_hub_name(path)} is missing or does not fit config.json. Download it again.")
        parameter.set_value(jnp.asarray(tensor.astype(np.float32, copy=False)))
    return bert, tokenizer
