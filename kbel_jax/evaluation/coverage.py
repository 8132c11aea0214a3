"""Precision against coverage: how right the answers are if only those above some confidence are accepted."""

import dataclasses
from collections import Counter

_STEPS = 1000  # Confidences are counted in steps, so that memory does not grow with the corpus.


@dataclasses.dataclass(frozen=True)
class Point:
    threshold: float
    coverage: float  # The share of mentions whose confidence reaches the threshold.
    precision: float  # The share of those whose answer is right.


class Coverage:
    def __init__(self) -> None:
        self._counts: Counter[int] = Counter()
        self._right: Counter[int] = Counter()

    def add(self, confidence: float, is_right: bool) -> None:
        step = int(round(confidence * _STEPS, 6))
        self._counts[step] += 1
        self._right[step] += is_right

    def curve(self) -> list[Point]:
        """From the surest answers to all of them."""
        points, count, right, total = [], 0, 0, self._counts.total()
        for step in sorted(self._counts, reverse=True):
            count, right = count + self._counts[step], right + self._right[step]
            points.append(Point(step / _STEPS, count / total, right / count))
        return points

    def at(self, threshold: float) -> Point | None:
        reached = [point for point in self.curve() if point.threshold >= threshold]
        return dataclasses.replace(reached[-1], threshold=threshold) if reached else None
