"""Training token vectors, to bring texts that mean the same together and to imitate a transformer's vectors.

Shapes: B pairs of texts of up to T tokens; S texts that the transformer has read.
"""

import dataclasses
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx

from kbel_jax.arrays import starts_of
from kbel_jax.inputs.tokens import TokenBatch, Tokens, pad
from kbel_jax.models.stages import RetrieverStage
from kbel_jax.models.token_vectors import TokenVectors
from kbel_jax.scoring.similarity import COSINE_SCALE
from kbel_jax.training.loop import LoopConfig, train
from kbel_jax.training.optimizer import OptimizerConfig

_TOKENS, _TAUGHT_TOKENS = 16, 30
_IMITATION = 2.0  # Its weight in the loss. More suits paraphrases, and less suits codes and rare names.
_SMOOTHING = 1e-3  # Of smooth inverse frequency (Arora et al., 2017).
_KIN = 4  # Groups that enter a batch together because they share a token, which makes them hard negatives.


@dataclasses.dataclass(frozen=True, kw_only=True)
class TokenVectorsConfig:
    size: int = 128
    steps: int = 1500
    batch_size: int = 1024
    taught: int = 120_000  # Texts of the groups that the transformer reads.
    optimizer: OptimizerConfig = OptimizerConfig(
        learning_rate=1e-2, warmup_epochs=0.02, weight_decay=0.0, epsilon=1e-8, bias_correction=True, clip_norm=0.0
    )


def is_reserved(entity_id: str) -> bool:
    """A third of all entities stay out of this training, so the ranker learns how the vectors do on unseen names."""
    return zlib.crc32(entity_id.encode()) % 3 == 0


class _Taught(NamedTuple):
    texts: TokenBatch
    targets: np.ndarray  # [S, D]: the principal components of the transformer's vectors, of unit length.
    start: np.ndarray  # [vocabulary, D]: the same for each token alone, and less for a frequent one.


def _unit(vectors: Any) -> Any:
    return vectors * ((vectors * vectors).sum(-1, keepdims=True) + 1e-9) ** -0.5


def _taught(texts: Sequence[str], teacher: RetrieverStage, size: int) -> _Taught:
    tokenizer, vocabulary = teacher.tokenizer, teacher.network.bert.config.vocab_size

    def centred(spelled: list[list[int]]) -> np.ndarray:
        vectors = teacher.encode_entities([Tokens([tokenizer.cls, *ids, tokenizer.sep]) for ids in spelled])
        return vectors - vectors.mean(0)

    spelled = tokenizer.heads(texts, _TAUGHT_TOKENS)
    batch, vectors = pad(list(map(Tokens, spelled)), _TAUGHT_TOKENS), centred(spelled)
    axes = np.linalg.eigh(vectors.T @ vectors)[1][:, ::-1][:, :size]
    shares = np.bincount(batch.ids[batch.mask], minlength=vocabulary) / batch.mask.sum()
    start = (
        _unit(centred([[token] for token in range(vocabulary)]) @ axes) * (_SMOOTHING / (_SMOOTHING + shares))[:, None]
    )
    return _Taught(batch, _unit(vectors @ axes), start.astype(np.float32))


class _Table(nnx.Module):
    def __init__(self, rows: np.ndarray) -> None:
        self.rows = nnx.Param(jnp.asarray(rows))

    def __call__(self, ids: jax.Array, mask: jax.Array) -> jax.Array:
        return _unit((self.rows[...][ids] * mask[..., None]).sum(-2))


def _loss(table: _Table, batch: tuple[Any, ...], _: jax.Array) -> jax.Array:
    pairs, taught, targets = batch
    vectors = table(*pairs)  # [B, 2, D]
    scores = COSINE_SCALE * vectors[:, 0] @ vectors[:, 1].T
    contrast = -jnp.diag(jax.nn.log_softmax(scores, 0) + jax.nn.log_softmax(scores, 1)).mean() / 2
    return contrast + _IMITATION * (1 - (table(*taught) * targets).sum(1).mean())


def train_token_vectors(
    groups: Sequence[Sequence[str]],
    prose: Sequence[str],
    retriever: RetrieverStage,
    config: TokenVectorsConfig,
    workdir: Path,
    seed: int,
) -> TokenVectors:
    """A group has two texts or more. The retriever reads a sample of them, and all of `prose`."""
    import grain  # Exporting imports this module, and also runs where Grain has no build.

    spelled = retriever.tokenizer.heads([text for group in groups for text in group], _TOKENS)
    texts, starts = pad([Tokens(ids) for ids in spelled], _TOKENS), starts_of(list(map(len, groups)))
    sizes, draw = np.diff(starts), np.random.default_rng(seed)
    firsts = texts.ids[starts[:-1], draw.integers(np.maximum(texts.mask[starts[:-1]].sum(1), 1))]
    by_token = np.lexsort((draw.random(len(groups)), firsts))

    distinct = list(dict.fromkeys(text for group in groups for text in group))
    sample = [distinct[number] for number in draw.permutation(len(distinct))[: config.taught]]
    taught = _taught([*sample, *prose], retriever, config.size)

    def batch(_: int, rng: np.random.Generator) -> tuple[Any, ...]:
        runs = rng.choice(len(groups) // _KIN, config.batch_size // _KIN, replace=False)
        chosen = by_token[(runs[:, None] * _KIN + np.arange(_KIN)).ravel()]
        one = rng.integers(sizes[chosen])
        pairs = starts[chosen, None] + np.column_stack([one, (one + rng.integers(1, sizes[chosen])) % sizes[chosen]])
        read = rng.integers(len(taught.targets), size=config.batch_size // 2)
        imitated = taught.texts.ids[read], taught.texts.mask[read]
        return (texts.ids[pairs], texts.mask[pairs]), imitated, taught.targets[read]

    table, batches = _Table(taught.start), grain.MapDataset.range(config.steps).seed(seed).random_map(batch)
    train(table, _loss, batches, config.optimizer, LoopConfig(seed=seed), workdir=workdir, stage="token_vectors")
    return TokenVectors.quantised(retriever.tokenizer, np.asarray(table.rows[...]))
