"""A trained stage: a network together with the tokenizer and training schema that spell its input."""

import dataclasses
import functools
import hashlib
import json
from collections.abc import Sequence
from typing import Self

import jax
import numpy as np
from flax import nnx

from kbel_jax.config import RerankerConfig, RetrieverConfig, StageConfig
from kbel_jax.errors import KbelError
from kbel_jax.inputs.entities import EntityText, Schema
from kbel_jax.inputs.mentions import phrases, windows
from kbel_jax.inputs.tokenizer import Tokenizer
from kbel_jax.inputs.tokens import Tokens
from kbel_jax.models.bert import Bert
from kbel_jax.models.hardware import claim_jax
from kbel_jax.models.pretrained import load_pretrained, load_untrained, locate
from kbel_jax.models.reranker import Reranker
from kbel_jax.models.retriever import Retriever
from kbel_jax.models.runner import BUCKETS, Runner
from kbel_jax.records import Mention


@dataclasses.dataclass(frozen=True, eq=False)
class Stage[Network: (Retriever, Reranker)]:
    """Runners copy the weights at first use, so make a new stage (`dataclasses.replace`) after training."""

    network: Network
    tokenizer: Tokenizer
    schema: Schema = ()  # The training KB's attributes; the first of them own the separators.

    def entity_text(self, kb_schema: Schema) -> EntityText:
        return EntityText(self.tokenizer, self.network.config.text, self.schema, kb_schema)

    def mention_tokens(self, mentions: Sequence[Mention]) -> list[Tokens]:
        return windows(self.tokenizer, mentions, self.network.config.text.mention_tokens)


def _backbone[Config: StageConfig](
    config: Config, tokens: int, seed: int, pretrained: bool
) -> tuple[Config, Bert, Tokenizer]:
    """The config comes back with the revision that was loaded. `tokens` is the longest sequence to be read."""
    claim_jax()
    folder, revision = locate(config.backbone, config.revision)
    bert, tokenizer = load_pretrained(folder) if pretrained else load_untrained(folder, seed + 1)
    if tokens > (longest := min(bert.config.max_position_embeddings, BUCKETS[-1])):
        raise KbelError(
            f"{config.backbone} reads {longest} tokens, not {tokens}. Lower mention_tokens or entity_tokens."
        )
    return dataclasses.replace(config, revision=revision), bert, tokenizer


class RetrieverStage(Stage[Retriever]):
    @classmethod
    def from_backbone(
        cls, config: RetrieverConfig, schema: Schema = (), seed: int = 0, pretrained: bool = True
    ) -> Self:
        tokens = max(config.text.mention_tokens, config.text.entity_tokens)
        config, bert, tokenizer = _backbone(config, tokens, seed, pretrained)
        return cls(Retriever(config, bert, nnx.Rngs(seed)), tokenizer, schema)

    def mention_tokens(self, mentions: Sequence[Mention]) -> list[Tokens]:
        config = self.network.config
        if config.unit == "name":
            return phrases(self.tokenizer, [mention.surface for mention in mentions], config.text.mention_tokens)
        return super().mention_tokens(mentions)

    def name_tokens(self, names: Sequence[str]) -> list[Tokens]:
        return phrases(self.tokenizer, names, self.network.config.text.entity_tokens)

    @functools.cached_property
    def encode_entities(self) -> Runner:
        return Runner(self.network, Retriever.entities)

    @functools.cached_property
    def encode_mentions(self) -> Runner:
        return self.encode_entities if self.network.config.shared else Runner(self.network, Retriever.mentions)

    def encode_phrases(self, texts: Sequence[str]) -> np.ndarray:
        """Mentions without their context."""
        return self.encode_mentions(phrases(self.tokenizer, texts, self.network.config.text.mention_tokens))

    @functools.cached_property
    def fingerprint(self) -> str:
        """Equal for two retrievers only if they give entities the same vectors."""
        settings = dataclasses.asdict(self.network.config) | {"backbone": None}  # A folder may move.
        del settings["revision"]  # The weights stand for it.
        digest = hashlib.sha256(json.dumps([settings, self.schema, self.tokenizer.definition], sort_keys=True).encode())
        for _, weights in sorted(nnx.to_flat_state(nnx.state(self.network.entity_bert)), key=lambda item: item[0]):
            digest.update(np.ascontiguousarray(jax.device_get(weights[...])).data)
        return digest.hexdigest()[:24]


class RerankerStage(Stage[Reranker]):
    @classmethod
    def from_backbone(cls, config: RerankerConfig, schema: Schema = (), seed: int = 0, pretrained: bool = True) -> Self:
        tokens = config.text.mention_tokens + config.text.entity_tokens
        config, bert, tokenizer = _backbone(config, tokens, seed, pretrained)
        return cls(Reranker(config, bert, nnx.Rngs(seed)), tokenizer, schema)

    @functools.cached_property
    def score(self) -> Runner:
        return Runner(self.network, Reranker.scores)
