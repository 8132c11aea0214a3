"""Training token vectors: they start from published ones, and learn to bring texts that mean the same together.

Shapes: B pairs of texts of up to T tokens; D dimensions.
"""

import dataclasses
import zlib
from collections.abc import Sequence
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import safetensors.numpy
from flax import nnx

from kbel_jax.arrays import starts_of
from kbel_jax.config import StageConfig
from kbel_jax.inputs.tokenizer import Tokenizer
from kbel_jax.inputs.tokens import Tokens, pad
from kbel_jax.models.pretrained import locate
from kbel_jax.models.token_vectors import TokenVectors
from kbel_jax.scoring.similarity import COSINE_SCALE
from kbel_jax.training.loop import LoopConfig, train
from kbel_jax.training.optimizer import OptimizerConfig

_TOKENS = 16
_KIN = 4  # Groups that enter a batch together because they share a token, which makes them hard negatives.


@dataclasses.dataclass(frozen=True, kw_only=True)
class TokenVectorsConfig:
    # Model2Vec models with one WordPiece vocabulary, as hub names with their revisions, or as folders.
    starts: tuple[StageConfig, ...] = (
        StageConfig(backbone="minishlab/potion-retrieval-32M", revision="6fc8051fab2a1e0ee76689cf08c853792ac285e7"),
        StageConfig(backbone="minishlab/potion-base-32M", revision="1e5a03f8eeb2c98b928fbbd846f22f816360919f"),
    )
    size: int = 192
    steps: int = 200
    batch_size: int = 2048
    optimizer: OptimizerConfig = OptimizerConfig(
        learning_rate=1e-3, warmup_epochs=0.02, weight_decay=0.0, epsilon=1e-8, bias_correction=True, clip_norm=0.0
    )


def is_reserved(entity_id: str) -> bool:
    """A third of all entities stay out of this training, so the ranker learns how the vectors do on unseen names."""
    return zlib.crc32(entity_id.encode()) % 3 == 0


def _start(config: TokenVectorsConfig, tokenizer: Tokenizer, seed: int) -> tuple[np.ndarray, list[str]]:
    """The principal components of the published tables side by side, and the words that they add to the tokenizer."""
    folders = [locate(start.backbone, start.revision).folder for start in config.starts]
    theirs, ours = Tokenizer((folders[0] / "tokenizer.json").read_text("utf-8")).vocabulary, tokenizer.vocabulary
    tables = [safetensors.numpy.load_file(folder / "model.safetensors")["embeddings"] for folder in folders]
    both = np.hstack([table / np.linalg.norm(table, axis=1).mean() for table in tables], dtype=np.float32)
    axes = np.linalg.eigh(both.T @ both)[1][:, ::-1][:, : config.size]
    # A rotation gives every dimension the same spread, which is what rounding needs.
    axes = axes @ np.linalg.qr(np.random.default_rng(seed).normal(size=(config.size, config.size)))[0].astype("f4")
    words = sorted(filter(str.isalnum, theirs.keys() - ours.keys()), key=theirs.__getitem__)
    rows = np.array([theirs.get(token, -1) for token in [*sorted(ours, key=ours.__getitem__), *words]])
    return (both @ axes)[rows] * (rows >= 0)[:, None], words


class _Table(nnx.Module):
    def __init__(self, rows: np.ndarray) -> None:
        self.rows = nnx.Param(jnp.asarray(rows))

    def __call__(self, ids: jax.Array, mask: jax.Array) -> jax.Array:
        vectors = (self.rows[...][ids] * mask[..., None]).sum(-2)
        return vectors * ((vectors * vectors).sum(-1, keepdims=True) + 1e-9) ** -0.5


def _loss(table: _Table, pairs: tuple[jax.Array, jax.Array], _: jax.Array) -> jax.Array:
    vectors = table(*pairs)  # [B, 2, D]
    scores = COSINE_SCALE * vectors[:, 0] @ vectors[:, 1].T
    return -jnp.diag(jax.nn.log_softmax(scores, 0) + jax.nn.log_softmax(scores, 1)).mean() / 2


def train_token_vectors(
    groups: Sequence[Sequence[str]], tokenizer: Tokenizer, config: TokenVectorsConfig, workdir: Path, seed: int
) -> TokenVectors:
    """A group has two texts or more."""
    import grain  # Exporting imports this module, and also runs where Grain has no build.

    start, words = _start(config, tokenizer, seed)
    spelled = tokenizer.extended(words).heads([text for group in groups for text in group], _TOKENS)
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

    table, batches = _Table(start), grain.MapDataset.range(config.steps).seed(seed).random_map(batch)
    train(table, _loss, batches, config.optimizer, LoopConfig(seed=seed), workdir=workdir, stage="token_vectors")
    return TokenVectors.quantised(tokenizer, np.asarray(table.rows[...]), words)
