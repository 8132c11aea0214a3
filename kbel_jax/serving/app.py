"""The ASGI application."""

import contextlib
import importlib.metadata
from collections.abc import AsyncIterator
from typing import Any

import anyio.to_thread
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi_offline import FastAPIOffline
from starlette.requests import ClientDisconnect

from kbel_jax.errors import KbelError
from kbel_jax.linking.linker import Linker
from kbel_jax.serving import link, page, reconcile
from kbel_jax.serving.guard import Access, Cors, Guard
from kbel_jax.serving.service import Served, Service

_THREADS = 256  # A request holds one while it waits for its batch.


@contextlib.asynccontextmanager
async def _lifespan(_: FastAPI) -> AsyncIterator[None]:
    anyio.to_thread.current_default_thread_limiter().total_tokens = _THREADS
    yield


async def _bad_request(_: Request, error: Exception) -> JSONResponse:
    detail = str(error)
    if isinstance(error, RequestValidationError):
        detail = "; ".join(f"{problem['loc'][-1]}: {problem['msg']}" for problem in error.errors())
    return JSONResponse({"detail": detail}, 400)


async def healthz(service: Served) -> dict[str, Any]:
    """Answers at once, however busy the linker is."""
    return {"status": "ok", "entities": len(service.opened)}


def create_app(linker: Linker, access: Access = Access(), ordinary_words: bool | None = None) -> FastAPI:  # noqa: B008
    # The usual /docs runs a script from a CDN, which could then read the KB. This one is served from here.
    app = FastAPIOffline(
        title="kbel",
        summary="Links mentions in text to one knowledge base.",
        version=importlib.metadata.version("kbel-jax"),
        redoc_url=None,
        lifespan=_lifespan,
        exception_handlers=dict.fromkeys((KbelError, RequestValidationError, ClientDisconnect), _bad_request),
        swagger_ui_parameters={"validatorUrl": None},
    )
    app.state.service = Service(linker, ordinary_words)
    app.include_router(link.router)
    app.get("/healthz")(healthz)
    app.include_router(reconcile.router)
    app.include_router(page.router)
    app.add_middleware(Cors, access)
    app.add_middleware(Guard, access)
    return app
