"""A whole model, and the folder that holds one. A model without a transformer opens and links without JAX.

manifest.json                 format version, settings, and each stage's separator table
retriever/ reranker/          the bi-encoder and the cross-encoder: weights/ (Orbax) and tokenizer.json
token_vectors.safetensors     static embeddings, with their tokenizer.json
lexicon.safetensors           word frequencies, synonyms and opposites
ranker.safetensors            the evidence ranker
careful/                      the cross-encoder of `--careful`, which is read only when that is asked for
labels.json                   the labels that a fine-tuned model remembers
"""

import dataclasses
import functools
import os
import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Any

import safetensors.numpy

from kbel_jax import storage
from kbel_jax.config import LinkingConfig, RetrieverConfig, from_dict
from kbel_jax.errors import KbelError
from kbel_jax.inputs.tokenizer import Tokenizer
from kbel_jax.models import labels, lexicon, migration, token_vectors
from kbel_jax.models.labels import Labels
from kbel_jax.models.lexicon import Lexicon
from kbel_jax.models.ranker import Ranker, RankerConfig
from kbel_jax.models.token_vectors import TokenVectors

if TYPE_CHECKING:
    from kbel_jax.models.careful import Careful
    from kbel_jax.models.stages import RerankerStage, RetrieverStage

FORMAT_VERSION = 4
DEFAULT = Path(__file__).resolve().parents[1] / "default_model"
_FIX = "Give --model a folder written by `kbel train` or `launch.export`."
_RANKER, _TOKENIZER, _CAREFUL = "ranker.safetensors", "tokenizer.json", "careful"
_PARTS = (
    "retriever",
    "reranker",
    _CAREFUL,
    _RANKER,
    _TOKENIZER,
    token_vectors.FILE,
    labels.FILE,
    migration.TOKEN_VECTORS,
    lexicon.FILE,
)


