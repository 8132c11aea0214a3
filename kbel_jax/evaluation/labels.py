"""Checking a labelled corpus against the KB that it is said to link to."""

import dataclasses
from collections.abc import Iterable, Iterator

from kbel_jax.errors import KbelError
from kbel_jax.index.store import EntityStore
from kbel_jax.records import Document, Span


def _place(document: Document) -> str:
    return document.place or f"document {document.id}"


def _with_labels(document: Document) -> Document:
    if document.spans is None:
        raise KbelError(f'{_place(document)}: there are no labels. Add "mentions", each with its "entity".')
    for number, span in enumerate(document.spans, 1):
        if span.gold is None:
            raise KbelError(
                f'{_place(document)}, mention {number}: there is no label. Add "entity": an id, a list of ids, or '
                "null for NIL."
            )
    return document


@dataclasses.dataclass(frozen=True)
class Labelled:
    """Documents that are refused, as they are read, for what can be seen without the KB."""

    documents: Iterable[Document]
    name: str

    def __iter__(self) -> Iterator[Document]:
        any_mention = False
        for document in map(_with_labels, self.documents):
            any_mention |= bool(document.spans)
            yield document
        if not any_mention:
            raise KbelError(f'{self.name}: there are no labelled mentions. Add "mentions", each with its "entity".')


def checked_labels(documents: Iterable[Document], entities: EntityStore) -> Iterator[Document]:
    """Refuses an unlabelled mention or an unknown id, and replaces a retired id by the present one."""

    def checked(document: Document, number: int, span: Span) -> Span:
        gold = []
        for entity_id in span.gold or ():
            if (row := entities.row(entity_id)) is None:
                raise KbelError(
                    f'{_place(document)}, mention {number}: the gold id "{entity_id}" is not in the KB. Correct it, '
                    "or use null for NIL."
                )
            gold.append(entities.id(row))
        return dataclasses.replace(span, gold=tuple(gold))

    for document in map(_with_labels, documents):
        spans = tuple(checked(document, number, span) for number, span in enumerate(document.spans or (), 1))
        yield dataclasses.replace(document, spans=spans)
