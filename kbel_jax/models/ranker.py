"""The evidence ranker: a small network that scores a whole pool of candidates, and NIL, from cheap features.

Shapes: B mentions, C candidates each, N names of each candidate, W hidden units.
"""

import dataclasses
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from flax import nnx

MASKED = -1e4  # The score of an empty place in a pool.


@dataclasses.dataclass(frozen=True, kw_only=True)
class RankerConfig:
    name_features: tuple[str, ...]  # Stored by name, so that a model still runs when later releases add features.
    entity_features: tuple[str, ...]
    width: int = 48
    members: int = 1  # Networks trained side by side, whose average is steadier on an unseen KB.
    temperature: float = 1.0  # Above 1, it makes every answer less sure.
    nil_bias: float = 0.0  # Added to NIL's logit.
    missed: float = 0.0  # When no candidate fits, the chance that the entity is in the KB all the same.


class Evidence(NamedTuple):
    names: Any  # [B, C, N, name features]; a candidate with fewer names repeats one.
    entities: Any  # [B, C, entity features]
    present: Any  # [B, C]; False on the empty places of a pool.


class Member(nnx.Module):
    def __init__(self, config: RankerConfig, rngs: nnx.Rngs) -> None:
        width, entity = config.width, len(config.entity_features)
        self.name_in = nnx.Linear(len(config.name_features), width, rngs=rngs)
        self.name_out = nnx.Linear(width, width, rngs=rngs)
        self.entity_in = nnx.Linear(width + 2 * entity, width, rngs=rngs)
        self.alone = nnx.Linear(width, 1, rngs=rngs)
        self.among_in = nnx.Linear(3 * width + 1, width, rngs=rngs)
        self.among_out = nnx.Linear(width, 1, rngs=rngs)
        self.nil_in = nnx.Linear(width + 2, width, rngs=rngs)
        self.nil_out = nnx.Linear(width, 1, rngs=rngs)

    def __call__(self, evidence: Evidence) -> jax.Array:
        present = evidence.present[..., None]
        names = self.name_out(nnx.relu(self.name_in(evidence.names))).max(2)  # [B, C, W]: the best name speaks.
        best = jnp.where(present, evidence.entities, 0).max(1, keepdims=True)
        hidden = nnx.relu(self.entity_in(jnp.concatenate([names, evidence.entities, evidence.entities - best], -1)))
        alone = jnp.where(present, self.alone(hidden), MASKED)
        # Each candidate is then judged against its rivals: a partial match is good only if nothing fits better.
        shares = jax.nn.softmax(alone, axis=1)
        rivals = (shares * hidden).sum(1, keepdims=True)
        ceiling = jnp.where(present, hidden, 0).max(1, keepdims=True)
        among = nnx.relu(self.among_in(jnp.concatenate([hidden, hidden - rivals, hidden - ceiling, shares], -1)))
        scores = jnp.where(present, alone + self.among_out(among), MASKED)[..., 0]
        within = jax.nn.log_softmax(scores)
        weights = jnp.exp(within)
        doubt = jnp.stack([weights.max(1), -(weights * within).sum(1)], -1)
        nil = self.nil_out(nnx.relu(self.nil_in(jnp.concatenate([(weights[..., None] * among).sum(1), doubt], -1))))
        return jnp.concatenate([within + jax.nn.log_sigmoid(-nil), jax.nn.log_sigmoid(nil)], -1)


class Ranker(nnx.Module):
    def __init__(self, config: RankerConfig, rngs: nnx.Rngs) -> None:
        self.config = config
        self.members = nnx.List([Member(config, rngs) for _ in range(config.members)])

    def each(self, evidence: Evidence) -> jax.Array:
        """[members, B, C + 1] log probabilities; the last place is NIL."""
        return jnp.stack([member(evidence) for member in self.members])

    def __call__(self, evidence: Evidence) -> jax.Array:
        """[B, C + 1]: the log of the members' mean probability, calibrated."""
        return calibrated(jax.nn.logsumexp(self.each(evidence), axis=0), self.config)


def calibrated(logits: Any, config: RankerConfig) -> jax.Array:
    """[B, C + 1] log probabilities. What `missed` takes from NIL goes to no answer, so they can sum to less than 1."""
    is_nil = jnp.arange(logits.shape[1]) == logits.shape[1] - 1
    shares = jax.nn.log_softmax((logits + is_nil * config.nil_bias) / config.temperature)
    return shares + is_nil * jnp.log1p(-config.missed)
