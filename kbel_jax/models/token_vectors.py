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
    # [tokens, D] int8; or [tokens, D / 2] uint8, whose low and high four bits are the two halves of a row.
    codes: np.ndarray
    scales: np.ndarray  # [tokens] float32
    words: Sequence[str] = ()  # Further tokens, after the tokenizer's own.

    @classmethod
    def quantised(cls, tokenizer: Tokenizer, table: np.ndarray, words: Sequence[str] = ()) -> Self:
        """To 15 levels, a third of a standard deviation apart, which is the best for a normal distribution."""
        scales = (np.sqrt((table * table).mean(1)) * 0.35 + 1e-12).astype(np.float32)
        low, high = np.hsplit((np.round(table / scales[:, None]).clip(-7, 7) + 8).astype(np.uint8), 2)
        return cls(tokenizer, high << 4 | low, scales, words)

    @classmethod
    def load(cls, path: Path, tokenizer: Tokenizer) -> Self:
        arrays = safetensors.numpy.load_file(path)
        words = arrays["words"].tobytes().decode().split() if "words" in arrays else ()
        return cls(tokenizer, arrays["codes"], arrays["scales"], words)

    @property
    def _arrays(self) -> dict[str, np.ndarray]:
        words = np.frombuffer(" ".join(self.words).encode(), np.uint8)
        return {"codes": self.codes, "scales": self.scales, "words": words}

    def save(self, path: Path) -> None:
        with replacing_file(path) as temporary:
            temporary.write_bytes(safetensors.numpy.save(self._arrays))

    @functools.cached_property
    def fingerprint(self) -> str:
        parts = *map(np.ndarray.tobytes, self._arrays.values()), self.tokenizer.definition.encode()
        return hashlib.sha256(b"".join(parts)).hexdigest()[:24]

    @functools.cached_property
    def _speller(self) -> Tokenizer:
        return self.tokenizer.extended(self.words) if self.words else self.tokenizer

    def _rows(self, tokens: np.ndarray) -> np.ndarray:
        codes = self.codes[tokens]
        if codes.dtype == np.int8:
            return codes.astype(np.float32)
        return np.hstack([codes & 15, codes >> 4], dtype=np.float32) - 8

    def encode_phrases(self, texts: Sequence[str]) -> np.ndarray:
        """[texts, D] int8, of length UNIT. The vector of a text without tokens is zero."""
        # WordPiece splits at white space first, so each distinct chunk is tokenised once.
        chunks, of_text = numbered_rows(map(str.split, texts))
        spelled = self._speller.encode(chunks)
        ids = np.fromiter(itertools.chain.from_iterable(spelled), np.int64)
        used, places = distinct(ids)
        tokens = Ragged(places, starts_of(list(map(len, spelled)))).joined(of_text)
        counts = tokens.matrix(self.scales[used][tokens.values], len(used))
        table = self._rows(used)
        if len(texts) <= _TEXTS:
            return rounded(counts @ table)
        return np.concatenate([rounded(counts[at : at + _TEXTS] @ table) for at in range(0, len(texts), _TEXTS)])
