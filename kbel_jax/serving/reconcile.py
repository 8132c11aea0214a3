"""The routes of the W3C Reconciliation API 0.2, which OpenRefine speaks."""

import importlib.metadata
import itertools
import secrets
from collections.abc import Iterable
from typing import Annotated, Any
from urllib.parse import quote, unquote, unquote_plus

from fastapi import APIRouter, Query, Request
from fastapi.responses import HTMLResponse
from rapidfuzz import fuzz

from kbel_jax.errors import KbelError
from kbel_jax.inputs.names import LONGEST_NAME
from kbel_jax.linking.linker import Linker
from kbel_jax.linking.output import TOP_K
from kbel_jax.readers.corpus.table import in_context
from kbel_jax.records import Document
from kbel_jax.serving import queries
from kbel_jax.serving.bodies import Fields
from kbel_jax.serving.service import TEMPLATES, Served
from kbel_jax.serving.suggest import rows_starting
from kbel_jax.text.folding import fold

router = APIRouter(prefix="/reconcile", tags=["reconciliation"])

_PAGE = 10  # Suggestions.
_BATCH = 50  # What OpenRefine should send at once, so that a batch is answered well within its timeout.
Cursor = Annotated[int, Query(ge=0, le=10_000, description="How many suggestions to skip.")]
_FORM = {
    "type": "object",
    "properties": {
        "queries": {
            "type": "string",
            "default": '{"q0": {"query": "Halcyon", "properties": [{"pid": "city", "v": "Cork"}]}}',
        },
        "extend": {"type": "string", "default": "", "description": '{"ids": ["003"], "properties": [{"id": "city"}]}'},
    },
}


def _manifest(linker: Linker, root: str) -> dict[str, Any]:
    def service(path: str) -> dict[str, str]:
        return {"service_url": root, "service_path": path}

    # OpenRefine keeps these in a project, so they do not depend on the port.
    space, entity = f"urn:kbel:{quote(linker.kb_name, errors='replace')}", f"{root}/entity?id={{{{id}}}}"
    return {
        "versions": ["0.1", "0.2"],
        "name": f"{linker.kb_name} (kbel)",
        "identifierSpace": f"{space}:id",
        "schemaSpace": f"{space}:attribute",
        "serviceVersion": importlib.metadata.version("kbel-jax"),
        "defaultTypes": [queries.the_type(linker)],
        "batchSize": _BATCH,
        "view": {"url": entity},
        "preview": {"url": entity, "width": 440, "height": 260},
        "suggest": {kind: service(f"/suggest/{kind}") for kind in ("entity", "type", "property")},
        "extend": {"propose_properties": service("/properties"), "property_settings": []},
    }


@router.api_route("/", methods=["GET", "POST"], include_in_schema=False)
@router.post("", openapi_extra={"requestBody": {"content": {"application/x-www-form-urlencoded": {"schema": _FORM}}}})
@router.get("")
def reconcile(request: Request, fields: Fields, service: Served) -> dict[str, Any]:
    """The manifest, or the answer to the field `queries` or `extend`, each of which holds JSON."""
    if fields.get("extend") and not fields.get("queries"):
        return queries.extend(service.linker(), fields["extend"])
    if "queries" in fields:
        return queries.reconcile(service, fields["queries"])
    if fields and (request.method == "POST" or not fields.keys().isdisjoint({"query", "extend"})):
        raise KbelError('there is no JSON in a field "queries" or "extend". Send it as a form field, not as the body.')
    return _manifest(service.linker(), f"{request.base_url}reconcile")


@router.get("/suggest/entity")
def suggest_entity(
    service: Served, prefix: Annotated[str, Query(max_length=10 * LONGEST_NAME)] = "", cursor: Cursor = 0
) -> dict[str, Any]:
    """The entity with this id, and those with a name that starts so. Failing that, names that are spelled alike."""
    linker, prefix = service.linker(), prefix.strip()
    ids = dict.fromkeys([entity.id] if (entity := linker.entity(prefix)) else [])
    for row in rows_starting(linker, prefix) if prefix else ():
        ids[linker.index.entities.id(row)] = None
        if len(ids) >= cursor + _PAGE:
            break
    if prefix and not ids:
        ((_, (link,)),) = service.link(linker, [Document(None, *in_context(prefix, []))], TOP_K)
        ids = {c.id: None for c in link.candidates if fuzz.partial_ratio(fold(prefix), fold(c.name)) >= 75}
    entities = filter(None, map(linker.entity, itertools.islice(ids, cursor, cursor + _PAGE)))
    return {"result": [queries.described(linker, entity) for entity in entities]}


def _properties(attributes: Iterable[str]) -> list[dict[str, str]]:
    return [{"id": attribute, "name": attribute} for attribute in attributes]


@router.get("/suggest/property")
def suggest_property(service: Served, prefix: str = "", cursor: Cursor = 0) -> dict[str, Any]:
    """The KB's attributes that hold this text, those that start with it first."""
    typed = fold(prefix.strip())
    found = sorted((a for a in service.linker().index.schema if typed in fold(a)), key=lambda a: fold(a).find(typed))
    return {"result": _properties(found[cursor : cursor + _PAGE])}


@router.get("/suggest/type")
def suggest_type(service: Served, prefix: str = "", cursor: Cursor = 0) -> dict[str, Any]:
    """The one type that every entity has."""
    only = queries.the_type(service.linker())
    return {"result": [only][cursor:] if fold(prefix.strip()) in fold(only["name"]) else []}


@router.get("/properties")
def propose_properties(
    service: Served, type: str = queries.TYPE_ID, limit: Annotated[int, Query(ge=0)] = 100
) -> dict[str, Any]:
    """The attributes that `extend` can add as columns, the commonest first."""
    return {"type": type, "limit": limit, "properties": _properties(service.linker().index.schema[:limit])}


@router.get("/entity", response_class=HTMLResponse)
def preview(request: Request, service: Served, id: str) -> HTMLResponse:
    """An entity's page, which OpenRefine also shows as a preview."""
    # OpenRefine leaves "&", "+" and "?" in an id as they are, so the id is all the rest of the address.
    linker, rest = service.linker(), request.url.query.removeprefix("id=")
    entity = next(filter(None, map(linker.entity, (unquote(rest), unquote_plus(rest), id))), None)
    title = linker.name(entity) if entity else "No such entity"
    html = TEMPLATES.get_template("entity.html").render(
        title=title, entity=entity, wanted=id, nonce=secrets.token_hex()
    )
    return HTMLResponse(html, 200 if entity else 404)
