"""The bi-encoder's objective (paper, 3.2): a mention's entity against every other entity of the batch.

Shapes: B mentions and E entities. Column i is mention i's entity, and the mined negatives follow.
"""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from kbel_jax.cluster.hosts import shared_out
from kbel_jax.inputs.tokens import TokenBatch, Tokens, pad
from kbel_jax.models.retriever import Retriever
from kbel_jax.models.stages import RetrieverStage
from kbel_jax.scoring.similarity import COSINE_SCALE
from kbel_jax.training.batches import in_parts, packed_in_parts
from kbel_jax.training.config import TrainConfig
from kbel_jax.training.data.candidates import EMPTY, Candidates
from kbel_jax.training.data.datasets import Dataset, Example
from kbel_jax.training.data.spelling import Spelling
from kbel_jax.training.losses import softmax_loss
from kbel_jax.training.paper.objective import Objective


class Batch(NamedTuple):
    mentions: TokenBatch
    entities: TokenBatch
    allowed: Any  # [B, E]; False where a column is the mention's own entity again, which is not a negative.


class RetrieverObjective(Objective[RetrieverStage]):
    def __init__(
        self,
        stage: RetrieverStage,
        config: TrainConfig,
        datasets: Sequence[Dataset],
        mined: Sequence[Candidates] | None = None,
    ) -> None:
        """With `mined`, the candidates of each dataset's training mentions, this is the round with hard negatives."""
        settings = config.retriever
        if mined is not None:
            settings = dataclasses.replace(settings, epochs=settings.hard_negative_epochs)
        super().__init__(stage, config, settings, datasets, parts=1)  # The loss needs the batch whole.
        self._mined, self._by_name = mined, stage.network.config.unit == "name"
        self._negatives = 0 if mined is None else settings.hard_negatives

    def _hard_negatives(self, dataset: int, mention: int) -> list[int]:
        if self._mined is None:
            return []
        gold = self.datasets[dataset].train.examples[mention].gold
        wrong = [row for row in self._mined[dataset].rows[mention].tolist() if row != EMPTY and row not in gold]
        return (wrong + [gold[0]] * self._negatives)[: self._negatives]  # A filler is masked as a repeat.

    def batch(self, examples: list[tuple[int, int]], rng: np.random.Generator) -> Batch:
        chosen = [(d, self.datasets[d].train.examples[m]) for d, m in examples]
        columns = [(d, example.gold[rng.integers(len(example.gold))]) for d, example in chosen]
        columns += [(d, row) for d, m in examples for row in self._hard_negatives(d, m)]
        keys: Sequence[Any]
        golds: Sequence[set[Any]]
        if self._by_name:  # One name stands for the entity, and a namesake's is no negative either.
            names = [self.spellings[d].names([row]) for d, row in columns]
            drawn = [options[rng.integers(len(options))] for options in names]
            keys, entities = [name.casefold() for name in drawn], self.stage.name_tokens(drawn)
            golds = [set(map(str.casefold, self.spellings[d].names(example.gold))) for d, example in chosen]
        else:
            keys, golds = columns, [{(d, row) for row in example.gold} for d, example in chosen]
            entities = [self.spellings[d].visit(row, rng) for d, row in columns]
        repeats = np.array([[key in gold for key in keys] for gold in golds])
        mentions = [self.spellings[d].mention(example) for d, example in chosen]
        return self._arrays(mentions, entities, ~repeats | np.eye(len(golds), len(keys), dtype=np.bool))

    def _arrays(self, mentions: Sequence[Tokens], entities: Sequence[Tokens], allowed: np.ndarray) -> Batch:
        text = self.stage.network.config.text
        # Mentions mostly fill their windows, and packing both sides would multiply the sizes to compile.
        columns = packed_in_parts(pad(entities, text.entity_tokens), self.settings.micro_batches)
        return Batch(pad(mentions, text.mention_tokens), columns, allowed)

    def largest_batch(self) -> Batch:
        text, rows = self.stage.network.config.text, self.settings.batch_size
        columns = rows * (1 + self._negatives)
        mention, entity = Tokens([0] * text.mention_tokens), Tokens([0] * text.entity_tokens)
        return self._arrays([mention] * rows, [entity] * columns, np.ones((rows, columns), bool))

    def loss(self, network: Retriever, batch: Batch, key: jax.Array) -> jax.Array:
        def encode(side: Any, sequences: TokenBatch, number: int) -> jax.Array:
            tower = functools.partial(side, compute=self.compute)
            side_key = jax.random.fold_in(key, number)
            return in_parts(lambda part, k: tower(part, key=k), sequences, side_key, self.settings.micro_batches)

        mentions, entities = encode(network.mentions, batch.mentions, 0), encode(network.entities, batch.entities, 1)
        scores = jnp.einsum("bh,eh->be", mentions, entities, precision="highest")
        scale = COSINE_SCALE if network.config.cosine else 1
        return softmax_loss(scale * scores, jnp.eye(len(mentions), len(entities), dtype=bool), batch.allowed)

    def validate(self, network: Retriever) -> dict[str, float]:
        stage = RetrieverStage(network, self.stage.tokenizer, self.stage.schema)
        ranks = np.concatenate(
            [
                self._ranks(stage, spelling, dataset.validation.examples)
                for spelling, dataset in zip(self.spellings, self.datasets, strict=True)
                if dataset.validation.examples
            ]
        )
        return {"mrr": (1 / ranks).mean(), "recall@1": (ranks == 1).mean(), "recall@32": (ranks <= 32).mean()}

    def _ranks(self, stage: RetrieverStage, spelling: Spelling, examples: Sequence[Example]) -> np.ndarray:
        """Of each gold entity, among the gold entities and a sample of the rest: a whole KB would take hours."""
        sample = range(min(self.config.retriever.validation_entities, len(spelling.kb.entities)))  # Rows are shuffled.
        rows = np.array(sorted({*sample, *(row for example in examples for row in example.gold)}))
        units = [
            stage.name_tokens(spelling.names([row])) if self._by_name else [spelling.entity(row)]
            for row in rows.tolist()
        ]
        starts = np.cumsum([0, *map(len, units[:-1])])
        entities = shared_out(stage.encode_entities, [tokens for unit in units for tokens in unit])
        mentions = shared_out(stage.encode_mentions, [spelling.mention(example) for example in examples])
        ranks = []
        for start in range(0, len(examples), 256):
            scores = np.maximum.reduceat(mentions[start : start + 256] @ entities.T, starts, axis=1)
            for row, example in zip(scores, examples[start : start + 256], strict=True):
                # Ties count against the gold entity, or a retriever that has collapsed to one vector would be perfect.
                gold = rows.searchsorted(example.gold)
                ranks.append(1 + np.count_nonzero(~(np.delete(row, gold) < row[gold].max())))
        return np.array(ranks)
