"""Accuracy and recall of links against labels."""

import dataclasses
import math
from collections.abc import Collection
from typing import Any

from kbel_jax.records import Link

_Z = 1.959964  # For a 95% interval.


@dataclasses.dataclass
class Proportion:
    right: int = 0
    count: int = 0

    def add(self, is_right: bool) -> None:
        self.right += is_right
        self.count += 1

    @property
    def value(self) -> float | None:
        return self.right / self.count if self.count else None

    @property
    def interval(self) -> tuple[float, float] | None:
        """Wilson's 95% interval, which stays sensible for small counts and near 0 or 1."""
        if not self.count:
            return None
        centre = (self.right + _Z**2 / 2) / (self.count + _Z**2)
        half = _Z * math.sqrt(self.right * (1 - self.right / self.count) + _Z**2 / 4) / (self.count + _Z**2)
        return max(0.0, centre - half), min(1.0, centre + half)

    def as_dict(self) -> dict[str, Any]:
        return {"value": self.value, "right": self.right, "count": self.count, "interval": self.interval}


class Metrics:
    """Running totals, so that a corpus of any size can be scored. A mention whose entity was not retrieved is wrong."""

    def __init__(self, top_k: int) -> None:
        self.recall = {k: Proportion() for k in sorted({k for k in (4, 8, 16, 32, top_k) if k <= top_k})}
        self.in_kb, self.retrieved, self.overall, self.nil = Proportion(), Proportion(), Proportion(), Proportion()

    def add(self, link: Link, gold: Collection[str]) -> None:
        """`gold` holds the right ids, and is empty for NIL."""
        self.overall.add(link.entity in gold if gold else link.entity is None)
        if not gold:
            self.nil.add(link.entity is None)
            return
        rank = next((rank for rank, candidate in enumerate(link.candidates, 1) if candidate.id in gold), math.inf)
        self.in_kb.add(rank == 1)
        if rank < math.inf:
            self.retrieved.add(rank == 1)
        for k, recall in self.recall.items():
            recall.add(rank <= k)

    def named(self) -> dict[str, Proportion]:
        return {
            **{f"recall@{k}": recall for k, recall in self.recall.items()},
            "in_kb_accuracy": self.in_kb,
            "retrieved_accuracy": self.retrieved,
            "overall_accuracy": self.overall,
            "nil_accuracy": self.nil,
        }


def as_table(proportions: dict[str, Proportion]) -> str:
    lines = [f"{'':20}{'%':>6}  {'95% interval':>12}  right of count"]
    for name, proportion in proportions.items():
        if proportion.value is None or proportion.interval is None:
            lines.append(f"{name:20}{'-':>6}  {'-':>12}  0 of 0")
        else:
            interval = "{:.1f}-{:.1f}".format(*(100 * end for end in proportion.interval))
            lines.append(
                f"{name:20}{100 * proportion.value:6.1f}  {interval:>12}  {proportion.right:,} of {proportion.count:,}"
            )
    return "\n".join(lines)
