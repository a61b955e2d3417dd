"""HTTP in and out. Python has no place to subscribe, so the servers and clients that apps build on are wrapped."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from time import perf_counter
from typing import Any

from reflexbox_sdk.link import link


def note(direction: str, method: str, url: str, status: int | None, began: float, error: object = None) -> None:
    ms = (perf_counter() - began) * 1000
    level = "error" if not status or status >= 500 else "warn" if status >= 400 else "info"
    link.tally("http_in" if direction == "in" else "http_out", ms, level == "error")
    if link.admits("http", level):
        data = {"direction": direction, "method": method, "url": url[:2000], "status": status, "ms": ms}
        link.record("http", level, f"{method} {url}", dict(data, error=repr(error)[:500]) if error else data)


def after(owner: object, name: str, notice: Callable[..., object], *, awaited: bool = False) -> None:
    """Call `notice(began, outcome, *arguments)` after each call of a method. The outcome is its result or its error."""
    method = getattr(owner, name)

    def tell(*facts: object) -> None:
        try:  # noqa: SIM105 (this runs for every request, and `suppress` costs more than the rest of it)
            notice(*facts)
        except Exception:
            pass

    def call(*args: Any, **options: Any) -> Any:
        began = perf_counter()
        try:
            result = method(*args, **options)
        except Exception as error:
            tell(began, error, *args)
            raise
        tell(began, result, *args)
        return result

    async def call_later(*args: Any, **options: Any) -> Any:
        began = perf_counter()
        try:
            result = await method(*args, **options)
        except Exception as error:
            tell(began, error, *args)
            raise
        tell(began, result, *args)
        return result

    setattr(owner, name, wraps(method)(call_later if awaited else call))


def _failure(outcome: object) -> object:
    return outcome if isinstance(outcome, Exception) else None


def _http_server(base: Any, responding: str = "send_response_only") -> None:
    """Flask's development server too. A request begins when it is parsed, not when its connection starts to wait."""
    parse, respond, handle = base.parse_request, getattr(base, responding), base.handle_one_request

    # A request here is so cheap that three rounds of `after` would show.
    @wraps(parse)
    def parse_request(self: Any) -> Any:
        self._reflexbox_began = perf_counter()
        return parse(self)

    @wraps(respond)
    def send_response(self: Any, code: Any, message: object = None) -> Any:
        self._reflexbox_status = code
        return respond(self, code, message)

    @wraps(handle)
    def handle_one_request(self: Any) -> Any:
        self._reflexbox_began = self._reflexbox_status = None
        try:
            return handle(self)
        finally:
            status = self._reflexbox_status
            if self._reflexbox_began and self.command:
                note("in", self.command, self.path, status if isinstance(status, int) else None, self._reflexbox_began)

    base.parse_request = parse_request
    setattr(base, responding, send_response)
    base.handle_one_request = handle_one_request


def _werkzeug(serving: Any) -> None:
    if "handle_one_request" in vars(serving.WSGIRequestHandler):  # before 2.1, it reads and answers by itself
        _http_server(serving.WSGIRequestHandler, "send_response")


def _wsgi_note(environ: dict[str, str], status: str, began: float) -> None:
    url = "?".join(filter(None, [environ["PATH_INFO"], environ.get("QUERY_STRING")]))
    note("in", environ["REQUEST_METHOD"], url, int(status[:3]), began)


def _wsgiref(handlers: Any) -> None:
    """Django's development server too."""

    def answered(began: float, _: object, handler: Any, status: str, *rest: object) -> None:
        handler._reflexbox = handler.environ, status

    def ran(began: float, _: object, handler: Any, *rest: object) -> None:
        environ, status = handler._reflexbox
        _wsgi_note(environ, status, began)

    after(handlers.BaseHandler, "start_response", answered)
    after(handlers.BaseHandler, "run", ran)


def _gunicorn(logging: Any) -> None:
    def logged(now: float, _: object, logger: object, response: Any, request: object, environ: Any, took: Any) -> None:
        _wsgi_note(environ, response.status, now - took.total_seconds())

    after(logging.Logger, "access", logged)


def _uvicorn(protocol: Any) -> None:
    """The app is given the cycle's own `send`, since asgiref checks that it is a coroutine function."""
    cycle = protocol.RequestResponseCycle
    run, original_send = cycle.run_asgi, cycle.send

    @wraps(original_send)
    async def send(self: Any, message: Any) -> Any:
        if "status" in message:
            self._reflexbox_status = message["status"]
        return await original_send(self, message)

    @wraps(run)
    async def run_asgi(self: Any, app: Any) -> Any:
        scope = self.scope
        began, path, self._reflexbox_status = perf_counter(), scope["path"], 500
        try:
            return await run(self, app)
        finally:
            try:
                url = f"{path}?{query.decode('latin-1')}" if (query := scope["query_string"]) else path
                note("in", scope["method"], url, self._reflexbox_status, began)
            except Exception:  # the app has changed its scope, or sent a status that is no number
                pass

    cycle.run_asgi, cycle.send = run_asgi, send


def _http_client(client: Any) -> None:
    """urllib, urllib3 and requests too. A request ends with its response's headers."""

    def begun(began: float, _: object, connection: Any, method: str, url: str, *rest: object) -> None:
        scheme = "https" if connection.default_port == 443 else "http"
        host = connection._tunnel_host or f"{connection.host}:{connection.port}"
        connection._reflexbox = method, url if "://" in url[:8] else f"{scheme}://{host}{url}", began

    def ended(_: float, outcome: Any, connection: Any, *rest: object) -> None:
        if outcome is not None and not isinstance(outcome, TypeError):  # urllib3 1 first tries Python 2's arguments
            method, url, began = vars(connection).pop("_reflexbox")
            note("out", method, url, None if _failure(outcome) else outcome.status, began, _failure(outcome))

    after(client.HTTPConnection, "putrequest", begun)
    after(client.HTTPConnection, "endheaders", ended)
    after(client.HTTPConnection, "getresponse", ended)


def _httpx(httpx: Any) -> None:
    def ended(began: float, outcome: Any, transport: object, request: Any) -> None:
        status = None if _failure(outcome) else outcome.status_code
        note("out", request.method, str(request.url), status, began, _failure(outcome))

    after(httpx.HTTPTransport, "handle_request", ended)
    after(httpx.AsyncHTTPTransport, "handle_async_request", ended, awaited=True)


HOOKS = {
    "http.server": lambda server: _http_server(server.BaseHTTPRequestHandler),
    "werkzeug.serving": _werkzeug,
    "wsgiref.handlers": _wsgiref,
    "gunicorn.glogging": _gunicorn,
    "uvicorn.protocols.http.h11_impl": _uvicorn,
    "uvicorn.protocols.http.httptools_impl": _uvicorn,
    "uvicorn.protocols.http.zttp_impl": _uvicorn,
    "http.client": _http_client,
    "httpx": _httpx,
    "httpx2": _httpx,
}
