"""Running the application."""

import logging
import socket
from typing import Any

import uvicorn

from kbel_jax.errors import KbelError
from kbel_jax.linking.linker import Linker
from kbel_jax.serving.app import create_app
from kbel_jax.serving.guard import Access, is_loopback

log = logging.getLogger(__name__)


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError, TypeError) as error:
        cause = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
        raise KbelError(f"cannot listen on {host}, port {port} ({cause}). Choose another --port or --host.") from None
    # asyncio turns Nagle's algorithm off only on sockets of its own, and with it each answer waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def server_for(linker: Linker, access: Access, ordinary_words: bool | None = None) -> uvicorn.Server:
    app = create_app(linker, access, ordinary_words)
    # No access log, because addresses hold what people search for. uvicorn's own set-up would close other handlers.
    logs: dict[str, Any] = {"log_config": None, "log_level": "warning", "access_log": False}
    return uvicorn.Server(uvicorn.Config(app, ws="none", timeout_keep_alive=75, **logs))


def serve(linker: Linker, listener: socket.socket, access: Access, ordinary_words: bool | None) -> None:
    linker.link("warm up")  # Imports and compiles what the first request would wait for.
    host, port = listener.getsockname()[:2]
    if not is_loopback(host):
        log.warning("There is no login: anyone who can reach %s, port %d, can read the KB.", host, port)
    url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    log.info("Serving at %s/ (API: %s/docs, OpenRefine: %s/reconcile). Ctrl+C stops it.", url, url, url)
    server_for(linker, access, ordinary_words).run([listener])
