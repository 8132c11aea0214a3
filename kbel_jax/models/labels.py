"""The labels that a fine-tuned model remembers: which entities each wording has meant."""

import dataclasses
import json
from collections import Counter
from pathlib import Path
from typing import NamedTuple, Self

FILE = "labels.json"


class Label(NamedTuple):
    wording: str  # The mention's words, folded as the index folds them.
    entity_id: str | None  # None is NIL.
    name: str  # The entity's shown name, which tells it from another KB's entity of the same id.


@dataclasses.dataclass(frozen=True)
class Memory:
    counts: Counter[Label] = dataclasses.field(default_factory=Counter)  # How many documents have each label.

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(Counter({Label(*label): count for *label, count in json.loads((folder / FILE).read_bytes())}))

    def save(self, folder: Path) -> None:
        (folder / FILE).write_text(json.dumps([[*label, count] for label, count in self.counts.items()]), "utf-8")
