"""POST /link: the documents that `kbel link` reads and writes."""

import re
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response

from kbel_jax.linking.output import MOST_CANDIDATES, TOP_K
from kbel_jax.readers.corpus import parse_document
from kbel_jax.serving import limits
from kbel_jax.serving.bodies import Body, parse_json
from kbel_jax.serving.service import Served
from kbel_jax.writers.json_lines import encoded

router = APIRouter()

_LINES = "application/x-ndjson"
_SECOND_LINE = re.compile(rb"\}[ \t\r]*\n\s*\{")  # One JSON value never has this.
_STRING, _OFFSET = {"type": "string"}, {"type": "integer", "minimum": 0, "description": "In code points."}
_PROBABILITY = {"type": "number", "minimum": 0, "maximum": 1}


def _object(required: list[str], **properties: Any) -> dict[str, Any]:
    return {"type": "object", "required": required, "properties": properties}


def _documents(required: list[str], **mention: Any) -> dict[str, Any]:
    mentions = {"type": "array", "items": _object(["start", "end", *mention], start=_OFFSET, end=_OFFSET, **mention)}
    document = _object(required, id={}, text=_STRING, mentions=mentions)
    return {"oneOf": [document, {"type": "array", "items": document, "maxItems": limits.DOCUMENTS}]}


_CANDIDATE = _object(["id", "name", "score"], id=_STRING, name=_STRING, score=_PROBABILITY)
_OUTPUT = _documents(
    ["text", "mentions"],
    text=_STRING,
    entity={"type": ["string", "null"], "description": "null is NIL: not in this KB."},
    confidence=_PROBABILITY,
    candidates={"type": "array", "items": _CANDIDATE},
)
_EXAMPLE = {"id": "d1", "text": "Halcyon builds ferries in Bergen.", "mentions": [{"start": 0, "end": 7}]}
_INPUT = {"application/json": {"schema": _documents(["text"]), "example": _EXAMPLE}, _LINES: {"schema": _STRING}}


@router.post(
    "/link",
    openapi_extra={"requestBody": {"required": True, "content": _INPUT}},
    responses={
        200: {"description": "The same documents, linked.", "content": {"application/json": {"schema": _OUTPUT}}},
        400: {"description": "A malformed request. `detail` gives the place and the cause."},
        413: {"description": "A request past a limit, which `detail` names."},
    },
)
def link(
    request: Request,
    body: Body,
    service: Served,
    top_k: Annotated[int, Query(ge=1, le=MOST_CANDIDATES, description="Candidates listed for a mention.")] = TOP_K,
) -> Response:
    """Takes one document, a list of them, or JSON Lines, and answers in the same shape.

    kbel finds the mentions of a document that has no `mentions`. Other keys pass through.
    """
    is_declared = any(word in request.headers.get("content-type", "") for word in ("ndjson", "jsonl"))
    is_lines = is_declared or bool(_SECOND_LINE.search(body))  # `curl --data-binary @docs.jsonl` declares a form.
    if is_lines:
        lines = [(f"line {number}", line) for number, line in enumerate(body.split(b"\n"), 1) if line.strip()]
        limits.check(len(lines), limits.DOCUMENTS, "documents")
        values = [(place, parse_json(line, place)) for place, line in lines]
    elif is_list := isinstance(whole := parse_json(body, "the body"), list):
        limits.check(len(whole), limits.DOCUMENTS, "documents")
        values = [(f"document {number}", value) for number, value in enumerate(whole, 1)]
    else:
        values = [("the body", whole)]
    documents = [parse_document(value, place) for place, value in values]
    answers = list(map(encoded, service.link(service.linker(), documents, top_k)))
    if is_lines:
        return Response(b"".join(answer + b"\n" for answer in answers), media_type=_LINES)
    return Response(b"[" + b",".join(answers) + b"]" if is_list else answers[0], media_type="application/json")
