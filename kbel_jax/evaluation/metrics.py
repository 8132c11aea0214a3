"""Accuracy and recall of links against labels."""

import dataclasses
import math
from collections.abc import Collection, Mapping
from typing import Any

from kbel_jax.records import Link

_Z = 1.959964  # For a 95% interval.


@dataclasses.dataclass
class Proportion:
    right: int = 0
    count: int = 0

    def add(self, right: bool) -> None:
        self.right += right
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


Figures = Mapping[str, Proportion | float | None]


def is_right(link: Link, gold: Collection[str]) -> bool:
    return link.entity in gold if gold else link.entity is None


def gold_rank(link: Link, gold: Collection[str]) -> int | None:
    """From 1, or None if no right entity was retrieved."""
    return next((rank for rank, candidate in enumerate(link.candidates, 1) if candidate.id in gold), None)


class Metrics:
    """Running totals, so that a corpus of any size can be scored. A mention whose entity was not retrieved is wrong."""

    def __init__(self, top_k: int) -> None:
        self.recall = {k: Proportion() for k in sorted({k for k in (4, 8, 16, 32, top_k) if k <= top_k})}
        self.in_kb, self.retrieved, self.overall, self.nil = Proportion(), Proportion(), Proportion(), Proportion()

    def add(self, link: Link, gold: Collection[str]) -> None:
        """`gold` holds the right ids, and is empty for NIL."""
        self.overall.add(is_right(link, gold))
        if not gold:
            self.nil.add(link.entity is None)
            return
        rank = gold_rank(link, gold) or math.inf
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


def as_json(figures: Figures) -> dict[str, Any]:
    return {name: one.as_dict() if isinstance(one, Proportion) else {"value": one} for name, one in figures.items()}


def figure_cells(figure: Proportion | float | None) -> tuple[str, str, str]:
    """The percentage, its interval and its counts, as text."""
    if not isinstance(figure, Proportion):
        return "-" if figure is None else f"{100 * figure:.1f}", "", ""
    interval = "-".join(f"{100 * end:.1f}" for end in figure.interval) if figure.interval else "-"
    return figure_cells(figure.value)[0], interval, f"{figure.right:,} of {figure.count:,}"


def as_table(figures: Figures) -> str:
    rows = [("", "%", "95% interval", "right of count"), *((name, *figure_cells(one)) for name, one in figures.items())]
    return "\n".join("{:21}{:>6}  {:>12}  {}".format(*row).rstrip() for row in rows)
