"""BERT, with the paper's attribute separators (4.1) and additive mention embedding (3.2).

Shapes: B sequences of T tokens, H hidden units in N heads of D. Activations are [B * T, H] between layers, because
XLA's fast CPU kernels take plain matrices. In a packed batch they have fewer rows.
"""

import dataclasses
import functools
from collections.abc import Callable

import jax
import jax.numpy as jnp
from flax import nnx

from kbel_jax.inputs.tokens import FIRST_SEPARATOR, TokenBatch
from kbel_jax.models.packing import pack, unpack


@dataclasses.dataclass(frozen=True, kw_only=True)
class BertConfig:
    """Named as in a Hugging Face `config.json`; the defaults are BERT-base."""

    vocab_size: int = 30522
    hidden_size: int = 768
    num_hidden_layers: int = 12
    num_attention_heads: int = 12
    intermediate_size: int = 3072
    max_position_embeddings: int = 512
    type_vocab_size: int = 2
    layer_norm_eps: float = 1e-12
    hidden_dropout_prob: float = 0.1
    attention_probs_dropout_prob: float = 0.1


@dataclasses.dataclass(frozen=True, kw_only=True)
class Compute:
    """How to run a model. None of it is stored with the weights."""

    precision: str = "float32"  # The operand type of matrix products.
    remat: bool = False  # Recompute each layer in the backward pass instead of keeping its activations.


def _normal(rngs: nnx.Rngs, *shape: int, scale: float = 0.02) -> nnx.Param:
    return nnx.Param(scale * jax.random.normal(rngs.params(), shape))


def _dropout(x: jax.Array, rate: float, key: jax.Array | None, site: int, batch: TokenBatch | None = None) -> jax.Array:
    """If `x` has a row for each token of `batch`, a token gets the same mask however that is packed."""
    if key is None or rate == 0:
        return x
    shape = x.shape if batch is None else (batch.mask.size, x.shape[-1])
    kept = jax.random.bernoulli(jax.random.fold_in(key, site), 1 - rate, shape)
    return jnp.where(kept if batch is None else pack(kept, batch), x / (1 - rate), 0)


@jax.custom_vjp
def _cpu_product(x: jax.Array, kernel: jax.Array) -> jax.Array:
    """On a CPU, narrow operands are fast only with a float32 result."""
    return jnp.dot(x, kernel, preferred_element_type=jnp.float32)


def _cpu_product_gradients(operands: tuple[jax.Array, jax.Array], above: jax.Array) -> tuple[jax.Array, jax.Array]:
    x, kernel = operands
    above = above.astype(x.dtype)
    # XLA would fold the transposition into the product, and then have to use a slower kernel.
    of_kernel = _cpu_product(jax.lax.optimization_barrier(x.T), above)
    return _cpu_product(above, kernel.T).astype(x.dtype), of_kernel.astype(kernel.dtype)


_cpu_product.defvjp(lambda x, kernel: (_cpu_product(x, kernel), (x, kernel)), _cpu_product_gradients)


class Dense(nnx.Module):
    def __init__(self, inputs: int, outputs: int, rngs: nnx.Rngs) -> None:
        self.kernel = _normal(rngs, inputs, outputs)
        self.bias = nnx.Param(jnp.zeros(outputs))

    def __call__(self, x: jax.Array, precision: str) -> jax.Array:
        product = _cpu_product if jax.default_backend() == "cpu" else jnp.dot
        return product(x.astype(precision), self.kernel[...].astype(precision)) + self.bias[...]


class Norm(nnx.Module):
    def __init__(self, config: BertConfig) -> None:
        self.scale = nnx.Param(jnp.ones(config.hidden_size))
        self.bias = nnx.Param(jnp.zeros(config.hidden_size))
        self.epsilon = config.layer_norm_eps

    def __call__(self, x: jax.Array) -> jax.Array:
        x = x - x.mean(-1, keepdims=True)
        return x * jax.lax.rsqrt((x * x).mean(-1, keepdims=True) + self.epsilon) * self.scale[...] + self.bias[...]


def _attend(
    q: jax.Array, k: jax.Array, v: jax.Array, mask: jax.Array, precision: str, rate: float, key: jax.Array | None
) -> jax.Array:
    """Scaled queries [B, Q, N, D] over keys and values [B, T, N, D]."""
    on_cpu = jax.default_backend() == "cpu"
    # At these head sizes a CPU gains nothing from narrow operands.
    q, k, v = (x.astype(jnp.float32 if on_cpu else precision) for x in (q, k, v))
    if not on_cpu and (key is None or rate == 0):
        return jax.nn.dot_product_attention(q, k, v, mask=mask[:, None, None, :], scale=1.0)
    q, k, v = (x.transpose(0, 2, 1, 3) for x in (q, k, v))
    scores = jnp.einsum("bnqd,bntd->bnqt", q, k, preferred_element_type=jnp.float32)
    scores += jnp.where(mask, 0.0, -1e9)[:, None, None, :]
    weights = jnp.exp(scores - jax.lax.stop_gradient(scores.max(-1, keepdims=True)))
    kept = _dropout(weights, rate, key, 0).astype(v.dtype)
    mixed = jnp.einsum("bnqt,bntd->bnqd", kept, v, preferred_element_type=jnp.float32)
    return (mixed / weights.sum(-1, keepdims=True)).transpose(0, 2, 1, 3)  # Dividing D values is cheaper than T.


