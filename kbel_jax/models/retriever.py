"""The bi-encoder (paper, 3.2)."""

import jax
import jax.numpy as jnp
from flax import nnx

from kbel_jax.config import RetrieverConfig
from kbel_jax.inputs.tokens import TokenBatch
from kbel_jax.models.bert import Bert, Compute


class Retriever(nnx.Module):
    def __init__(self, config: RetrieverConfig, bert: Bert, rngs: nnx.Rngs) -> None:
        self.config = config
        self.entity_bert = bert
        self.mention_bert: Bert | None = nnx.data(None if config.shared else nnx.clone(bert))
        if config.text.style == "attribute":
            bert.add_separators(config.text.num_separators, config.text.separator_scale, rngs)

    @property
    def bert(self) -> Bert:
        return self.entity_bert

    def mentions(self, batch: TokenBatch, compute: Compute, key: jax.Array | None = None) -> jax.Array:
        return self._vectors(self.entity_bert if self.mention_bert is None else self.mention_bert, batch, compute, key)

    def entities(self, batch: TokenBatch, compute: Compute, key: jax.Array | None = None) -> jax.Array:
        return self._vectors(self.entity_bert, batch, compute, key)

    def _vectors(self, bert: Bert, batch: TokenBatch, compute: Compute, key: jax.Array | None) -> jax.Array:
        """[B, H]"""
        hidden = bert(batch, compute, key, first_only=self.config.pooling == "cls")
        mask = batch.mask[:, : hidden.shape[1], None]
        vectors = (hidden * mask).sum(1) / mask.sum(1)
        return vectors / jnp.linalg.norm(vectors, axis=-1, keepdims=True) if self.config.cosine else vectors
