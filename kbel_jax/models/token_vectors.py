"""Static embeddings: a vector for each token, whose sum stands in for a transformer's vector of a short text."""

import dataclasses
import functools
import hashlib
import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np
import safetensors.numpy

from kbel_jax.arrays import Ragged, distinct, numbered_rows, starts_of
from kbel_jax.inputs.tokenizer import Tokenizer
from kbel_jax.storage import replacing_file

FILE = "token_vectors.safetensors"
# A text's vector is int8, in steps of 1 / UNIT. Products of such vectors are exact in float32, so neither the order of
# a sum nor the shape of a batch can change them.
UNIT = 256
_TEXTS = 1 << 15  # Summed together.


def rounded(vectors: np.ndarray) -> np.ndarray:
    """Scaled to a length of UNIT, as int8."""
    scales = UNIT / (np.sqrt(np.einsum("vd,vd->v", vectors, vectors)) + 1e-9)
    return np.rint(vectors * scales[:, None]).clip(-127, 127).astype(np.int8)


@dataclasses.dataclass(frozen=True, eq=False)
class TokenVectors:
    tokenizer: Tokenizer
    codes: np.ndarray  # [vocabulary, D] int8
    scales: np.ndarray  # [vocabulary] float32

    @classmethod
    def quantised(cls, tokenizer: Tokenizer, table: np.ndarray) -> Self:
        scales = (np.abs(table).max(1) / 127 + 1e-12).astype(np.float32)
        return cls(tokenizer, np.round(table / scales[:, None]).astype(np.int8), scales)

    @classmethod
    def load(cls, path: Path, tokenizer: Tokenizer) -> Self:
        return cls(tokenizer, **safetensors.numpy.load_file(path))

    def save(self, path: Path) -> None:
        with replacing_file(path) as temporary:
            temporary.write_bytes(safetensors.numpy.save({"codes": self.codes, "scales": self.scales}))

    @functools.cached_property
    def fingerprint(self) -> str:
        parts = self.codes.tobytes(), self.scales.tobytes(), self.tokenizer.definition.encode()
        return hashlib.sha256(b"".join(parts)).hexdigest()[:24]

    def encode_phrases(self, texts: Sequence[str]) -> np.ndarray:
        """[texts, D] int8, of length UNIT. The vector of a text without tokens is zero."""
        # WordPiece splits at white space first, so each distinct chunk is tokenised once.
        chunks, of_text = numbered_rows(map(str.split, texts))
        spelled = self.tokenizer.encode(chunks)
        ids = np.fromiter(itertools.chain.from_iterable(spelled), np.int64)
        used, places = distinct(ids)
        tokens = Ragged(places, starts_of(list(map(len, spelled)))).joined(of_text)
        counts = tokens.matrix(self.scales[used][tokens.values], len(used))
        table = self.codes[used].astype(np.float32)
        if len(texts) <= _TEXTS:
            return rounded(counts @ table)
        return np.concatenate([rounded(counts[at : at + _TEXTS] @ table) for at in range(0, len(texts), _TEXTS)])