class Layer(nnx.Module):
    def __init__(self, config: BertConfig, rngs: nnx.Rngs) -> None:
        size = config.hidden_size
        self.config = config
        self.query, self.key, self.value = (Dense(size, size, rngs) for _ in range(3))
        self.mix, self.mix_norm = Dense(size, size, rngs), Norm(config)
        self.up = Dense(size, config.intermediate_size, rngs)
        self.down, self.down_norm = Dense(config.intermediate_size, size, rngs), Norm(config)

    def _attend_from_first(self, q: jax.Array, x: jax.Array, attend: Callable[..., jax.Array]) -> jax.Array:
        """One query [B, N, D] over states [B, T, 1, H]. Projecting it and its result saves projecting all T states.

        The keys' bias cancels in the softmax, and the values' bias is added after it, out of dropout's reach.
        """
        keys, values = (dense.kernel[...].reshape(-1, *q.shape[1:]) for dense in (self.key, self.value))
        mixed = attend(jnp.einsum("bnd,hnd->bnh", q, keys)[:, :, None], x, x)[:, :, 0]
        return jnp.einsum("bnh,hnd->bnd", mixed, values) + self.value.bias[...].reshape(q.shape[1:])

    def __call__(
        self, x: jax.Array, batch: TokenBatch, key: jax.Array | None, precision: str, first_only: bool
    ) -> jax.Array:
        config, (rows, length) = self.config, batch.mask.shape
        heads = (config.num_attention_heads, config.hidden_size // config.num_attention_heads)
        attend = functools.partial(
            _attend, mask=batch.mask, precision=precision, rate=config.attention_probs_dropout_prob, key=key
        )
        drop = functools.partial(
            _dropout, rate=config.hidden_dropout_prob, key=key, batch=None if first_only else batch
        )
        if first_only:
            states = unpack(x, batch).reshape(rows, length, 1, -1)
            x = states[:, 0, 0]
            q = self.query(x, precision).reshape(rows, *heads) * heads[1] ** -0.5
            attended = self._attend_from_first(q, states, attend).reshape(x.shape)
        else:
            parts = (self.query, self.key, self.value)
            q, k, v = (unpack(dense(x, precision), batch).reshape(rows, length, *heads) for dense in parts)
            attended = pack(attend(q * heads[1] ** -0.5, k, v).reshape(rows * length, -1), batch)
        x = self.mix_norm(x + drop(self.mix(attended, precision), site=1))
        wide = self.up(x, precision)
        wide = 0.5 * wide * (1 + jax.lax.erf(wide * 0.5**0.5))  # BERT's exact GELU.
        return self.down_norm(x + drop(self.down(wide, precision), site=2))


# Under its own jit a layer is traced once for the whole stack, which shortens every start.
@functools.partial(jax.jit, static_argnames=("compute", "first_only"))
def _run_layer(
    layer: Layer, x: jax.Array, batch: TokenBatch, key: jax.Array | None, compute: Compute, first_only: bool
) -> jax.Array:
    call = functools.partial(Layer.__call__, precision=compute.precision, first_only=first_only)
    return (jax.checkpoint(call) if compute.remat else call)(layer, x, batch, key)


class Bert(nnx.Module):
    def __init__(self, config: BertConfig, rngs: nnx.Rngs) -> None:
        size = config.hidden_size
        self.config = config
        self.words = _normal(rngs, config.vocab_size, size)
        self.positions = _normal(rngs, config.max_position_embeddings, size)
        self.segments = _normal(rngs, config.type_vocab_size, size)
        self.separators: nnx.Param | None = nnx.data(None)
        self.mention = nnx.Param(jnp.zeros(size))  # Zero, so that an untrained model is plain BERT.
        self.norm = Norm(config)
        self.layers = nnx.List([Layer(config, rngs) for _ in range(config.num_hidden_layers)])

    def add_separators(self, count: int, scale: float, rngs: nnx.Rngs) -> None:
        """Extends the embedding table with `count` rows drawn from N(0, scale²) (paper, 5.1)."""
        self.separators = _normal(rngs, count, self.config.hidden_size, scale=scale)

    def embed(self, batch: TokenBatch) -> jax.Array:
        is_separator = batch.ids >= FIRST_SEPARATOR
        x = self.words[...][jnp.where(is_separator, 0, batch.ids)]
        if self.separators is not None:
            separators = self.separators[...][jnp.maximum(batch.ids - FIRST_SEPARATOR, 0)]
            x = jnp.where(is_separator[..., None], separators, x)
        x += self.positions[...][: batch.ids.shape[1]]
        x += jnp.where(batch.segment[..., None], self.segments[...][-1], self.segments[...][0])
        return self.norm(x + batch.mention[..., None] * self.mention[...])

    def __call__(
        self, batch: TokenBatch, compute: Compute, key: jax.Array | None = None, *, first_only: bool = False
    ) -> jax.Array:
        """Hidden states [B, T, H], or [B, 1, H] if only [CLS] is wanted. A `key` turns dropout on."""
        x = _dropout(self.embed(batch), self.config.hidden_dropout_prob, key, len(self.layers))
        x = pack(x.reshape(-1, x.shape[-1]), batch)
        for depth, layer in enumerate(self.layers):
            layer_key = None if key is None else jax.random.fold_in(key, depth)
            x = _run_layer(layer, x, batch, layer_key, compute, first_only and depth == len(self.layers) - 1)
        return (x if first_only else unpack(x, batch)).reshape(batch.ids.shape[0], -1, x.shape[-1])
