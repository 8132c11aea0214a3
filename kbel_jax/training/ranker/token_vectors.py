"""Training token vectors on groups of texts that mean the same. Shapes: B pairs of texts of up to T tokens."""

import dataclasses
import zlib
from collections.abc import Sequence
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx

from kbel_jax.arrays import starts_of
from kbel_jax.inputs.tokens import Tokens, pad
from kbel_jax.models.stages import RetrieverStage
from kbel_jax.models.token_vectors import TokenVectors
from kbel_jax.scoring.similarity import COSINE_SCALE
from kbel_jax.training.loop import LoopConfig, train
from kbel_jax.training.optimizer import OptimizerConfig

_TOKENS = 16
_KIN = 4  # Groups that enter a batch together because they share a token, which makes them hard negatives.


@dataclasses.dataclass(frozen=True, kw_only=True)
class TokenVectorsConfig:
    size: int = 128
    steps: int = 2000
    batch_size: int = 1024
    optimizer: OptimizerConfig = OptimizerConfig(
        learning_rate=3e-3, warmup_epochs=0.02, weight_decay=0.0, epsilon=1e-8, bias_correction=True, clip_norm=0.0
    )


def is_reserved(entity_id: str) -> bool:
    """A third of all entities stay out of this training, so the ranker learns how the vectors do on unseen names."""
    return zlib.crc32(entity_id.encode()) % 3 == 0


class _Table(nnx.Module):
    def __init__(self, retriever: RetrieverStage, size: int) -> None:
        words = np.asarray(retriever.network.bert.words[...])
        words = words - words.mean(0)
        self.rows = nnx.Param(jnp.asarray(words @ np.linalg.eigh(words.T @ words)[1][:, ::-1][:, :size]))


def _loss(table: _Table, batch: tuple[jax.Array, jax.Array], _: jax.Array) -> jax.Array:
    ids, mask = batch  # [B, 2, T]
    sums = (table.rows[...][ids] * mask[..., None]).sum(2)
    vectors = sums * jax.lax.rsqrt((sums * sums).sum(-1, keepdims=True) + 1e-9)
    scores = COSINE_SCALE * vectors[:, 0] @ vectors[:, 1].T
    return -jnp.diag(jax.nn.log_softmax(scores, 0) + jax.nn.log_softmax(scores, 1)).mean() / 2


def train_token_vectors(
    groups: Sequence[Sequence[str]], retriever: RetrieverStage, config: TokenVectorsConfig, workdir: Path, seed: int
) -> TokenVectors:
    """Starts from the principal components of the retriever's own token embeddings. A group has two texts or more."""
    import grain  # Exporting imports this module, and also runs where Grain has no build.

    spelled = retriever.tokenizer.heads([text for group in groups for text in group], _TOKENS)
    texts, starts = pad([Tokens(ids) for ids in spelled], _TOKENS), starts_of(list(map(len, groups)))
    sizes, draw = np.diff(starts), np.random.default_rng(seed)
    firsts = texts.ids[starts[:-1], draw.integers(np.maximum(texts.mask[starts[:-1]].sum(1), 1))]
    by_token = np.lexsort((draw.random(len(groups)), firsts))

    def batch(_: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        runs = rng.choice(len(groups) // _KIN, config.batch_size // _KIN, replace=False)
        chosen = by_token[(runs[:, None] * _KIN + np.arange(_KIN)).ravel()]
        one = rng.integers(sizes[chosen])
        pairs = starts[chosen, None] + np.column_stack([one, (one + rng.integers(1, sizes[chosen])) % sizes[chosen]])
        return texts.ids[pairs], texts.mask[pairs]

    table, batches = _Table(retriever, config.size), grain.MapDataset.range(config.steps).seed(seed).random_map(batch)
    train(table, _loss, batches, config.optimizer, LoopConfig(seed=seed), workdir=workdir, stage="token_vectors")
    return TokenVectors.quantised(retriever.tokenizer, np.asarray(table.rows[...]))
