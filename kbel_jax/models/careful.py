"""The cross-encoder of `--careful`, in a folder that is small enough to ship.

manifest.json         format version, settings and the separator table
layers.safetensors    the matrices in 8 bits, and the vectors as they are
words.safetensors     the word embeddings, which training leaves alone, in 5 bits
tokenizer.json
"""

import dataclasses
import functools
from pathlib import Path

import numpy as np
import safetensors.numpy

from kbel_jax import storage
from kbel_jax.config import CarefulConfig, from_dict
from kbel_jax.errors import KbelError
from kbel_jax.inputs.tokenizer import Tokenizer
from kbel_jax.models.quantisation import quantised, restored
from kbel_jax.models.stage_entries import empty_stage, entry_of
from kbel_jax.models.stages import RerankerStage
from kbel_jax.models.weights import fill, weights_of

KIND, FORMAT_VERSION = "cross-encoder", 1
_LAYERS, _WORDS, _TOKENIZER = "layers.safetensors", "words.safetensors", "tokenizer.json"
_WORD_TABLE, _WORD_BITS = "bert.words", 5
_FIX = "Install kbel again, or copy the model again, or leave out --careful."


@dataclasses.dataclass(frozen=True)
class Careful:
    stage: RerankerStage
    config: CarefulConfig

    def save(self, folder: Path) -> None:
        weights, layers = weights_of(self.stage.network), dict[str, np.ndarray]()
        words = quantised(_WORD_TABLE, weights.pop(_WORD_TABLE), _WORD_BITS)
        for name, array in weights.items():
            layers |= quantised(name, array, 8) if array.ndim > 1 else {name: array}
        with storage.replacing_folder(folder, KIND) as temporary:
            (temporary / _WORDS).write_bytes(safetensors.numpy.save(words))
            (temporary / _LAYERS).write_bytes(safetensors.numpy.save(layers))
            (temporary / _TOKENIZER).write_text(self.stage.tokenizer.definition, encoding="utf-8")
            manifest = {"linking": dataclasses.asdict(self.config), **entry_of(self.stage)}
            storage.write_manifest(temporary, KIND, FORMAT_VERSION, manifest)

    @staticmethod
    def load(folder: Path) -> "Careful":
        """Linkers share it, so that an update or a filter neither reads nor compiles it again."""
        storage.read_manifest(folder, KIND, FORMAT_VERSION, _FIX)
        return _loaded(folder, (folder / storage.MANIFEST).stat().st_mtime_ns)


@functools.lru_cache(maxsize=2)
def _loaded(folder: Path, version: int) -> Careful:
    manifest = storage.read_manifest(folder, KIND, FORMAT_VERSION, _FIX)
    try:
        tokenizer = Tokenizer((folder / _TOKENIZER).read_text(encoding="utf-8"))
        stage = empty_stage("reranker", manifest, tokenizer, str(folder))
        arrays = safetensors.numpy.load_file(folder / _LAYERS) | safetensors.numpy.load_file(folder / _WORDS)
        fill(stage.network, restored(arrays))
        return Careful(stage, from_dict(CarefulConfig, manifest["linking"], f"{folder}: linking"))
    except KbelError:
        raise
    except Exception as error:  # safetensors and tokenizers share no base class.
        raise KbelError(f"{folder}: this cross-encoder is damaged ({error!r:.200}). {_FIX}") from error
