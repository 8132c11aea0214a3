"""A dataset as one stage reads it. Tokenising is remembered, whereas the regularisers are drawn at every visit."""

import functools
import itertools
from collections.abc import Sequence

import numpy as np

from kbel_jax.index.build import naming_of
from kbel_jax.inputs.entities import Field, Regularisers
from kbel_jax.inputs.names import Naming
from kbel_jax.inputs.tokens import Tokens
from kbel_jax.models.stages import Stage
from kbel_jax.training.data.datasets import Example, mentions_of
from kbel_jax.training.data.prepared import Kb

_REMEMBERED = 1 << 16  # Mentions, and as many entities.


class Spelling:
    def __init__(self, stage: Stage, kb: Kb, regularisers: Regularisers) -> None:
        self.kb, self._stage, self._regularisers = kb, stage, regularisers
        self._text = stage.entity_text(kb.schema)
        self.mention = functools.lru_cache(_REMEMBERED)(self._mention)
        self._fields = functools.lru_cache(_REMEMBERED)(self._read_fields)

    def _mention(self, example: Example) -> Tokens:
        return self._stage.mention_tokens(mentions_of([example]))[0]

    def _read_fields(self, row: int) -> list[Field]:
        return self._text.fields([self.kb.entities[row]])[0]

    def visit(self, row: int, rng: np.random.Generator) -> Tokens:
        """The entity in training."""
        return self._text.regularised(self._fields(row), self._regularisers, rng)

    def entity(self, row: int) -> Tokens:
        """The entity as linking reads it."""
        return self._text.join(self._fields(row))

    @functools.cached_property
    def _naming(self) -> Naming:
        return naming_of(self.kb.entities, self.kb.schema, self.kb.config.name_columns, self.kb.config.path)

    def names(self, rows: Sequence[int]) -> list[str]:
        return list(itertools.chain.from_iterable(self._naming.written(self.kb.entities[row]) for row in rows))
