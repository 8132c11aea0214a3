"""The evidence ranker: a small network that scores a whole pool of candidates, and NIL, from cheap features.

It is written once for two array libraries. JAX trains it, and NumPy runs it, which spares linking JAX's start-up.
Shapes: B mentions, E members, C candidates each, N names of each candidate, W hidden units.
"""

import dataclasses
import functools
import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

MASKED = -1e4  # The score of an empty place in a pool.
_LOG_SHORT = math.log(5)
_BLOCK = 32  # Mentions whose activations stay in a CPU's cache.


@dataclasses.dataclass(frozen=True, kw_only=True)
class RankerConfig:
    name_features: tuple[str, ...]  # Stored by name, so that a model still runs when later releases add features.
    entity_features: tuple[str, ...]
    width: int = 48
    members: int = 1  # Networks trained side by side, whose average is steadier on an unseen KB.
    temperature: float = 1.0  # Above 1, it makes every answer less sure.
    nil_bias: float = 0.0  # Added to NIL's logit.
    # Added to each candidate's logit, times the share of its name that the mention has. The sources have more short
    # forms than other text does, so the network alone is too ready to prefer a longer name that holds the mention.
    whole_name_bias: float = 0.0
    # Added to NIL's logit for each factor of e by which a mention has over five words. Real text of that length always
    # says things that its entity does not, far more than generated text.
    long_mention_bias: float = 0.0
    # When no candidate fits, the entity may be in the KB all the same. The network says how likely that is, or else
    # `missed` is its fixed share.
    unfound: bool = False
    missed: float = 0.0

    @property
    def layers(self) -> dict[str, tuple[int, int]]:
        """The inputs and outputs of each of a member's layers."""
        width = self.width
        return {
            "name_in": (len(self.name_features), width),
            "name_out": (width, width),
            "entity_in": (width + 2 * len(self.entity_features), width),
            "alone": (width, 1),
            "among_in": (3 * width + 1, width),
            "among_out": (width, 1),
            "nil_in": (width + 2, width),
            "nil_out": (width, 1 + self.unfound),
        }


class Evidence(NamedTuple):
    names: Any  # [B, C, N, name features]; a candidate with fewer names repeats one.
    entities: Any  # [B, C, entity features]
    present: Any  # [B, C]; False on the empty places of a pool.


Layers = Mapping[str, tuple[Any, Any]]  # Kernels [E, inputs, outputs] and biases [E, 1, outputs].


def stacked(weights: Mapping[str, Any], config: RankerConfig, xp: Any) -> Layers:
    """`weights` are named as in `members.0.name_in.kernel`."""

    def stack(name: str) -> Any:
        return xp.stack([weights[f"members.{member}.{name}"] for member in range(config.members)])

    return {name: (stack(f"{name}.kernel"), stack(f"{name}.bias")[:, None]) for name in config.layers}


def log_sum_exp(x: Any, axis: int, xp: Any = np) -> Any:
    """Keeps the axis."""
    most = x.max(axis, keepdims=True)
    return most + xp.log(xp.exp(x - most).sum(axis, keepdims=True))


def member_scores(layers: Layers, evidence: Evidence, config: RankerConfig, xp: Any) -> Any:
    """[B, E, C + 1] log probabilities; the last place is NIL. What they leave of 1 is for an unfound entity."""

    def linear(name: str, *inputs: Any) -> Any:
        """A layer over inputs side by side. NumPy multiplies each mention apart, and so rounds alike in any batch."""
        kernel, total = layers[name]
        end = kernel.shape[1]
        for part in reversed(inputs):  # The later ones are the smaller.
            total, end = total + part @ kernel[:, end - part.shape[-1] : end], end - part.shape[-1]
        return total

    def relu(x: Any) -> Any:
        return xp.maximum(x, 0)

    mentions, candidates, slots, _ = evidence.names.shape
    present, entities = evidence.present[:, None, :, None], evidence.entities[:, None]
    names = evidence.names.swapaxes(1, 2).reshape(mentions, 1, slots * candidates, -1)
    names = linear("name_out", relu(linear("name_in", names)))
    names = names.reshape(mentions, -1, slots, candidates, names.shape[-1]).max(2)  # [B, E, C, W]: the best speaks.
    best = xp.where(present, entities, 0).max(2, keepdims=True)
    hidden = relu(linear("entity_in", names, xp.concatenate([entities, entities - best], -1))) * present
    alone = xp.where(present, linear("alone", hidden), MASKED)
    # Each candidate is then judged against its rivals: a partial match is good only if nothing fits better.
    shares = xp.exp(alone - log_sum_exp(alone, 2, xp))
    rivals, ceiling = shares.swapaxes(2, 3) @ hidden, hidden.max(2, keepdims=True)
    among = relu(linear("among_in", xp.concatenate([hidden, hidden - rivals, hidden - ceiling, shares], -1)))
    scores = xp.where(present, alone + linear("among_out", among), MASKED).swapaxes(2, 3)  # [B, E, 1, C]
    within = scores - log_sum_exp(scores, 3, xp)
    weights = xp.exp(within)
    doubt = xp.stack([weights.max(3), -(weights * within).sum(3)], -1)
    outside = linear("nil_out", relu(linear("nil_in", weights @ among, doubt)))  # NIL, and perhaps an unfound entity.
    if config.long_mention_bias:
        log_words = 2 * entities[:, :, :1, config.entity_features.index("mention_length"), None]
        is_nil = xp.arange(outside.shape[-1]) == 0
        outside += config.long_mention_bias * xp.maximum(log_words - _LOG_SHORT, 0) * is_nil
    total = xp.logaddexp(0, log_sum_exp(outside, 3, xp))
    if config.whole_name_bias:  # It moves nothing to or from NIL.
        whole = evidence.names[..., config.name_features.index("name_share")].max(2)[:, None, None]
        within += config.whole_name_bias * whole
        within -= log_sum_exp(within, 3, xp)
    return xp.concatenate([within - total, outside[..., :1] - total], -1)[:, :, 0]


def calibrated(logits: np.ndarray, config: RankerConfig) -> np.ndarray:
    """[B, C + 1] log probabilities. They can sum to less than 1, since an unfound entity is no answer."""
    is_nil = np.arange(logits.shape[1]) == logits.shape[1] - 1
    total, logits = log_sum_exp(logits, 1), (logits + is_nil * config.nil_bias) / config.temperature
    return logits - log_sum_exp(logits, 1) + total + is_nil * np.log1p(-config.missed)


@dataclasses.dataclass(frozen=True, eq=False)
class Ranker:
    config: RankerConfig
    weights: Mapping[str, np.ndarray]

    def __post_init__(self) -> None:
        for name, (kernel, _) in self._layers.items():
            if kernel.shape[1:] != self.config.layers[name]:
                raise ValueError(f"{name} has shape {kernel.shape[1:]}")

    @functools.cached_property
    def _layers(self) -> Layers:
        return stacked(self.weights, self.config, np)

    def __call__(self, evidence: Evidence) -> np.ndarray:
        """[B, C + 1]: the log of the members' mean probability, calibrated."""
        blocks = (slice(start, start + _BLOCK) for start in range(0, len(evidence.present), _BLOCK))
        parts = (Evidence(*(part[block] for part in evidence)) for block in blocks)
        each = [member_scores(self._layers, part, self.config, np) for part in parts]
        return calibrated(log_sum_exp(np.concatenate(each), 1)[:, 0] - np.log(self.config.members), self.config)
