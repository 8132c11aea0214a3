"""Training the careful cross-encoder. Shapes: B lists of K candidates, of which the first L lists have labels.

It has two vectors on [CLS] while it trains. One learns the labels, with a logit of 0 for NIL, and the other learns the
teacher's cosines. Their weighted sum is the one vector of the paper's model.
"""

import dataclasses
import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx

from kbel_jax.inputs.briefs import NAMES
from kbel_jax.inputs.tokens import FIRST_SEPARATOR, TokenBatch
from kbel_jax.models.bert import Compute
from kbel_jax.models.hardware import choose_precision
from kbel_jax.models.packing import packed
from kbel_jax.models.reranker import Reranker
from kbel_jax.models.stages import RerankerStage, RetrieverStage
from kbel_jax.retrieval.protocol import EMPTY
from kbel_jax.training.loop import LoopConfig, train
from kbel_jax.training.losses import softmax_loss
from kbel_jax.training.ranker.careful.lists import Lists, paired
from kbel_jax.training.ranker.careful.settings import CarefulTraining
from kbel_jax.training.ranker.careful.teacher import Teacher

STAGE = "careful"
_USUAL_COSINE, _COSINE_SCALE = 0.4, 10.0  # They turn a cosine into a logit.
_GAIN = 5.0  # Of the two new vectors, which thus learn faster than the pretrained weights.
_LEVEL = 0.25  # The weight of an error that a whole list shares, which changes no order.


class Student(nnx.Module):
    def __init__(self, reranker: Reranker) -> None:
        self.reranker = reranker
        self.meaning = nnx.Param(jnp.zeros_like(reranker.weights[...]))

    def __call__(self, pairs: TokenBatch, compute: Compute, key: jax.Array | None = None) -> jax.Array:
        """[2, pairs]: the logit of each, and its cosine as a logit."""
        states = self.reranker.bert(pairs, compute, key, first_only=True)[:, 0]
        return _GAIN * (states * jnp.stack([self.reranker.weights[...], self.meaning[...]])[:, None]).sum(-1)

    def merged(self, meaning: float) -> Reranker:
        reranker = nnx.clone(self.reranker)
        reranker.weights[...] = _GAIN * (reranker.weights[...] + meaning * self.meaning[...])
        return reranker


class Batch(NamedTuple):
    pairs: TokenBatch  # B * K sequences.
    present: Any  # [B, K]
    cosines: Any  # [B, K], or None without a teacher.
    gold: Any  # [L, K]


@dataclasses.dataclass(frozen=True)
class Batches:
    """A batch depends on the seed and its step alone."""

    lists: Lists
    shares: np.ndarray  # [M]: the chance of drawing each list, summed from the first.
    teacher: Teacher | None
    sep: int
    config: CarefulTraining
    seed: int

    def __len__(self) -> int:
        return self.config.steps

    def _drawn(self, count: int, rng: np.random.Generator) -> np.ndarray:
        return self.shares.searchsorted(self.shares[-1] * rng.random(count))

    def _hidden(self, pairs: TokenBatch, size: int, rng: np.random.Generator) -> TokenBatch:
        """Attribute-OOV (paper, 4.2). A list of `size` hides the same separators throughout, as an unseen KB does."""
        hides = rng.random((len(pairs.ids) // size, self.config.model.text.num_separators)) < self.config.oov_rate
        hides[:, : len(NAMES)] = False
        ranks = np.maximum(pairs.ids - FIRST_SEPARATOR, 0)
        return pairs._replace(ids=np.where(np.take_along_axis(hides.repeat(size, 0), ranks, 1), self.sep, pairs.ids))

    def __getitem__(self, step: int) -> Batch:
        lists, teacher, rng = self.lists, self.teacher, np.random.default_rng([self.seed, step])
        queries, size = self._drawn(self.config.lists, rng), lists.gold.shape[1]
        records, gold, cosines = lists.candidates[queries], lists.gold[queries], None
        left, right = (teacher.queries, teacher.records) if teacher else (lists.mentions, lists.records)
        if teacher:  # Half of its lists are for mentions, and half for any text.
            any_text = rng.integers(len(teacher.neighbours), size=self.config.taught // 2)
            taught = np.append(self._drawn(self.config.taught - len(any_text), rng), any_text)
            near = rng.permuted(teacher.neighbours[taught], axis=1)[:, :size]
            queries, records = np.append(queries, taught), np.vstack([records, near])
            cosines = teacher.cosines(queries, records)
        pairs = self._hidden(paired(left.take(queries.repeat(size)), right.take(records.ravel())), size, rng)
        if jax.default_backend() == "cpu":  # A GPU would spend longer on compiling the sizes than on the padding.
            pairs = packed(pairs)
        return Batch(pairs, records != EMPTY, cosines, gold)


def _loss(config: CarefulTraining, compute: Compute, student: Student, batch: Batch, key: jax.Array) -> jax.Array:
    logits, meanings = student(batch.pairs, compute, key if config.dropout else None).reshape(2, *batch.present.shape)
    gold, present = batch.gold, batch.present[: len(batch.gold)]
    logits, nil = jnp.pad(logits[: len(gold)], [(0, 0), (0, 1)]), jnp.ones((len(gold), 1), bool)
    as_labelled = softmax_loss(logits, jnp.hstack([gold, ~gold.any(1, keepdims=True)]), jnp.hstack([present, nil]))
    as_absent = softmax_loss(logits, jnp.hstack([gold & False, nil]), jnp.hstack([present & ~gold, nil]))
    loss = as_labelled + config.absent * as_absent
    if batch.cosines is None:
        return loss
    errors = meanings - _COSINE_SCALE * (batch.cosines - _USUAL_COSINE)
    level = errors.mean(1, keepdims=True, where=batch.present)
    taught = ((errors - level) ** 2).mean(where=batch.present) + _LEVEL * (level**2).mean()
    return loss + config.teaching * taught


def fitted(
    stage: RerankerStage,
    groups: Sequence[Lists],
    config: CarefulTraining,
    seed: int,
    *,
    validate: Callable[[Student], dict[str, float]] | None = None,
    workdir: Path | None = None,
) -> RerankerStage:
    """A group is drawn by the square root of its size, so that the large sources do not drown the small ones."""
    lists, sizes = Lists.joined(groups), np.array([len(group.gold) for group in groups])
    compute, teacher = Compute(precision=choose_precision()), None
    if config.taught:
        encoder = RetrieverStage.from_backbone(config.teacher, seed=seed, pretrained=config.pretrained)
        teacher = Teacher.of(encoder, lists.mentions, lists.records, compute, np.random.default_rng(seed))
    batches = Batches(lists, (sizes**-0.5).repeat(sizes).cumsum(), teacher, stage.tokenizer.sep, config, seed)
    loop = LoopConfig(
        seed=seed,
        loss_scaling=compute.precision == "float16",
        frozen=("words",),
        validate_every=config.checkpoint_every,
        checkpoint_every=config.checkpoint_every,
    )
    student, loss = Student(stage.network), functools.partial(_loss, config, compute)
    train(student, loss, batches, config.optimizer, loop, validate=validate, workdir=workdir, stage=STAGE)
    return RerankerStage(student.merged(config.meaning), stage.tokenizer, stage.schema)
