"""The API client that the command line, the link and the workers share.

It is on the standard library, which loads in a tenth of the time that an HTTP package takes.
"""

import http.client
import ipaddress
import json
import select
import time
import weakref
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode, urlsplit

from reflexbox.errors import Code, Problem

CONNECT_SECONDS = 10
REUSE_SECONDS = 2
"""Servers close a connection after 5 idle seconds or more. A request that crossed that close could not be retried."""


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class Answer(NamedTuple):
    text: str
    data: Any


def _encode(value: Any) -> bytes:
    return json.dumps(value).encode()


Idle = list[tuple[http.client.HTTPConnection, float]]


def _close(idle: Idle) -> None:
    for connection, _ in idle:
        connection.close()


def _hung_up(connection: http.client.HTTPConnection) -> bool:
    watch = select.poll()
    watch.register(connection.sock, select.POLLIN)
    return bool(watch.poll(0))


class Client:
    """Paths are relative to /api/v1. Every failure, the network's too, is raised as a `Problem`."""

    def __init__(self, url: str, token: str) -> None:
        if not url.startswith(("http://", "https://")):
            raise Problem(Code.INVALID, f"The server's URL must start with http:// or https://, unlike {url}.")
        self.url = url.rstrip("/")
        self.token = token
        self._idle: Idle = []
        """Open connections, each with the time of its last reply. Threads share them, one at a time."""
        weakref.finalize(self, _close, self._idle)

    def get(self, path: str, **params: Any) -> Any:
        return self.request("GET", path, params=params)

    def post(self, path: str, body: Any = None) -> Any:
        return self.request("POST", path, json=body)

    def call(self, session: str, tool: str, /, **arguments: Any) -> Answer:
        return self.call_with(session, tool, arguments)

    def call_with(self, session: str, tool: str, arguments: dict[str, Any], *, sync: bool = False) -> Answer:
        """With `sync`, a tool that reads or runs the project first gets the edits from the user's machine."""
        reply = self.request("POST", f"/sessions/{session}/tools/{tool}", json=arguments, params={"sync": sync or None})
        return Answer(reply["text"], reply["data"])

    def request(self, method: str, path: str, **options: Any) -> Any:
        with self.open(method, path, **options) as response:
            return json.loads(response.read() or "null")

    def stream(self, path: str, **params: Any) -> Iterator[Any]:
        """The JSON of each server-sent event, until the server ends the stream."""
        with self.open("GET", path, params=params) as response:
            for line in response:
                if line.startswith(b"data: "):
                    yield json.loads(line[6:])

    @contextmanager
    def open(
        self,
        method: str,
        path: str,
        *,
        params: dict[str, Any] | None = None,
        json: Any = None,
        content: bytes | Iterable[bytes] | None = None,
        timeout: float | None = None,
    ) -> Iterator[http.client.HTTPResponse]:
        """There is no timeout by default: the server bounds each call, and an image build takes minutes."""
        query = urlencode({name: value for name, value in (params or {}).items() if value is not None}, doseq=True)
        headers = {"Authorization": f"Bearer {self.token}"}
        if json is not None:
            content, headers["Content-Type"] = _encode(json), "application/json"
        try:
            target = quote(f"{urlsplit(self.url).path}/api/v1{path}", errors="replace") + (query and f"?{query}")
            with ExitStack() as cleanup:
                connection = self._connection()
                cleanup.callback(connection.close)
                connection.sock.settimeout(timeout)
                with suppress(ConnectionError):  # a server that refuses a body early has still said why
                    connection.request(method, target, content, headers)
                response = connection.getresponse()
                if response.status >= 300:
                    raise self._problem(response)
                yield response
                if response.isclosed() and connection.sock:  # read to its end, and the server will take another
                    cleanup.pop_all()
                    self._idle.append((connection, time.monotonic()))
        except (OSError, ValueError, http.client.HTTPException) as error:
            if getattr(error, "filename", None):
                raise  # a file of the upload, not the network
            raise Problem(Code.UNAVAILABLE, f"Cannot reach the server at {self.url}: {error}") from error

    def _connection(self) -> http.client.HTTPConnection:
        with suppress(IndexError):
            while True:
                connection, since = self._idle.pop()
                if time.monotonic() - since < REUSE_SECONDS and not _hung_up(connection):
                    return connection
                connection.close()
        base = urlsplit(self.url)
        kind = http.client.HTTPSConnection if base.scheme == "https" else http.client.HTTPConnection
        connection = kind(base.netloc, timeout=CONNECT_SECONDS)
        connection.connect()
        return connection

    def _problem(self, response: http.client.HTTPResponse) -> Problem:
        try:
            body = json.loads(response.read())
            return Problem(Code(body["code"]), body["message"])
        except (ValueError, KeyError, TypeError):
            return Problem(Code.UNAVAILABLE, f"{self.url} answered {response.status}. Is it Reflexbox?")
