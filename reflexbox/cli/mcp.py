"""A session's tools over MCP on stdio."""

import asyncio
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

from mcp.server.stdio import stdio_server

from reflexbox.cli.starting import Start, say
from reflexbox.client import Client
from reflexbox.link.orders import revive_link
from reflexbox.mcp_server import tool_server
from reflexbox.models.tools import ToolInfo

T = TypeVar("T")


def in_background(job: Callable[[], T]) -> Future[T]:
    """On a thread that does not keep the process alive when the client has gone."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def work() -> None:
        try:
            future.set_result(job())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return future


class Bridge:
    """Answers at once, while the sandbox is still being built: clients give up on a silent server."""

    def __init__(self, client: Client, start: Start) -> None:
        self._client = client
        self._start = start
        self.news: str | None = None
        start.report(self._note)
        self._upload = in_background(start.upload)

    async def tools(self) -> list[ToolInfo]:
        listed = await asyncio.to_thread(self._client.get, f"/sessions/{self._start.session}/tools")
        return list(map(ToolInfo.model_validate, listed))

    async def call(self, name: str, arguments: dict[str, Any]) -> str:
        if self._upload.done() and self._upload.exception():
            self._upload = in_background(self._start.upload)  # Docker may have been started since
        return await asyncio.wrap_future(in_background(lambda: self._call(name, arguments)))

    def _call(self, name: str, arguments: dict[str, Any]) -> str:
        self._upload.result()
        revive_link(self._client, self._start.session)
        try:
            return self._client.call(self._start.session, name, **arguments).text
        finally:
            self.news = None

    def _note(self, message: str) -> None:
        self.news = message
        say(message)


def serve_stdio(client: Client, start: Start) -> None:
    bridge = Bridge(client, start)
    server = tool_server(bridge.tools, bridge.call, lambda: bridge.news)

    def leave(*_: object) -> None:
        start.stop()
        os._exit(0)  # the SDK's thread that reads stdin would block an ordinary exit

    async def serve() -> None:
        async with stdio_server() as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, leave)
    try:
        asyncio.run(serve())
    finally:
        start.stop()
