"""The connection to the API server, through the official client. Objects stay JSON: its models are slow to load."""

import asyncio
import json
import os
import random
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import aiohttp
from kubernetes.aio import config
from kubernetes.aio.client import ApiClient, Configuration

from reflexbox.errors import Code, Problem
from reflexbox.orchestrator.runtimes.base import Stream
from reflexbox.orchestrator.runtimes.kubernetes import troubles
from reflexbox.orchestrator.runtimes.kubernetes.objects import Json
from reflexbox.orchestrator.runtimes.kubernetes.settings import KubernetesSettings

T = TypeVar("T")

OWN_NAMESPACE = Path("/var/run/secrets/kubernetes.io/serviceaccount/namespace")
ANSWER_SECONDS = 20
OUTAGE_SECONDS = 60
"""How long an API server that has answered before may be away, as when it restarts."""
STDIN, STDOUT = b"\0", b"\1"
MESSAGE_BYTES = 2**18
ONLY_METADATA = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1, application/json"


class _Refused(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Cluster:
    def __init__(self, configuration: Configuration, namespace: str) -> None:
        self.host, self.namespace = configuration.host, namespace
        self._api = ApiClient(configuration)
        # Each stream keeps its connection, so streams must not count against the pool for requests.
        unlimited = aiohttp.TCPConnector(limit=0, ssl=self._api.rest_client.ssl_context)
        self._streams = aiohttp.ClientSession(connector=unlimited, trust_env=True)
        self._closing: set[asyncio.Task[bool]] = set()
        self._worked: set[str] = set()
        """The kinds of request that have succeeded."""

    @classmethod
    async def open(cls, settings: KubernetesSettings) -> "Cluster":
        """The cluster that `kubectl` would use."""
        configuration = Configuration()
        paths = os.environ.get("KUBECONFIG") or os.path.expanduser("~/.kube/config")
        try:
            if any(map(os.path.exists, paths.split(os.pathsep))):
                loader = await config.load_kube_config(paths, settings.kubernetes_context, configuration, False)
                configuration.refresh_api_key_hook = loader.load_and_set  # a plug-in's token expires
                namespace = loader.current_context["context"].get("namespace", "default")
            elif OWN_NAMESPACE.exists():
                config.load_incluster_config(configuration)
                namespace = OWN_NAMESPACE.read_text().strip()
            else:
                raise FileNotFoundError("there is no such file")
            return cls(configuration, settings.kubernetes_namespace or namespace)
        except Exception as error:  # the loader lets through whatever a wrong file causes
            reason = troubles.sentence(str(error))
            raise Problem(Code.UNAVAILABLE, f"Cannot use the kubeconfig {paths}: {reason} Set KUBECONFIG.") from None

    async def close(self) -> None:
        await asyncio.gather(*self._closing)
        await self._streams.close()
        await self._api.close()

    async def get(self, kind: str, name: str) -> Json | None:
        return await self.request("GET", self._path(kind, name), harmless=404)

    async def create(self, kind: str, body: Json) -> Json | None:
        """None if it exists, or lost a race for the quota's counter."""
        return await self.request("POST", self._path(kind), body, harmless=409)

    async def delete(self, kind: str, name: str) -> None:
        await self.request("DELETE", self._path(kind, name), harmless=404)

    async def items(self, kind: str, *, whole: bool = False, **query: str) -> list[Json]:
        found: list[Json] = []
        query |= {"limit": "500"}
        accept = "application/json" if whole else ONLY_METADATA
        while page := await self.request("GET", self._path(kind), query=query, accept=accept):
            found += page["items"] or ()
            if not (more := page["metadata"].get("continue")):
                break
            query["continue"] = more
        return found

    async def request(
        self,
        method: str,
        path: str,
        body: Json | None = None,
        *,
        query: dict[str, str] | None = None,
        accept: str = "application/json",
        harmless: int | None = None,
    ) -> Json | None:
        """None if the answer has the `harmless` status."""

        async def attempt() -> Json | None:
            url, headers = await self._address(path, list((query or {}).items()))
            response = await self._api.call_api(method, url, headers | {"Accept": accept}, body)
            data = await response.read()
            if response.status == harmless:
                return None
            if response.status >= 300:
                raise _Refused(response.status, _message(data))
            answer: Json = json.loads(data)
            return answer

        return await self._patiently(f"{method} {path.removeprefix(self._path('')).partition('/')[0]}", attempt)

    async def exec(self, pod: str, container: str, command: list[str]) -> Stream | None:
        """A command's stdin and stdout, or None if the container cannot be reached.

        The client's own exec drops a kubeconfig's proxy and server name.
        """
        query = [("container", container), ("stdin", "true"), ("stdout", "true"), *(("command", a) for a in command)]

        async def attempt() -> "aiohttp.ClientWebSocketResponse[bool] | None":
            url, headers = await self._address(self._path("pods", pod, "exec"), query)
            try:
                return await self._streams.ws_connect(
                    url,
                    headers=headers,
                    protocols=["v4.channel.k8s.io"],
                    proxy=self._api.configuration.proxy,
                    server_hostname=self._api.configuration.tls_server_name,
                    heartbeat=20,  # notices a node that went silent, and keeps load balancers from closing it
                )
            except aiohttp.WSServerHandshakeError as error:
                if error.status not in (401, 403, 429):
                    return None
                raise _Refused(error.status, f"the server cannot exec in {pod} (status {error.status})") from None

        socket = await self._patiently("exec", attempt)
        if socket is None:
            return None

        async def read() -> bytes:
            while (message := await socket.receive()).type is aiohttp.WSMsgType.BINARY:
                if message.data.startswith(STDOUT) and (data := bytes(message.data[1:])):
                    return data
            return b""

        async def write(data: bytes) -> None:
            for start in range(0, len(data), MESSAGE_BYTES):
                await socket.send_bytes(STDIN + data[start : start + MESSAGE_BYTES])

        def close() -> None:
            self._closing.add(task := asyncio.create_task(socket.close()))
            task.add_done_callback(self._closing.discard)

        return Stream(read, write, close)

    def _path(self, *parts: str) -> str:
        return "/".join(["/api/v1/namespaces", self.namespace, *parts])

    async def _address(self, path: str, query: list[tuple[str, Any]]) -> tuple[str, dict[str, str]]:
        _, url, headers, *_ = await self._api.param_serialize(
            "GET", path, query_params=query, auth_settings=["BearerToken"]
        )
        return url, headers

    async def _patiently(self, kind: str, attempt: Callable[[], Awaitable[T]]) -> T:
        deadline = time.monotonic() + OUTAGE_SECONDS
        while True:
            try:
                answer = await asyncio.wait_for(attempt(), ANSWER_SECONDS)
            except _Refused as error:
                problem = troubles.refusal(error.status, str(error))
                # An API server that has just started denies everyone, until it has read the roles.
                denied = error.status == 401 or (error.status == 403 and " cannot " in str(error))
                may_pass = error.status == 429 or error.status >= 500 or (denied and kind in self._worked)
            except (aiohttp.ClientError, OSError, ValueError) as error:
                reason = troubles.sentence(str(error) or "it took too long")
                problem = Problem(Code.UNAVAILABLE, f"The cluster at {self.host} does not answer: {reason}")
                may_pass = bool(self._worked)
            else:
                self._worked.add(kind)
                return answer
            if not may_pass or time.monotonic() > deadline:
                raise problem
            await asyncio.sleep(random.uniform(0.5, 2))


def _message(answer: bytes) -> str:
    with suppress(ValueError, KeyError, TypeError):
        return str(json.loads(answer)["message"])
    return answer.decode(errors="replace")
