"""The evidence ranker as a Flax module, for the training loop."""

import jax
import jax.numpy as jnp
from flax import nnx

from kbel_jax.models.ranker import Evidence, Ranker, RankerConfig, member_scores, stacked
from kbel_jax.models.weights import fill, parameters, weights_of


class RankerNetwork(nnx.Module):
    def __init__(self, config: RankerConfig, rngs: nnx.Rngs) -> None:
        self.config = config
        self.members = nnx.List(
            nnx.Dict({name: nnx.Linear(*shape, rngs=rngs) for name, shape in config.layers.items()})
            for _ in range(config.members)
        )

    @classmethod
    def of(cls, ranker: Ranker) -> "RankerNetwork":
        network = nnx.eval_shape(lambda: cls(ranker.config, nnx.Rngs(0)))
        fill(network, ranker.weights)
        return network

    def ranker(self) -> Ranker:
        return Ranker(self.config, weights_of(self))

    def __call__(self, evidence: Evidence) -> jax.Array:
        """[B, members, C + 1] log probabilities."""
        weights = {name: parameter[...] for name, parameter in parameters(self).items()}
        return member_scores(stacked(weights, self.config, jnp), evidence, self.config, jnp)


def untrained(config: RankerConfig, seed: int) -> Ranker:
    return RankerNetwork(config, nnx.Rngs(seed)).ranker()
