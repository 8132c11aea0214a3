"""The page at /, where a person pastes text and sees its links."""

from fastapi import APIRouter, HTTPException, Request
from fastapi.responses import HTMLResponse

from kbel_jax.linking.output import TOP_K
from kbel_jax.records import Document
from kbel_jax.review.report import report_context
from kbel_jax.review.review import Review
from kbel_jax.serving.bodies import Fields
from kbel_jax.serving.service import TEMPLATES, Served

router = APIRouter(include_in_schema=False)


@router.api_route("/", methods=["GET", "HEAD", "POST"])
def page(request: Request, fields: Fields, service: Served) -> HTMLResponse:
    linker, status, error = service.linker(), 200, ""
    text = fields.get("text", "") if request.method == "POST" else ""
    try:
        linked = service.link(linker, [Document(None, text)], TOP_K)
    except HTTPException as refusal:  # Shown on the page, which keeps what was pasted.
        linked, status, error = [], refusal.status_code, refusal.detail
    context = report_context(Review(linked), linker, linker.kb_name)
    html = TEMPLATES.get_template("page.html").render(context, pasted=text, error=error, base=request.base_url)
    return HTMLResponse(html, status)
