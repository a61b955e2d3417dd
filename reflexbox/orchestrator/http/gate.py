"""What every request must pass before it reaches a route."""

import re
import time
from urllib.parse import urlsplit

from fastapi.responses import JSONResponse
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from reflexbox.client import is_loopback
from reflexbox.errors import Code, Problem
from reflexbox.models.sessions import storable
from reflexbox.orchestrator.http import bodies
from reflexbox.orchestrator.metrics import note_request
from reflexbox.orchestrator.settings import ServerSettings

MAX_MESSAGE = 32 * 2**20
"""On a WebSocket. One message may carry several frames."""
HEALTH = ("/healthz", "/readyz", "/metrics")
"""They are asked by address, and tell a page that rebinds its name nothing of use."""
UPLOAD = re.compile(r"/api/v1/sessions/[^/]+(/history|/seed|/archive/workspace|/workspace(/over/\w+)?)")
STATUS = {
    Code.INVALID: 400,
    Code.UNAUTHORIZED: 401,
    Code.DENIED: 403,
    Code.NOT_FOUND: 404,
    Code.CONFLICT: 409,
    Code.TOO_LARGE: 413,
    Code.TOO_MANY: 429,
    Code.INTERNAL: 502,
    Code.UNAVAILABLE: 503,
    Code.TIMEOUT: 504,
}
SAFETY_HEADERS = [
    (
        b"content-security-policy",
        b"default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    ),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"no-referrer"),
]


def refusal(problem: Problem, status: int | None = None) -> JSONResponse:
    headers = {"Retry-After": "1"} if problem.code == Code.TOO_MANY else None
    return JSONResponse(
        {"code": problem.code, "message": storable(problem.message)}, status or STATUS[problem.code], headers
    )


def _is_upload(scope: Scope) -> bool:
    return scope.get("method") == "PUT" and bool(UPLOAD.fullmatch(scope["path"]))


class Traffic:
    """Tells when the server was last in use."""

    def __init__(self) -> None:
        self.open = 0
        self.working = 0
        """The requests that change something. A stream only reads, and its client resumes it."""
        self.last = time.monotonic()
        self.draining = False

    def idle_seconds(self) -> float:
        return 0 if self.open else time.monotonic() - self.last


class Gate:
    """Checks Host against DNS rebinding, Origin against other sites' pages, and the size of the body."""

    def __init__(self, app: ASGIApp, settings: ServerSettings, traffic: Traffic) -> None:
        self._app = app
        self._traffic = traffic
        self._public = urlsplit(settings.public_url or "")
        self._hosts = {
            name.lower()
            for name in (
                *settings.allowed_hosts,
                settings.host,
                urlsplit(settings.peer_url or "").hostname or settings.host,
            )
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)

        began = time.monotonic()

        async def send_safely(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", []), *SAFETY_HEADERS]
                note_request(scope, message["status"], time.monotonic() - began)
            await send(message)

        try:
            self._check(scope)
            if scope.get("method", "GET") != "GET" and not _is_upload(scope):
                receive = await bodies.checked(scope, receive)
        except Problem as problem:
            return await refusal(problem)(scope, receive, send_safely)
        working = scope.get("method", "GET") != "GET"
        self._traffic.open += 1
        self._traffic.working += working
        try:
            return await self._app(scope, receive, send_safely)
        finally:
            self._traffic.open -= 1
            self._traffic.working -= working
            self._traffic.last = time.monotonic()

    def _check(self, scope: Scope) -> None:
        headers = Headers(scope=scope)
        host = headers.get("host", "").lower()
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        if not (is_loopback(name) or name in self._hosts or name == self._public.hostname or scope["path"] in HEALTH):
            raise Problem(Code.DENIED, f"This server does not answer to {name}. See REFLEXBOX_ALLOWED_HOSTS.")
        origin = headers.get("origin")
        if origin and origin.lower().partition("://")[2] not in (host, self._public.netloc or host):
            raise Problem(Code.DENIED, "Requests from other sites are refused.")
        if "\0" in scope["path"] or b"%00" in scope["query_string"]:
            raise Problem(Code.INVALID, "An address may not hold a NUL character.")
        if _is_upload(scope):
            return  # streamed, under the project's own limits
        if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > bodies.MAX_BODY:
            raise Problem(Code.TOO_LARGE, f"A body needs a Content-Length of at most {bodies.MAX_BODY >> 20} MiB.")
