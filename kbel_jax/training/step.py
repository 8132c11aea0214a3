"""One jitted update of any module: accumulation, loss scaling, clipping and the optimizer, over the mesh."""

import dataclasses
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from flax import nnx

from kbel_jax.models.weights import fill, weights_of
from kbel_jax.training import sharding
from kbel_jax.training.randomness import step_key

Loss = Callable[[Any, Any, jax.Array], jax.Array]  # (module, batch, dropout key) -> the batch's mean loss.

_FIRST_SCALE = 2.0**15
_CALM_STEPS = 1000  # The scale doubles after this many steps without an overflow.


@dataclasses.dataclass(frozen=True, kw_only=True)
class StepConfig:
    micro_batches: int = 1  # Splits every array of a batch along its first axis, and averages the gradients.
    loss_scaling: bool = False  # For float16, whose small gradients would round to zero.
    shard_parameters: bool = False  # Splits the weights and the optimizer's state over the devices.
    frozen: tuple[str, ...] = ()  # Parameters that stay as they are, by the last part of their names.


class State(NamedTuple):
    weights: dict[str, Any]
    optimizer: Any
    scale: Any  # Of the loss.
    calm: Any  # Steps since the scale last changed.


class Report(NamedTuple):
    loss: Any
    gradient_norm: Any
    scale: Any
    stop: Any  # Whether any host was asked to stop. Riding on the step, it costs no exchange of its own.


class Step:
    def __init__(
        self,
        module: nnx.Module,
        loss: Loss,
        optimizer: optax.GradientTransformation,
        clip_norm: float,
        config: StepConfig,
    ) -> None:
        self._template = nnx.clone(module)
        self._loss, self._optimizer, self._clip_norm, self._config = loss, optimizer, clip_norm, config
        self._mesh = sharding.make_mesh()
        shapes = jax.eval_shape(self._start, weights_of(module))
        self._shardings = sharding.of_state(self._mesh, shapes, config.shard_parameters)
        self.abstract_state = jax.tree.map(
            lambda leaf, where: jax.ShapeDtypeStruct(leaf.shape, leaf.dtype, sharding=where), shapes, self._shardings
        )
        everywhere = jax.NamedSharding(self._mesh, jax.P())
        self._jitted = jax.jit(self._update, donate_argnums=0, out_shardings=(self._shardings, everywhere))

    def _start(self, weights: dict[str, Any]) -> State:
        scale = jnp.float32(_FIRST_SCALE if self._config.loss_scaling else 1)
        return State(weights, self._optimizer.init(self._trained(weights)), scale, jnp.int32(0))

    def _trained(self, weights: dict[str, Any]) -> dict[str, Any]:
        return {name: array for name, array in weights.items() if name.rpartition(".")[2] not in self._config.frozen}

    def first_state(self) -> State:
        weights = jax.tree.map(sharding.place, weights_of(self._template), self._shardings.weights)
        return jax.jit(self._start, out_shardings=self._shardings)(weights)

    def module(self, weights: dict[str, Any]) -> Any:
        module = nnx.clone(self._template)
        fill(module, weights)
        return module

    def place(self, batch: Any) -> Any:
        """[B, ...] arrays become [micro-batches, B / micro-batches, ...], with each micro-batch on all the devices."""

        def put(array: np.ndarray) -> jax.Array:
            array = np.reshape(array, (self._config.micro_batches, -1, *array.shape[1:]))
            return sharding.place(array, sharding.split(self._mesh, array.shape, 1))

        return jax.tree.map(put, batch)

    def _scalars(self, seed: int, number: int, stop: bool) -> jax.Array:
        values = np.tile(np.array([seed % 2**32, number, stop], np.uint32), (self._mesh.size, 1))
        return sharding.place(values, sharding.split(self._mesh, values.shape, 0))

    def __call__(self, state: State, batch: Any, seed: int, number: int, stop: bool = False) -> tuple[State, Report]:
        """Consumes `state`. `batch` comes from `place`. Dropout depends on `seed` and the step's `number` alone."""
        scalars = self._scalars(seed, number, stop)
        with jax.set_mesh(self._mesh):
            return self._jitted(state, batch, scalars)

    def memory(self, batch: Any) -> int:
        """The bytes that the compiled step needs on one device, with its weights and optimizer state."""
        arguments = self.abstract_state, self.place(batch), self._scalars(0, 0, False)
        with jax.set_mesh(self._mesh):
            use: Any = self._jitted.lower(*arguments).compile().memory_analysis()
        return use.argument_size_in_bytes + use.output_size_in_bytes - use.alias_size_in_bytes + use.temp_size_in_bytes

    def _gradients(self, state: State, batch: Any, key: jax.Array) -> tuple[jax.Array, Any]:
        """The mean loss and its gradients, both times the scale."""
        count, trained = self._config.micro_batches, self._trained(state.weights)

        def scaled_loss(weights: dict[str, Any], part: Any, part_key: jax.Array) -> jax.Array:
            return self._loss(self.module(state.weights | weights), part, part_key) * (state.scale / count)

        def of_part(number: Any) -> tuple[jax.Array, Any]:
            part, part_key = jax.tree.map(lambda array: array[number], batch), jax.random.fold_in(key, number)
            return jax.value_and_grad(scaled_loss)(trained, part, part_key)

        if count == 1:
            return of_part(0)
        zeros = jnp.float32(0), optax.tree.zeros_like(trained)
        return jax.lax.fori_loop(0, count, lambda number, total: optax.tree.add(total, of_part(number)), zeros)

    def _update(self, state: State, batch: Any, scalars: jax.Array) -> tuple[State, Report]:
        seed, number, stop = scalars.max(0)
        loss, gradients = self._gradients(state, batch, step_key(seed, number))
        loss, norm = loss / state.scale, optax.tree.norm(gradients) / state.scale
        clip = jnp.minimum(1, self._clip_norm / norm) if self._clip_norm else 1
        gradients = optax.tree.scale(clip / state.scale, gradients)
        trained: Any = self._trained(state.weights)
        updates, optimizer = self._optimizer.update(gradients, state.optimizer, trained)
        new = state._replace(weights=state.weights | optax.apply_updates(trained, updates), optimizer=optimizer)
        if self._config.loss_scaling:  # An overflow skips the update and halves the scale.
            finite = jnp.isfinite(norm)
            calm = jnp.where(finite, state.calm + 1, 0)
            factor = jnp.where(finite, jnp.where(calm == _CALM_STEPS, 2.0, 1.0), 0.5)
            new = optax.tree.where(finite, new, state)._replace(scale=state.scale * factor, calm=calm % _CALM_STEPS)
        return new, Report(loss, norm, state.scale, stop)
