"""Typed settings of a model. The defaults are the paper's; the shipped model is another set of values."""

import dataclasses
import types
import typing
from collections.abc import Mapping
from typing import Any, Literal

from kbel_jax.errors import KbelError

BERT_BASE = "google-bert/bert-base-uncased"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"


@dataclasses.dataclass(frozen=True, kw_only=True)
class TextConfig:
    """How mentions and entities become tokens (paper, 4.1 and 5)."""

    style: Literal["concatenation", "sep", "attribute"] = "attribute"
    max_attributes: int = 100  # Each KB keeps its own most frequent attributes.
    num_separators: int = 100  # The most frequent training attributes get their own token.
    separator_scale: float = 1.0  # Standard deviation of a new separator's embedding.
    fold_attribute_names: bool = False  # Lets `dateofbirth` use the separator of `date of birth`.
    mention_tokens: int = 128
    entity_tokens: int = 128


@dataclasses.dataclass(frozen=True, kw_only=True)
class StageConfig:
    backbone: str = BERT_BASE  # A hub name or a folder.
    revision: str = ""  # A commit, tag or branch on the hub. Loading fills in the commit that it found.


@dataclasses.dataclass(frozen=True, kw_only=True)
class RetrieverConfig(StageConfig):
    text: TextConfig = TextConfig(style="sep")
    # "record": one vector per entity, met by the mention in its context. "name": one per name, met by the bare mention.
    unit: Literal["record", "name"] = "record"
    pooling: Literal["cls", "mean"] = "cls"
    shared: bool = False  # One BERT for both sides.
    cosine: bool = False  # Vectors of unit length.


@dataclasses.dataclass(frozen=True, kw_only=True)
class RerankerConfig(StageConfig):
    text: TextConfig = TextConfig()


@dataclasses.dataclass(frozen=True, kw_only=True)
class LinkingConfig:
    candidates: int = 32  # The best that retrieval finds, which are scored. Any that follow them get a score of 0.
    lexical: bool = False  # Also retrieve by character n-grams and by words.
    rerank_depth: int = 32  # The cross-encoder reads this many of the best candidates...
    rerank_below: float = 2.0  # ...of mentions whose confidence is below this. Above 1 means all of them.


@dataclasses.dataclass(frozen=True, kw_only=True)
class CarefulConfig:
    """What the cross-encoder of `--careful` reads, and how much its word counts."""

    below: float = 0.95  # It reads the mentions whose confidence is below this...
    depth: int = 8  # ...and up to this many of their best candidates...
    least: float = 0.01  # ...that are at least this likely, as a share of the best one...
    tokens: int = 320  # ...for as long as a mention's pairs hold no more tokens than this.
    weight: float = 0.25  # Of its logits...
    earlier_weight: float = 1.0  # ...and of the ranker's.
    nil_logit: float = 0.5  # Its logit for an answer that is none of the candidates that it read.


def from_dict[Settings](kind: type[Settings], values: Mapping[str, Any], where: str = "config") -> Settings:
    """Builds nested frozen dataclasses from plain data, refusing unknown keys and values of the wrong type."""
    hints = typing.get_type_hints(kind)
    if unknown := sorted(set(values) - set(hints)):
        raise KbelError(f"{where}: unknown setting {unknown[0]!r}. Choose from {', '.join(hints)}.")
    for field in dataclasses.fields(kind):  # type: ignore[arg-type]
        if field.default is field.default_factory is dataclasses.MISSING and field.name not in values:
            raise KbelError(f"{where}: the setting {field.name!r} is missing. Add it.")
    return kind(**{key: _checked(hints[key], value, f"{where}.{key}") for key, value in values.items()})


def _checked(hint: Any, value: Any, where: str) -> Any:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin in (types.UnionType, typing.Union):  # Settings only use `X | None`.
        return None if value is None else _checked(arguments[0], value, where)
    if hint is Any:
        return value
    if origin is dict and isinstance(value, Mapping):
        return {key: _checked(arguments[1], item, f"{where}.{key}") for key, item in value.items()}
    if origin is Literal:
        if value not in arguments:
            raise KbelError(f"{where}: {value!r} is not one of {', '.join(map(repr, arguments))}.")
        return value
    if origin is tuple and isinstance(value, list | tuple):
        return tuple(_checked(arguments[0], item, f"{where}[{i}]") for i, item in enumerate(value))
    if isinstance(hint, type) and dataclasses.is_dataclass(hint) and isinstance(value, Mapping):
        return from_dict(hint, value, where)
    if hint is float and isinstance(value, int):
        return float(value)
    if not isinstance(value, origin or hint):
        raise KbelError(f"{where}: expected {getattr(hint, '__name__', hint)}, found {value!r}.")
    return value
