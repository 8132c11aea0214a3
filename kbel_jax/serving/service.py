"""What the routes share: the newest linker, and linking within the limits."""

import dataclasses
import itertools
import logging
import threading
from collections.abc import Sequence
from typing import Annotated

from fastapi import Depends, Request

from kbel_jax.errors import KbelError
from kbel_jax.linking.linker import Linker
from kbel_jax.linking.output import Linked
from kbel_jax.records import Document
from kbel_jax.review.report import environment
from kbel_jax.serving import limits
from kbel_jax.serving.batching import Batcher

TEMPLATES = environment(__package__)

log = logging.getLogger(__name__)


class Service:
    def __init__(self, linker: Linker, ordinary_words: bool | None) -> None:
        self.opened = linker  # The newest that has been opened so far.
        self._ordinary_words = ordinary_words
        self._batcher, self._reopening, self._complaint = Batcher(), threading.Lock(), ""

    def linker(self) -> Linker:
        """Follows `kbel update`. While one request opens the new index, the others use the old one."""
        if self._reopening.acquire(blocking=False):
            try:
                self.opened = self.opened.newest()
            except KbelError as error:
                if str(error) != self._complaint:
                    log.warning("still serving the index as it was: %s", error)
                self._complaint = str(error)
            finally:
                self._reopening.release()
        return self.opened

    def link(self, linker: Linker, documents: Sequence[Document], top_k: int) -> list[Linked]:
        limits.check(sum(len(document.text) for document in documents), limits.CHARACTERS, "characters of text")
        documents = [
            dataclasses.replace(document, spans=linker.find(document.text, ordinary_words=self._ordinary_words))
            if document.spans is None
            else document
            for document in documents
        ]
        mentions = [mention for document in documents for mention in document.mentions()]
        limits.check(len(mentions), limits.MENTIONS, "mentions")
        limits.check(len(mentions) * top_k, limits.CANDIDATES, "candidates (mentions times top_k)")
        links = iter(self._batcher.link(linker, mentions, top_k))
        return [(document, list(itertools.islice(links, len(document.spans or ())))) for document in documents]


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


Served = Annotated[Service, Depends(_service)]
