"""The two requests of the Reconciliation API 0.2 that carry JSON: a batch of queries, and a data extension."""

from typing import Annotated, Any, Literal

import msgspec

from kbel_jax.errors import KbelError
from kbel_jax.linking.linker import Linker
from kbel_jax.linking.output import SURE, TOP_K
from kbel_jax.readers.corpus.table import in_context
from kbel_jax.readers.values import as_text
from kbel_jax.records import Document, Entity, Link
from kbel_jax.review.matches import summary
from kbel_jax.serving import limits
from kbel_jax.serving.bodies import parse_json
from kbel_jax.serving.service import Service
from kbel_jax.text.words import words

TYPE_ID = "entity"  # A table has one kind of row.
_DEFAULT_LIMIT = 10


class _Reference(msgspec.Struct):
    id: str
    name: str | None = None


_Value = str | int | float | bool | _Reference | None


class _Property(msgspec.Struct):
    pid: str
    v: _Value | list[_Value]


class _Query(msgspec.Struct, forbid_unknown_fields=True):
    query: str | None = None
    type: str | list[str] | None = None
    type_strict: Literal["any", "should", "all"] | None = None
    limit: Annotated[float, msgspec.Meta(ge=0)] | None = None
    properties: list[_Property] = []


class _Wanted(msgspec.Struct):
    id: str


class _Extension(msgspec.Struct):
    ids: list[str]
    properties: list[_Wanted]


def the_type(linker: Linker) -> dict[str, str]:
    return {"id": TYPE_ID, "name": f"Entity of {linker.kb_name}"}


def described(linker: Linker, entity: Entity) -> dict[str, str]:
    about = summary(entity, linker.index.naming, linker.index.schema)
    return {"id": entity.id, "name": linker.name(entity), "description": about}


def reconcile(service: Service, batch: str) -> dict[str, Any]:
    linker, raw = service.linker(), parse_json(batch, "queries", dict[str, msgspec.Raw])
    limits.check(len(raw), limits.QUERIES, "queries")
    queries = {key: parse_json(bytes(value), f'queries, "{key}"', _Query) for key, value in raw.items()}
    linked = service.link(linker, [_document(linker, key, query) for key, query in queries.items()], TOP_K)
    return {
        key: {"result": _candidates(linker, query, links[0]) if links else []}
        for (key, query), (_, links) in zip(queries.items(), linked, strict=True)
    }


def _document(linker: Linker, key: str, query: _Query) -> Document:
    """Properties are context, as the other cells of a row are. With no `query`, they are the mention."""
    if query.query is None and not query.properties:
        raise KbelError(f'queries, "{key}": there is neither "query" nor "properties". Give at least one.')

    def text(value: _Value) -> str:
        if not isinstance(value, _Reference):
            return as_text(value)
        return value.name or (linker.name(entity) if (entity := linker.entity(value.id)) else value.id)

    values = [text(v) for one in query.properties for v in (one.v if isinstance(one.v, list) else [one.v])]
    return Document(
        key, *(in_context(", ".join(values), []) if query.query is None else in_context(query.query, values))
    )


def _candidates(linker: Linker, query: _Query, link: Link) -> list[dict[str, Any]]:
    scores = {candidate.id: candidate.score for candidate in link.candidates}
    match = link.entity if link.confidence >= SURE else None
    if by_id := linker.entity(link.text):
        best = linker.entity(link.candidates[0].id)
        is_also_name = best and words(link.text) in map(words, linker.index.naming.written(best))
        if is_also_name and best != by_id:  # "501" may be a name as well as another row's id.
            scores, match = {**dict(list(scores.items())[:1]), by_id.id: 0.0, **scores}, None
        else:
            # A bare number in a cell is too often a quantity or a row number to be taken for an id unseen.
            match = None if link.text.isdecimal() and link.text[0] != "0" and len(link.text) < 5 else by_id.id
            scores = {by_id.id: 1.0, **{key: min(score, 0.99) for key, score in scores.items() if key != by_id.id}}
    chosen = list(scores.items())[: _DEFAULT_LIMIT if query.limit is None else int(min(query.limit, len(scores)))]
    return [
        described(linker, entity) | {"score": round(100 * score, 4), "match": key == match, "type": [the_type(linker)]}
        for key, score in chosen
        if (entity := linker.entity(key))
    ]


def extend(linker: Linker, request: str) -> dict[str, Any]:
    """Every row gets every property, because OpenRefine shifts values into the wrong column if one is missing."""
    extension = parse_json(request, "extend", _Extension)
    wanted = [one.id for one in extension.properties]
    limits.check(max(1, len(extension.ids)) * max(1, len(wanted)), limits.CELLS, "cells (ids times properties)")
    rows = {}
    for key in extension.ids:
        attributes = entity.attributes if (entity := linker.entity(key)) else {}
        rows[key] = {name: [{"str": value} for value in attributes.get(name, ())] for name in wanted}
    return {"meta": [{"id": name, "name": name} for name in wanted], "rows": rows}