@dataclasses.dataclass(frozen=True, kw_only=True, eq=False)
class Model:
    """It has a retriever, token vectors, or both."""

    retriever: "RetrieverStage | None" = None
    token_vectors: TokenVectors | None = None
    backbone: RetrieverConfig | None = None  # The bi-encoder whose tokenizer the token vectors use.
    lexicon: Lexicon | None = None
    ranker: Ranker | None = None
    labels: Labels | None = None
    reranker: "RerankerStage | None" = None
    careful: Path | None = None  # The folder of its own cross-encoder for `--careful`. Without one, it uses kbel's.
    linking: LinkingConfig = dataclasses.field(default_factory=LinkingConfig)
    folder: Path | None = dataclasses.field(default=None, init=False)  # Where it was loaded from, unless changed since.

    @property
    def encoder(self) -> "RetrieverStage | TokenVectors":
        """What gives an index its vectors."""
        encoder = self.retriever or self.token_vectors
        assert encoder
        return encoder

    @functools.cached_property
    def bi_encoder(self) -> "RetrieverStage":
        """The retriever, or else the backbone that training would start one from."""
        from kbel_jax.models.stages import RetrieverStage

        return self.retriever or RetrieverStage.from_backbone(self.backbone or RetrieverConfig())

    @property
    def known_words(self) -> Lexicon:
        return self.lexicon or Lexicon()

    def careful_reader(self) -> "Careful":
        """It reads nothing but text, so any one of them serves with any model and index."""
        from kbel_jax.models.careful import Careful  # It imports JAX.

        return Careful.load(self.careful or DEFAULT / _CAREFUL)

    @property
    def needs_lexical(self) -> bool:
        return self.linking.lexical or self.ranker is not None

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Writes a folder that loads offline."""
        # Each model that is fine-tuned from the default one would otherwise hold another copy of 20 MB.
        careful = None if self.careful == DEFAULT / _CAREFUL and Path(folder).resolve() != DEFAULT else self.careful
        with storage.replacing_folder(Path(folder), "model", _PARTS) as temporary:
            manifest: dict[str, Any] = {
                "linking": dataclasses.asdict(self.linking),
                "ranker": self.ranker and dataclasses.asdict(self.ranker.config),
                "lexicon": self.lexicon is not None,
                "careful": careful is not None,
                "labels": self.labels and {"former": self.labels.former},
                "token_vectors": self.token_vectors
                and {"backbone": self.backbone and dataclasses.asdict(self.backbone)},
            }
            for name, stage in {"retriever": self.retriever, "reranker": self.reranker}.items():
                manifest[name] = stage and _stage_files().save_stage(stage, temporary / name)
            if self.token_vectors:
                self.token_vectors.save(temporary / token_vectors.FILE)
                (temporary / _TOKENIZER).write_text(self.token_vectors.tokenizer.definition, encoding="utf-8")
            if self.lexicon:
                self.lexicon.save(temporary / lexicon.FILE)
            if careful:
                shutil.copytree(careful, temporary / _CAREFUL)
            if self.labels:
                self.labels.save(temporary)
            if self.ranker:
                (temporary / _RANKER).write_bytes(safetensors.numpy.save(dict(self.ranker.weights)))
            storage.write_manifest(temporary, "model", FORMAT_VERSION, manifest)

    @classmethod
    def load(cls, folder: str | os.PathLike[str] | None = None) -> "Model":
        """Opens a saved model, or the default one."""
        folder = DEFAULT if folder is None else Path(folder)
        manifest = read_manifest(folder)
        try:
            model = cls(**_parts(folder, manifest))
        except KbelError:
            raise
        except Exception as error:  # Orbax, safetensors and tokenizers share no base class.
            raise KbelError(f"{folder}: this model is damaged ({error!r:.200}). Copy or export it again.") from error
        object.__setattr__(model, "folder", folder.resolve())
        return model


def read_manifest(folder: Path) -> dict[str, Any]:
    return storage.read_manifest(folder, "model", FORMAT_VERSION, _FIX)


def _stage_files() -> Any:
    from kbel_jax.models import stage_files  # JAX and Orbax take seconds to import.

    return stage_files


def _parts(folder: Path, manifest: dict[str, Any]) -> dict[str, Any]:
    is_former = manifest["format_version"] < 3
    manifest = migration.current_manifest(manifest) if is_former else manifest
    parts: dict[str, Any] = {"linking": from_dict(LinkingConfig, manifest["linking"], f"{folder}: linking")}
    for name in ("retriever", "reranker"):
        parts[name] = manifest[name] and _stage_files().load_stage(folder, name, manifest[name])
    if entry := manifest["token_vectors"]:
        retriever = parts["retriever"]
        if is_former and retriever:  # Those versions stored no tokenizer but a stage's.
            tokenizer = retriever.tokenizer
            if retriever.fingerprint == migration.DEFAULT_RETRIEVER:
                del parts["retriever"]
        else:
            tokenizer = Tokenizer(((DEFAULT if is_former else folder) / _TOKENIZER).read_text(encoding="utf-8"))
        file = migration.TOKEN_VECTORS if is_former else token_vectors.FILE
        parts["token_vectors"] = TokenVectors.load(folder / file, tokenizer)
        parts["backbone"] = entry["backbone"] and from_dict(RetrieverConfig, entry["backbone"], f"{folder}: backbone")
    if manifest.get("lexicon"):
        parts["lexicon"] = Lexicon.load(folder / lexicon.FILE)
    if manifest.get("careful"):  # Version 4 added it.
        parts["careful"] = folder.resolve() / _CAREFUL
    if entry := manifest["ranker"]:
        config = from_dict(RankerConfig, entry, f"{folder}: ranker")
        parts["ranker"] = Ranker(config, safetensors.numpy.load_file(folder / _RANKER))
    if entry := manifest["labels"]:
        parts["labels"] = Labels.load(folder, entry["former"])
    return parts
