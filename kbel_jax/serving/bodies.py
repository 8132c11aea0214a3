"""Request bodies as JSON and as form fields, with a message for whatever is malformed."""

from typing import Annotated, Any
from urllib.parse import parse_qsl

import msgspec
from fastapi import Depends, Request

from kbel_jax.errors import KbelError


def parse_json(data: bytes | str, place: str, kind: Any = Any) -> Any:
    try:
        return msgspec.json.decode(data.removeprefix(b"\xef\xbb\xbf") if isinstance(data, bytes) else data, type=kind)
    except msgspec.ValidationError as error:
        raise KbelError(f"{place}: {error}. /docs describes the request.") from None
    except (ValueError, RecursionError) as error:
        cause = "it is nested too deeply" if isinstance(error, RecursionError) else error
        raise KbelError(f"{place}: this is not valid JSON in UTF-8 ({cause}). /docs describes the request.") from None


async def _body(request: Request) -> bytes:
    return await request.body()


async def _fields(request: Request) -> dict[str, str]:
    """The query string and the form together."""
    if "callback" in request.query_params:
        raise KbelError("callback: JSONP would let any web page read the KB, so it is off. Use CORS.")
    if request.headers.get("content-type", "").startswith("multipart/"):
        async with request.form(max_files=0, max_part_size=1 << 30) as form:  # The guard bounds the whole body.
            return {**request.query_params, **{name: str(value) for name, value in form.items()}}
    try:
        # Starlette reads bytes that are not percent-encoded, as `curl -d` sends them, as Latin-1.
        pairs = parse_qsl((await request.body()).decode(), keep_blank_values=True, errors="strict", max_num_fields=1000)
    except ValueError as error:
        raise KbelError(f"the body: this is not a form in UTF-8 ({error}). Percent-encode each field.") from None
    return {**request.query_params, **dict(pairs)}


Body = Annotated[bytes, Depends(_body)]
Fields = Annotated[dict[str, str], Depends(_fields)]
