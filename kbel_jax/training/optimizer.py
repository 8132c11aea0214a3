"""BERT Adam and its learning-rate schedule (paper, 5.2)."""

import dataclasses
from typing import Any, Literal

import jax
import jax.numpy as jnp
import optax


@dataclasses.dataclass(frozen=True, kw_only=True)
class OptimizerConfig:
    learning_rate: float = 2e-5
    warmup_epochs: float = 0.1
    schedule: Literal["linear", "constant"] = "linear"  # After the warm-up.
    weight_decay: float = 0.01  # Decoupled, and of matrices only.
    beta1: float = 0.9
    beta2: float = 0.999
    epsilon: float = 1e-6
    bias_correction: bool = False  # True makes it AdamW.
    clip_norm: float = 1.0  # Of all gradients together; 0 turns clipping off.


def schedule(config: OptimizerConfig, steps: int, steps_per_epoch: int) -> optax.Schedule:
    """The rate of each update, counted from 0. It approaches zero at both ends, so that no update is wasted."""
    warmup = min(max(1, round(config.warmup_epochs * steps_per_epoch)), steps)

    def rate(count: Any) -> jax.Array:
        falling = (steps - count) / (steps - warmup + 1) if config.schedule == "linear" else 1.0
        return config.learning_rate * jnp.minimum((count + 1) / warmup, falling)

    return rate


def _uncorrected_adam(config: OptimizerConfig) -> optax.GradientTransformation:
    def update(gradients: Any, state: Any, params: Any = None) -> tuple[Any, Any]:
        first = optax.tree.update_moment(gradients, state.mu, config.beta1, 1)
        second = optax.tree.update_moment(gradients, state.nu, config.beta2, 2)
        steps = jax.tree.map(lambda m, v: m / (jnp.sqrt(v) + config.epsilon), first, second)
        return steps, state._replace(mu=first, nu=second)

    return optax.GradientTransformation(optax.scale_by_adam().init, update)


def bert_adam(config: OptimizerConfig, steps: int, steps_per_epoch: int) -> optax.GradientTransformation:
    """The step clips the gradients first, since it needs their norm anyway."""
    return optax.chain(
        optax.scale_by_adam(config.beta1, config.beta2, config.epsilon)
        if config.bias_correction
        else _uncorrected_adam(config),
        optax.add_decayed_weights(config.weight_decay, lambda weights: jax.tree.map(lambda w: w.ndim > 1, weights)),
        optax.scale_by_learning_rate(schedule(config, steps, steps_per_epoch)),
    )
