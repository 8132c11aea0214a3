"""The Wikidata JSON dump: the items that have an English Wikipedia article."""

import functools
from collections.abc import Callable, Iterator

from kbel_jax.readers.kb.base import FileKb, attributes_from
from kbel_jax.readers.kb.wikidata.store import Page, open_store
from kbel_jax.records import Entity


class WikidataKb(FileKb):
    def placed_entities(self) -> Iterator[tuple[str, Entity]]:
        with open_store(self.source) as store:
            self.skipped.update(store.skipped())
            label = functools.lru_cache(1 << 18)(store.label)
            for line, entity_id, page in store.pages():
                yield f"{self.name}, line {line}", Entity(entity_id, attributes_from(self._pairs(page, label)))

    def _pairs(self, page: Page, label: Callable[[str], str | None]) -> Iterator[tuple[str, str]]:
        yield from page.terms
        for property_id, text, target in page.values:
            target_label = label(target) if target else ""
            if target_label is None and not text:
                self.skipped["values that point to an entity with no label"] += 1
                continue
            attribute = label(property_id)
            if attribute is None:
                self.adjusted["values whose property has no label, kept under its id"] += 1
            yield attribute or property_id, f"{text} {target_label or ''}"
