"""A stream of mentions as batches for every core. A mention that comes again is not linked again."""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence

from kbel_jax import parallel
from kbel_jax.linking.output import check_top_k
from kbel_jax.linking.pipeline import Pipeline
from kbel_jax.records import Link, Mention
from kbel_jax.retrieval.dense import NAMESAKES
from kbel_jax.retrieval.documents import Documents

_WINDOW, WINDOW_CHARACTERS = 4096, 4_000_000  # The mentions that are in memory together, and their documents' text.
_BATCH, _LEAST_BATCH, _BATCH_NAMESAKES = 512, 32, 128_000
_REMEMBERED_CANDIDATES, _REMEMBERED_TEXT = 1 << 20, 300  # In all; and characters of a text whose links are kept.

_Job = tuple[Sequence[Mention], Documents | None]


def windows(mentions: Iterable[Mention], size: int) -> Iterator[list[Mention]]:
    window, texts, characters = list[Mention](), set[str](), 0
    for mention in mentions:
        characters += 0 if mention.text in texts else len(mention.text)
        window.append(mention)
        texts.add(mention.text)
        # A long document does not end a window by itself, or each of its mentions would get one.
        if len(window) == size or characters - len(mention.text) >= WINDOW_CHARACTERS:
            yield window
            window, texts, characters = [], set(), 0
    if window:
        yield window


class Run:
    """The work of one call, which may link many windows."""

    def __init__(self, top_k: int) -> None:
        check_top_k(top_k)
        self._top_k, self.window = top_k, min(_WINDOW, _REMEMBERED_CANDIDATES // 4 // top_k)
        self._pipeline: Pipeline | None = None
        self._links: dict[Mention, Link] = {}
        self._long: dict[str, Documents] = {}  # The last window's documents that have batches of their own.

    def link(self, pipeline: Pipeline, mentions: Sequence[Mention]) -> list[Link]:
        if pipeline is not self._pipeline:  # The index has been updated.
            self._pipeline, self._links, self._long = pipeline, {}, {}
        links = {mention: self._links.get(mention) for mention in mentions}
        batches = self._batches(pipeline, [mention for mention, link in links.items() if link is None])
        results = parallel.each(lambda job: pipeline.link(job[0], self._top_k, job[1]), batches, pipeline.threads)
        for (batch, _), linked in zip(batches, results, strict=True):
            links.update(zip(batch, linked, strict=True))
        if (len(self._links) + len(links)) * self._top_k > _REMEMBERED_CANDIDATES:
            self._links.clear()
        self._links.update((m, link) for m, link in links.items() if link and len(m.text) <= _REMEMBERED_TEXT)
        return list(filter(None, map(links.get, mentions)))

    def _batches(self, pipeline: Pipeline, mentions: Sequence[Mention]) -> list[_Job]:
        by_text: dict[str, list[Mention]] = {}
        for mention in mentions:
            by_text.setdefault(mention.text, []).append(mention)
        tokenizer, index = pipeline.model.encoder.tokenizer, pipeline.index
        self._long = {
            text: self._long.get(text) or Documents([text], index, tokenizer)
            for text, own in by_text.items()
            if len(own) > self.window // 16 or text in self._long
        }
        # Like wordings share their work within a batch, so they are brought together as far as documents allow.
        short = sorted((own for text, own in by_text.items() if text not in self._long), key=lambda own: own[0].surface)
        groups: list[tuple[list[Mention], Documents | None]] = [(list(itertools.chain.from_iterable(short)), None)]
        groups += [(sorted(by_text[text], key=lambda m: m.surface), read) for text, read in self._long.items()]
        return [(batch, read) for own, read in groups for batch in _even_batches(own, pipeline)]


def _even_batches(mentions: Sequence[Mention], pipeline: Pipeline) -> Iterator[Sequence[Mention]]:
    """Each thread gets as many as the others. They are smaller where one name can bring very many entities."""
    size = max(_LEAST_BATCH, min(_BATCH, _BATCH_NAMESAKES // min(pipeline.most_namesakes, NAMESAKES)))
    batches = pipeline.threads * max(1, math.ceil(len(mentions) / size / pipeline.threads))
    return itertools.batched(mentions, max(_LEAST_BATCH, math.ceil(len(mentions) / batches)))
