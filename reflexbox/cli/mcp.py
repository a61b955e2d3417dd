"""A session's tools over MCP on stdio."""

import asyncio
import json
import os
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

from mcp.server.stdio import stdio_server

from reflexbox.cli.starting import Start, say
from reflexbox.client import Client
from reflexbox.errors import Code, Problem
from reflexbox.link.orders import revive_link
from reflexbox.mcp_server import Asker, tool_server
from reflexbox.models.tools import ToolInfo, ToolSet

T = TypeVar("T")

DESKTOP = ("claude-ai", "local-agent-mode")
"""How Claude Desktop's names for itself start. It cancels a call at 60 s, whatever progress it hears."""
REPLY_SECONDS = 50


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


async def ends_by(future: Future[T], deadline: float | None) -> bool:
    """The work goes on either way."""
    if future.done():
        return True
    waiting = asyncio.wrap_future(future)
    try:
        return bool((await asyncio.wait([waiting], timeout=deadline and max(0, deadline - time.monotonic())))[0])
    finally:
        if not waiting.cancel():
            waiting.exception()  # the future's own reader reports it


class Bridge:
    """Answers at once, while the sandbox is still being built: clients give up on a silent server."""

    def __init__(self, client: Client, start: Start, chosen: ToolSet, reply_within: float | None) -> None:
        self._client = client
        self._start = start
        self._chosen, self._reply_within = chosen, reply_within
        self._unfinished: dict[str, Future[str]] = {}
        """The calls that their client was told to repeat."""
        self.news: str | None = None
        start.report(self._note)
        self._upload = in_background(start.upload)

    async def tools(self) -> list[ToolInfo]:
        listed = await asyncio.to_thread(self._client.get, f"/sessions/{self._start.session}/tools", tools=self._chosen)
        return list(map(ToolInfo.model_validate, listed))

    async def call(self, name: str, arguments: dict[str, Any], asker: Asker) -> str:
        deadline = self._deadline(asker)
        if self._upload.done() and self._upload.exception():
            self._upload = in_background(self._start.upload)  # Docker may have been started since
        if not await ends_by(self._upload, deadline):
            raise Problem(Code.TIMEOUT, f"The sandbox is still starting{self._aside()}. Nothing was run: call again.")
        key = json.dumps([name, arguments], sort_keys=True)
        earlier = self._unfinished.pop(key, None)
        calling = earlier or in_background(lambda: self._call(name, arguments))
        if not await ends_by(calling, deadline):
            self._unfinished[key] = calling
            again = "Repeat this call exactly to get its result; it will not run twice."
            raise Problem(Code.TIMEOUT, f"{name} is still at work{self._aside()}. {again}")
        return calling.result() + ("\n[This is the result of the earlier call.]" if earlier else "")

    def _deadline(self, asker: Asker) -> float | None:
        """A program that was written against the whole list waits for its result, and must still get it."""
        hurried = asker.name.startswith(DESKTOP) or (self._chosen == "core" and not asker.hears_progress)
        seconds = self._reply_within or (REPLY_SECONDS if hurried else None)
        return seconds and time.monotonic() + seconds

    def _aside(self) -> str:
        return f" ({self.news})" if self.news else ""

    def _call(self, name: str, arguments: dict[str, Any]) -> str:
        self._upload.result()
        revive_link(self._client, self._start.session)
        try:
            return self._client.call_with(self._start.session, name, arguments, sync=True).text
        finally:
            self.news = None

    def _note(self, message: str) -> None:
        self.news = message
        say(message)


def serve_stdio(client: Client, start: Start, chosen: ToolSet, reply_within: float | None) -> None:
    bridge = Bridge(client, start, chosen, reply_within)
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
