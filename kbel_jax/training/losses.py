"""The loss of every model that chooses among candidates."""

import jax
import jax.numpy as jnp


def softmax_loss(scores: jax.Array, gold: jax.Array, allowed: jax.Array) -> jax.Array:
    """The mean over rows of -log P(a gold column), among the allowed columns. All three are [B, C]."""
    everything, right = (jax.nn.logsumexp(jnp.where(mask, scores, -jnp.inf), axis=1) for mask in (allowed, gold))
    return (everything - right).mean()
