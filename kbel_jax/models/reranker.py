"""The cross-encoder (paper, 3.2)."""

import jax
from flax import nnx

from kbel_jax.config import RerankerConfig
from kbel_jax.inputs.tokens import TokenBatch
from kbel_jax.models.bert import Bert, Compute


class Reranker(nnx.Module):
    def __init__(self, config: RerankerConfig, bert: Bert, rngs: nnx.Rngs) -> None:
        self.config = config
        self.bert = bert
        # Small, so that the vector turns towards what BERT knows before BERT is bent towards a random vector.
        self.weights = nnx.Param(0.002 * jax.random.normal(rngs.params(), (bert.config.hidden_size,)))
        if config.text.style == "attribute":
            bert.add_separators(config.text.num_separators, config.text.separator_scale, rngs)

    def scores(self, pairs: TokenBatch, compute: Compute, key: jax.Array | None = None) -> jax.Array:
        """[B]: the learned vector's product with each pair's [CLS] state."""
        return (self.bert(pairs, compute, key, first_only=True)[:, 0] * self.weights[...]).sum(-1)
