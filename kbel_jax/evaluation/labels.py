"""Checking a labelled corpus against the KB that it is said to link to."""

import dataclasses
from collections.abc import Iterable, Iterator

from kbel_jax.errors import KbelError
from kbel_jax.index.store import EntityStore
from kbel_jax.records import Document, Span


def checked_labels(documents: Iterable[Document], entities: EntityStore) -> Iterator[Document]:
    """Refuses an unlabelled mention or an unknown id, and replaces a retired id by the present one."""

    def checked(document: Document, number: int, span: Span) -> Span:
        place = f"{document.place or f'document {document.id}'}, mention {number}"
        if span.gold is None:
            raise KbelError(f'{place}: there is no label. Add "entity": an id, a list of ids, or null for NIL.')
        gold = []
        for entity_id in span.gold:
            if (row := entities.row(entity_id)) is None:
                raise KbelError(
                    f'{place}: the gold id "{entity_id}" is not in the KB. Correct it, or use null for NIL.'
                )
            gold.append(entities.id(row))
        return dataclasses.replace(span, gold=tuple(gold))

    for document in documents:
        if document.spans is None:
            raise KbelError(f'{document.place}: there are no labels. Add "mentions", each with its "entity".')
        spans = tuple(checked(document, number, span) for number, span in enumerate(document.spans, 1))
        yield dataclasses.replace(document, spans=spans)
