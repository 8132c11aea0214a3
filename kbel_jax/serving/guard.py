"""Who may ask. There is no login, so the Host and the Origin are what keep a KB from pages that its owner visits."""

import dataclasses
import ipaddress
from collections.abc import Iterable
from typing import Self
from urllib.parse import urlsplit

from fastapi import HTTPException
from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware.cors import CORSMiddleware
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from kbel_jax.errors import KbelError
from kbel_jax.serving import limits

_TOO_LARGE = f"the request has more than {limits.BODY_BYTES:,} bytes, which is the limit. Send it in parts."


def _hostname(url: str) -> str:
    """Empty unless the URL is just a web scheme, a host and perhaps a port."""
    try:
        parts = urlsplit(url)
        _ = parts.port
    except ValueError:
        return ""
    is_bare = parts.scheme in ("http", "https") and url.lower() == f"{parts.scheme}://{parts.netloc.lower()}"
    return (parts.hostname or "") if is_bare and "@" not in url else ""


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def is_loopback(host: str) -> bool:
    return host == "localhost" or ((address := _address(host)) is not None and address.is_loopback)


@dataclasses.dataclass(frozen=True)
class Access:
    """What is allowed besides loopback. "*" allows all."""

    hosts: frozenset[str] = frozenset()
    origins: frozenset[str] = frozenset()
    addresses: bool = False  # Any IP address as the Host. Only a name can be pointed at this machine by a stranger.

    @classmethod
    def of(cls, host: str, bound: str, hosts: Iterable[str], origins: Iterable[str]) -> Self:
        origins = frozenset(origin.lower().rstrip("/") for origin in origins)
        for origin in origins - {"*"}:
            if not _hostname(origin):
                raise KbelError(f'--allow-origin "{origin}" is not an origin. Write it as https://example.org:8443.')
        names = {name: "*" if name == "*" else _hostname(f"http://{name}") for name in hosts}
        for name in names:
            if not names[name]:
                raise KbelError(f'--allow-host "{name}" is not a host name. Write it as kb.example.org.')
        return cls(frozenset({*names.values(), host.lower()} - {""}), origins, not is_loopback(bound))

    def allows_host(self, header: str) -> bool:
        host = _hostname(f"http://{header}")
        named = not self.hosts.isdisjoint({host, "*"})
        return bool(host) and (named or is_loopback(host) or (self.addresses and _address(host) is not None))

    def allows_origin(self, origin: str) -> bool:
        return is_loopback(_hostname(origin)) or not self.origins.isdisjoint({origin.lower(), "*"})


class Cors(CORSMiddleware):
    def __init__(self, app: ASGIApp, access: Access) -> None:
        super().__init__(app, allow_methods=["GET", "POST"], allow_headers=["*"], allow_private_network=True)
        self._access = access

    def is_allowed_origin(self, origin: str) -> bool:
        return self._access.allows_origin(origin)


class Guard:
    """Refuses another host or origin outright, so that a strange page can neither read answers nor cause work."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    def _refusal(self, headers: Headers) -> JSONResponse | None:
        host, origin = headers.get("host", ""), headers.get("origin")
        if not self._access.allows_host(host):
            detail = f'the Host "{host}" is not allowed. Use 127.0.0.1, or start the server with --allow-host NAME.'
            return JSONResponse({"detail": detail}, 400)
        if origin is not None and origin.partition("://")[2] != host and not self._access.allows_origin(origin):
            detail = f'the Origin "{origin}" is not allowed. Start the server with --allow-origin URL.'
            return JSONResponse({"detail": detail}, 403)
        return None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        headers, received = Headers(scope=scope), 0
        declared = headers.get("content-length", "")

        async def receive_within_limit() -> Message:
            nonlocal received
            if declared.isdecimal() and int(declared) > limits.BODY_BYTES:
                raise HTTPException(413, _TOO_LARGE)
            message = await receive()
            if (received := received + len(message.get("body", b""))) > limits.BODY_BYTES:
                raise HTTPException(413, _TOO_LARGE)
            return message

        async def send_unsniffed(message: Message) -> None:
            if message["type"] == "http.response.start":  # So that no page can load an answer as a script.
                MutableHeaders(scope=message)["X-Content-Type-Options"] = "nosniff"
            await send(message)

        await (self._refusal(headers) or self._app)(scope, receive_within_limit, send_unsniffed)
