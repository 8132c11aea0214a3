"""A whole model, and the folder that holds one.

manifest.json          format version, settings, and each stage's separator table
retriever/ reranker/   weights/ (Orbax) and tokenizer.json; absent for a stage that is an unchanged backbone
ranker.safetensors     the evidence ranker
sketch.safetensors     the token vectors that index a large KB
labels.json            the labels that a fine-tuned model remembers
"""

import dataclasses
import os
from pathlib import Path
from typing import Any

import jax
import safetensors.numpy
from flax import nnx

from kbel_jax import storage
from kbel_jax.config import LinkingConfig, RerankerConfig, RetrieverConfig, from_dict
from kbel_jax.errors import KbelError
from kbel_jax.inputs.tokenizer import Tokenizer
from kbel_jax.models import labels as memory
from kbel_jax.models import token_vectors as sketch
from kbel_jax.models.bert import Bert, BertConfig
from kbel_jax.models.labels import Memory
from kbel_jax.models.ranker import Ranker, RankerConfig
from kbel_jax.models.reranker import Reranker
from kbel_jax.models.retriever import Retriever
from kbel_jax.models.stages import RerankerStage, RetrieverStage, Stage
from kbel_jax.models.token_vectors import Sketch
from kbel_jax.models.weights import fill, weights_of

FORMAT_VERSION = 2  # Version 1 lacks each stage's `revision`, and opens with that setting's default.
DEFAULT = Path(__file__).resolve().parents[1] / "default_model"
_FIX = "Give --model a folder written by `kbel train` or `launch.export`."
_STAGES: dict[str, Any] = {
    "retriever": (RetrieverStage, Retriever, RetrieverConfig),
    "reranker": (RerankerStage, Reranker, RerankerConfig),
}
_RANKER = "ranker.safetensors"
_PARTS = (*_STAGES, _RANKER, sketch.FILE, memory.FILE)


@dataclasses.dataclass(frozen=True, kw_only=True)
class Model:
    retriever: RetrieverStage
    sketch: Sketch | None = None  # For a retriever of names with one BERT for both sides.
    ranker: Ranker | None = None
    memory: Memory | None = None
    reranker: RerankerStage | None = None
    linking: LinkingConfig = dataclasses.field(default_factory=LinkingConfig)

    @property
    def needs_lexical(self) -> bool:
        return self.linking.lexical or self.ranker is not None

    def save(self, folder: str | os.PathLike[str], *, backbone_retriever: bool = False) -> None:
        """Writes a folder that loads offline, or with `backbone_retriever` one that names its untrained retriever."""
        with storage.replacing_folder(Path(folder), "model", _PARTS) as temporary:
            manifest = {
                "linking": dataclasses.asdict(self.linking),
                "retriever": _save_stage(self.retriever, None if backbone_retriever else temporary / "retriever"),
                "reranker": self.reranker and _save_stage(self.reranker, temporary / "reranker"),
                "ranker": self.ranker and dataclasses.asdict(self.ranker.config),
                "sketch": self.sketch is not None,
                "memory": self.memory is not None,
            }
            for part in (self.sketch, self.memory):
                if part:
                    part.save(temporary)
            if self.ranker:
                (temporary / _RANKER).write_bytes(safetensors.numpy.save(weights_of(self.ranker)))
            storage.write_manifest(temporary, "model", FORMAT_VERSION, manifest)

    @classmethod
    def load(cls, folder: str | os.PathLike[str] | None = None) -> "Model":
        """Opens a saved model, or the default one."""
        folder = DEFAULT if folder is None else Path(folder)
        manifest = read_manifest(folder)
        try:
            return cls(
                retriever=_load_stage(folder, "retriever", manifest["retriever"]),
                reranker=manifest["reranker"] and _load_stage(folder, "reranker", manifest["reranker"]),
                ranker=manifest["ranker"] and _load_ranker(folder, manifest["ranker"]),
                sketch=Sketch.load(folder) if manifest.get("sketch") else None,
                memory=Memory.load(folder) if manifest.get("memory") else None,
                linking=from_dict(LinkingConfig, manifest["linking"], f"{folder}: linking"),
            )
        except KbelError:
            raise
        except Exception as error:  # Orbax, safetensors and tokenizers share no base class.
            raise KbelError(f"{folder}: this model is damaged ({error!r:.200}). Copy or export it again.") from error


def read_manifest(folder: Path) -> dict[str, Any]:
    return storage.read_manifest(folder, "model", FORMAT_VERSION, _FIX)


def names_its_retriever(folder: str | os.PathLike[str] | None) -> bool:
    """Whether a saved model, or the default one, takes its retriever unchanged from the backbone."""
    return read_manifest(DEFAULT if folder is None else Path(folder))["retriever"]["bert"] is None


def _save_stage(stage: Stage, folder: Path | None) -> dict[str, Any]:
    if folder:
        from orbax.checkpoint import v1 as ocp  # Slow to import, and the default model does without it.

        folder.mkdir()
        (folder / "tokenizer.json").write_text(stage.tokenizer.definition, encoding="utf-8")
        with this_process_only():
            ocp.save(folder / "weights", weights_of(stage.network))
    return {
        "config": dataclasses.asdict(stage.network.config),
        "bert": folder and dataclasses.asdict(stage.network.bert.config),
        "separators": stage.schema,
    }


def this_process_only() -> Any:
    """A model folder is one host's business, whereas Orbax would wait for every host of a job."""
    from orbax.checkpoint import v1 as ocp

    me = jax.process_index()
    context = ocp.Context()
    if jax.process_count() > 1:
        context.multiprocessing.primary_host = me
        context.multiprocessing.active_processes = {me}
    return context


def _load_stage(folder: Path, name: str, entry: dict[str, Any]) -> Any:
    stage, network, settings = _STAGES[name]
    config, schema = from_dict(settings, entry["config"], f"{folder}: {name}"), tuple(entry["separators"])
    if entry["bert"] is None:
        return stage.from_backbone(config, schema)
    from orbax.checkpoint import v1 as ocp

    bert = from_dict(BertConfig, entry["bert"], f"{folder}: {name}")
    module = nnx.eval_shape(lambda: network(config, Bert(bert, nnx.Rngs(0)), nnx.Rngs(0)))
    with this_process_only():
        fill(module, ocp.load((folder / name / "weights").resolve()))
    return stage(module, Tokenizer((folder / name / "tokenizer.json").read_text(encoding="utf-8")), schema)


def _load_ranker(folder: Path, entry: dict[str, Any]) -> Ranker:
    config = from_dict(RankerConfig, entry, f"{folder}: ranker")
    ranker = nnx.eval_shape(lambda: Ranker(config, nnx.Rngs(0)))
    fill(ranker, safetensors.numpy.load_file(folder / _RANKER))
    return ranker
