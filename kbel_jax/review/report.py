"""A review as one HTML page that needs no network and runs no script."""

import dataclasses
from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

import jinja2

from kbel_jax.evaluation.metrics import Figures, figure_cells
from kbel_jax.linking.linker import Linker
from kbel_jax.linking.output import SURE
from kbel_jax.review.matches import Matching, Shown, summary
from kbel_jax.review.review import Card, Review, segments

_GROUPS = {
    "links": ("Links", ""),
    "not_retrieved": ("Not retrieved", "The right entity was not among the candidates."),
    "misranked": ("Misranked", "The right entity was a candidate, but another came first."),
    "nil": ("NIL", "A mention outside the KB was linked, or NIL beat the right entity."),
    "not_found": ("Not found", "Linked correctly when given the span, but not found in the raw text."),
    "not_labelled": ("Not labelled", "Found and linked in the raw text, where the labels have no such span."),
    "right": ("Right", ""),
}
_THRESHOLDS = (0.0, 0.5, 0.7, SURE, 0.99)
_SURELY_SHOWN, _NEGLIGIBLE = 3, 0.005


def environment(*packages: str) -> jinja2.Environment:
    """Templates that escape every value, from these packages and then from this one."""
    loader = jinja2.ChoiceLoader([jinja2.PackageLoader(package) for package in (*packages, __package__)])
    return jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )


@dataclasses.dataclass(frozen=True)
class _Row:
    id: str
    name: str
    score: float | None  # None for a right entity that is not among the candidates shown.
    about: str
    matched: list[Shown]


def _rows(card: Card, linker: Linker) -> Iterator[_Row]:
    naming, gold = linker.index.naming, card.gold or ()
    matching = Matching(card.written_out, f"{card.before} {card.link.text} {card.after}", naming)
    scores: dict[str, float | None] = {
        candidate.id: candidate.score
        for rank, candidate in enumerate(card.link.candidates)
        if rank < _SURELY_SHOWN or candidate.score >= _NEGLIGIBLE or candidate.id in gold
    }
    if gold and scores.keys().isdisjoint(gold):
        scores[gold[0]] = None
    for entity_id, score in scores.items():
        if (row := linker.index.entities.row(entity_id)) is not None:
            entity = linker.index.entities[row]
            about = summary(entity, naming, linker.index.schema)
            yield _Row(entity_id, linker.name(entity), score, about, matching.attributes(entity))


def report_context(review: Review, linker: Linker, title: str, figures: Figures | None = None) -> dict[str, Any]:
    """What the templates read. `figures` are an evaluation's."""
    always = ("not_retrieved", "misranked", "nil", "right") if review.labelled else ("links",)
    groups = [
        {"key": key, "name": name, "about": about, "count": review.counts[key], "cards": review.cards(key)}
        for key, (name, about) in _GROUPS.items()
        if key in always or review.counts[key]
    ]
    return {
        "title": "standard input" if title == "-" else PurePath(title).name or title,  # A report is passed around.
        "kb": linker.kb_name,
        "entities": len(linker),
        "review": review,
        "groups": groups,
        "carded": {card.number for key in _GROUPS for card in review.cards(key)},
        "marked": {number for text in review.texts for number, _, _ in text.marks},
        "texts": sorted(review.texts, key=lambda text: min((mark[2].confidence for mark in text.marks), default=2)),
        "rows": lambda card: _rows(card, linker),
        "segments": segments,
        "sure": SURE,
        "figures": [(name, *figure_cells(figure)) for name, figure in (figures or {}).items()],
        "curve": review.coverage.curve(),
        "points": [point for threshold in _THRESHOLDS if (point := review.coverage.at(threshold))],
    }


def render_report(review: Review, linker: Linker, title: str, figures: Figures | None = None) -> str:
    return environment().get_template("report.html").render(report_context(review, linker, title, figures))
