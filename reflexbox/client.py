"""The API client that the command line, the link and the workers share."""

import ipaddress
import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpx2

from reflexbox.errors import Code, Problem
from reflexbox.models.tools import Reply


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class Client:
    """Paths are relative to /api/v1. Every failure, the network's too, is raised as a `Problem`."""

    def __init__(self, url: str, token: str) -> None:
        self.url = url.rstrip("/")
        self.token = token
        if not url.startswith(("http://", "https://")):
            raise Problem(Code.INVALID, f"The server's URL must start with http:// or https://, unlike {url}.")
        base = httpx2.URL(f"{self.url}/api/v1")
        self._http = httpx2.Client(
            base_url=base,
            headers={"Authorization": f"Bearer {token}"},
            timeout=httpx2.Timeout(None, connect=10),  # the server bounds each call; a build takes minutes
            trust_env=not is_loopback(base.host),
            verify=base.scheme == "https",  # loading the trust store is slow, and plain HTTP has no use for it
        )

    def get(self, path: str, **params: Any) -> Any:
        return self.request("GET", path, params=params)

    def post(self, path: str, body: Any = None) -> Any:
        return self.request("POST", path, json=body)

    def call(self, session: str, tool: str, /, **arguments: Any) -> Reply:
        return Reply.model_validate(self.post(f"/sessions/{session}/tools/{tool}", arguments))

    def request(self, method: str, path: str, **options: Any) -> Any:
        with self.open(method, path, **options) as response:
            return json.loads(response.read() or "null")

    def stream(self, path: str, **params: Any) -> Iterator[Any]:
        """The JSON of each server-sent event, until the server ends the stream."""
        with self.open("GET", path, params=params) as response:
            for event in httpx2.EventSource(response, max_event_size=None):
                yield json.loads(event.data)

    @contextmanager
    def open(self, method: str, path: str, **options: Any) -> Iterator[httpx2.Response]:
        given = {name: value for name, value in options.pop("params", {}).items() if value is not None}
        try:
            with self._http.stream(method, path, params=given or None, **options) as response:
                if not response.is_success:
                    raise self._problem(response)
                yield response
        except httpx2.TransportError as error:
            raise Problem(Code.UNAVAILABLE, f"Cannot reach the server at {self.url}: {error}") from error

    def close(self) -> None:
        self._http.close()

    def _problem(self, response: httpx2.Response) -> Problem:
        try:
            body = json.loads(response.read())
            return Problem(Code(body["code"]), body["message"])
        except (ValueError, KeyError, TypeError):
            return Problem(Code.UNAVAILABLE, f"{self.url} answered {response.status_code}. Is it Reflexbox?")
