"""Who may call the service, and the checks and headers that every request passes through."""

import base64
import ipaddress
import secrets
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from featurestore.web.refusals import refusal

MAX_BODY_BYTES = 1_000_000

_HEADERS = [
    (
        b"content-security-policy",
        b"default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; "
        b"form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"x-content-type-options", b"nosniff"),
    # With no-referrer, a browser would hide the origin of our own forms too.
    (b"referrer-policy", b"same-origin"),
    (b"cache-control", b"no-store"),
]


def is_loopback(host: str | None) -> bool:
    """Whether a host's name can only mean this machine. It is never looked up."""
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def credentials(headers: Headers) -> tuple[str, bytes]:
    """The user's name, if any, and the token. A browser sends them as Basic authentication."""
    scheme, _, value = headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return "", value.strip().encode("latin-1")
    try:
        name, _, password = base64.b64decode(value).partition(b":")
    except ValueError:
        return "", b""
    return name.decode(errors="replace"), password


class Guard:
    """Middleware. Without a token, it serves only requests from and to a loopback address."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self.app, self.token = app, token and token.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        received = 0

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            _check_size(received)
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), *_HEADERS]
            await send(message)

        headers = Headers(scope=scope)
        try:
            self._check_caller(scope, headers)
            _check_origin(scope["method"], headers)
            _check_size(int(headers.get("content-length", 0)))
        except HTTPException as error:
            response = refusal(Request(scope), error.status_code, error.detail, error.headers)
            return await response(scope, receive, send_with_headers)
        return await self.app(scope, receive_within_limit, send_with_headers)

    def _check_caller(self, scope: Scope, headers: Headers) -> None:
        if self.token:
            if not secrets.compare_digest(credentials(headers)[1], self.token):
                raise HTTPException(
                    401,
                    "This service needs its token. In a browser, give your name, and the token as "
                    "the password. In a program, send the header Authorization: Bearer TOKEN.",
                    {"WWW-Authenticate": 'Basic realm="featurestore", charset="UTF-8"'},
                )
            return
        # Another site can point its own name at this machine (DNS rebinding), but the browser
        # then sends that name as the host.
        client = scope.get("client")
        if not is_loopback(_host_name(headers)) or (client and not is_loopback(client[0])):
            raise HTTPException(
                403,
                "Without a token, this service answers only this machine, at localhost or "
                "127.0.0.1. For any other name, start it with a token.",
            )


def _host_name(headers: Headers) -> str | None:
    try:
        return urlsplit("//" + headers.get("host", "")).hostname
    except ValueError:
        return None


def _check_origin(method: str, headers: Headers) -> None:
    """Another site may link to a page, and do nothing else. Programs send neither header."""
    site, origin = headers.get("sec-fetch-site"), headers.get("origin")
    if site is not None:
        is_link = method == "GET" and headers.get("sec-fetch-dest") == "document"
        is_allowed = site in ("same-origin", "none") or is_link
    else:  # Over plain HTTP to another machine, browsers send only the origin.
        is_allowed = origin is None or origin.partition("://")[2] == headers.get("host")
    if not is_allowed:
        raise HTTPException(403, "This service refuses requests that another website makes.")


def _check_size(size: int) -> None:
    if size > MAX_BODY_BYTES:
        raise HTTPException(
            413, f"A request's body may have {MAX_BODY_BYTES:,} bytes. Send smaller batches."
        )
