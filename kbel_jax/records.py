"""The records that pass between readers, the index and the linker. Offsets are code points, end exclusive."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from kbel_jax.errors import KbelError


@dataclasses.dataclass(frozen=True, slots=True)
class Entity:
    """One row of a KB. Every attribute has at least one value, and no value is blank."""

    id: str
    attributes: Mapping[str, tuple[str, ...]]
    former_ids: tuple[str, ...] = ()  # Retired ids that labels may still use, such as OBO's `alt_id`.


@dataclasses.dataclass(frozen=True, slots=True)
class Mention:
    """`text[start:end]`, with the whole of `text` as its context. Without offsets, all of `text` is the mention."""

    text: str
    start: int = 0
    end: int = None  # type: ignore[assignment]  # Set below, so that readers of it always get an int.

    def __post_init__(self) -> None:
        if self.end is None:
            object.__setattr__(self, "end", len(self.text))
        if not 0 <= self.start < self.end <= len(self.text):
            raise KbelError(
                f"the mention from {self.start} to {self.end} is empty or outside its text of {len(self.text)} "
                "characters. Offsets count code points from 0, and the end is exclusive."
            )

    @property
    def surface(self) -> str:
        return self.text[self.start : self.end]


@dataclasses.dataclass(frozen=True, slots=True)
class Span:
    """A mention's place in its document, and its label if it has one."""

    start: int
    end: int
    gold: tuple[str, ...] | None = None  # None: unlabelled. Empty: NIL. Several ids: any of them is right.
    fields: Mapping[str, Any] = dataclasses.field(default_factory=dict)  # The user's other keys, passed through.


@dataclasses.dataclass(frozen=True, slots=True)
class Document:
    id: Any  # As the user wrote it; None if absent.
    text: str
    spans: tuple[Span, ...] | None = None  # None: kbel finds the mentions.
    fields: Mapping[str, Any] = dataclasses.field(default_factory=dict)  # The user's other keys, passed through.
    place: str = ""  # Where it was read, for messages: "docs.jsonl, line 3".

    def mentions(self) -> list[Mention]:
        return [Mention(self.text, span.start, span.end) for span in self.spans or ()]


@dataclasses.dataclass(frozen=True, slots=True)
class Candidate:
    id: str
    name: str
    score: float  # The probability that this is the mention's entity.


@dataclasses.dataclass(frozen=True, slots=True)
class Link:
    start: int
    end: int
    text: str
    entity: str | None  # None is NIL: not in this KB.
    confidence: float  # The probability that `entity`, NIL included, is right.
    candidates: tuple[Candidate, ...]  # Best first, also when the answer is NIL.
