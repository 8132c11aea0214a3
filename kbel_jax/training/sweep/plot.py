"""An SVG plot of accuracies: a line for each row of a table, with a dot for each seed and a bar at their mean."""

import math
import statistics
from collections.abc import Iterator, Mapping, Sequence
from xml.sax.saxutils import escape

Panel = Mapping[str, Sequence[float]]  # A row's label, and its accuracy in percent under each seed.

_LINE, _LETTER, _AXIS, _MARGIN = 22, 7, 400, 24  # Pixels.


def _panel(title: str, rows: Panel, left: int, top: int) -> Iterator[str]:
    values = [value for seeds in rows.values() for value in seeds]
    tick = next(tick for tick in (1, 2, 5, 10) if max(values) - min(values) <= 10 * tick)
    low, high = tick * math.floor(min(values) / tick), tick * (math.floor(max(values) / tick) + 1)
    bottom = top + _LINE * (len(rows) + 1)

    def x(value: float) -> str:
        return f"{left + _AXIS * (value - low) / (high - low):.1f}"

    yield f'<text x="{left}" y="{top}" font-weight="bold">{escape(title)}: accuracy, %</text>'
    for value in range(low, high + 1, tick):
        yield f'<path d="M{x(value)} {top + 10}V{bottom - 14}" stroke="#ddd"/>'
        yield f'<text x="{x(value)}" y="{bottom}" text-anchor="middle">{value}</text>'
    for number, (label, seeds) in enumerate(rows.items(), 1):
        y = top + _LINE * number
        yield f'<text x="{left - 12}" y="{y + 4}" text-anchor="end">{escape(label)}</text>'
        yield from (f'<circle cx="{x(value)}" cy="{y}" r="4" fill="#1f77b4" opacity=".6"/>' for value in seeds)
        yield f'<path d="M{x(statistics.fmean(seeds))} {y - 8}v16" stroke="#000" stroke-width="2"/>'


def dot_plot(panels: Mapping[str, Panel]) -> str:
    left, top = _MARGIN + _LETTER * max(len(label) for rows in panels.values() for label in rows), _MARGIN
    shapes = ['<rect width="100%" height="100%" fill="#fff"/>']
    for title, rows in panels.items():
        shapes += _panel(title, rows, left, top)
        top += _LINE * (len(rows) + 3)
    size = f'width="{left + _AXIS + _MARGIN}" height="{top - _LINE}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    return "\n".join([opening, *shapes, "</svg>\n"])
