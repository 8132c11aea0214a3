"""The labels that a fine-tuned model remembers: which entities each wording has meant."""

import dataclasses
import json
from collections import Counter
from pathlib import Path
from typing import NamedTuple, Self

from kbel_jax.models.migration import former_words
from kbel_jax.text.numbers import VALUES
from kbel_jax.text.words import words

FILE = "labels.json"
_WORDS = 64  # Of a mention.


class Label(NamedTuple):
    wording: str
    entity_id: str | None  # None is NIL.
    name: str  # The entity's shown name, which tells it from another KB's entity of the same id.


@dataclasses.dataclass(frozen=True)
class Labels:
    counts: Counter[Label] = dataclasses.field(default_factory=Counter)  # How many documents have each label.
    former: bool = False  # The wordings are folded as in format version 2, which cannot be undone.

    def wording(self, text: str) -> str:
        spelled = former_words(text) if self.former else [VALUES.get(word, word) for word in words(text)]
        return " ".join(spelled[:_WORDS]) or text

    @classmethod
    def load(cls, folder: Path, former: bool) -> Self:
        counts = {Label(*label): count for *label, count in json.loads((folder / FILE).read_bytes())}
        return cls(Counter(counts), former)

    def save(self, folder: Path) -> None:
        (folder / FILE).write_text(json.dumps([[*label, count] for label, count in self.counts.items()]), "utf-8")
