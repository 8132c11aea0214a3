"""What a report shows, gathered from a stream of linked documents in bounded memory."""

import dataclasses
import functools
import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from kbel_jax.evaluation.coverage import Coverage
from kbel_jax.evaluation.metrics import gold_rank, is_right
from kbel_jax.linking.output import SURE, Streamed
from kbel_jax.records import Document, Link, Span
from kbel_jax.text.abbreviations import expand, find_abbreviations

MOST_CARDS = 1000  # In one group.
MOST_CHARACTERS, MOST_MARKS, MOST_TEXTS = 2_000_000, 20_000, 5000  # In the texts that are shown whole.
SHOWN_CANDIDATES = 5
_AROUND = 600  # Characters on each side of a mention, in which attributes are looked for.


@dataclasses.dataclass(frozen=True)
class Card:
    number: int  # Of the mention in the whole corpus, from 1.
    document: str
    link: Link
    written_out: str
    before: str
    after: str
    gold: tuple[str, ...] | None
    gold_rank: int | None


@dataclasses.dataclass(frozen=True)
class Text:
    document: str
    text: str
    cut: int  # Characters left out at the end.
    marks: list[tuple[int, str, Link]]  # Each mention's number and group, and its link with one candidate.


def group_of(span: Span, link: Link, labelled: bool) -> str:
    if not labelled:
        return "links"
    if span.gold is None:
        return "ignored" if link.entity is None else "not_labelled"
    if is_right(link, span.gold):
        return "not_found" if span.gold and span.fields.get("found") is False else "right"
    rank = gold_rank(link, span.gold)
    return "nil" if not span.gold or rank == 1 else "misranked" if rank else "not_retrieved"


class Review:
    """Keeps the least certain mentions of each group, and the first documents."""

    def __init__(self, linked: Iterable[Streamed], *, labelled: bool = False, unit: str = "document") -> None:
        self.labelled, self.unit = labelled, unit
        self.counts: Counter[str] = Counter()  # Mentions by group.
        self.documents = self.nil = self.unsure = 0
        self.coverage = Coverage()
        self.texts: list[Text] = []
        self._heaps: dict[str, list[tuple[float, int, Card]]] = defaultdict(list)
        self._characters = self._marks = 0
        for document, links in linked:
            if document.text.strip():
                self.documents += 1
                self._add(document, links)

    def _add(self, document: Document, links: Iterable[Link]) -> None:
        text, name = document.text, str(self.documents if document.id is None else document.id)
        abbreviations = functools.cache(lambda: find_abbreviations(text))
        marks = []
        for span, link in zip(document.spans or (), links, strict=True):
            if (group := group_of(span, link, self.labelled)) == "ignored":
                continue
            self.counts[group] += 1
            self.nil += link.entity is None
            self.unsure += link.entity is not None and link.confidence < SURE
            if self.labelled and span.gold is not None:
                self.coverage.add(link.confidence, is_right(link, span.gold))
            number, heap = self.counts.total(), self._heaps[group]
            marks.append((number, group, dataclasses.replace(link, candidates=link.candidates[:1])))
            if len(heap) < MOST_CARDS or link.confidence < -heap[0][0]:
                card = Card(
                    number,
                    name,
                    dataclasses.replace(link, candidates=link.candidates[:SHOWN_CANDIDATES]),
                    expand(link.text[:_AROUND], abbreviations()),
                    text[max(0, link.start - _AROUND) : link.start],
                    text[link.end : link.end + _AROUND],
                    span.gold if self.labelled else None,
                    gold_rank(link, span.gold or ()),
                )
                keep = heapq.heappush if len(heap) < MOST_CARDS else heapq.heappushpop
                keep(heap, (-link.confidence, -number, card))
        self._keep_text(name, text, sorted(marks, key=lambda mark: (mark[2].start, -mark[2].end)))

    def _keep_text(self, name: str, text: str, marks: list[tuple[int, str, Link]]) -> None:
        end, room = min(len(text), MOST_CHARACTERS - self._characters), MOST_MARKS - self._marks
        if end > 0 and room > 0 and len(self.texts) < MOST_TEXTS:
            end = min(end, marks[room][2].start) if len(marks) > room else end
            self.texts.append(Text(name, text[:end], len(text) - end, [m for m in marks[:room] if m[2].start < end]))
            self._characters, self._marks = self._characters + end, self._marks + len(marks)

    def cards(self, group: str) -> list[Card]:
        """The least certain first."""
        return [card for _, _, card in sorted(self._heaps.get(group, ()), reverse=True)]


def segments(text: Text) -> Iterator[tuple[str, tuple[int, str, Link] | None]]:
    """The text in pieces, each with its mark if it has one. Of mentions that overlap, the first gets the overlap."""
    done = 0
    for mark in text.marks:
        start, end = max(done, mark[2].start), max(done, mark[2].end)
        yield text.text[done:start], None
        yield text.text[start:end], mark
        done = end
    yield text.text[done:], None
