"""A session's tools over MCP on stdio."""

import asyncio
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import Future
from importlib.metadata import version
from typing import Any, TypeVar

import mcp_types as types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel.server import Server
from mcp.server.stdio import stdio_server

from reflexbox.cli.starting import Start, say
from reflexbox.client import Client
from reflexbox.errors import Problem
from reflexbox.link.orders import revive_link
from reflexbox.models.tools import ToolInfo

T = TypeVar("T")

PROGRESS_SECONDS = 2
INSTRUCTIONS = (
    "These tools run the project in an isolated sandbox, on a copy. Start an app with run_app. "
    "Edits that you make to the project with your own tools are synced in on each run and restart; "
    "write_file and edit_file change only the copy."
)


def describe(tool: ToolInfo) -> types.Tool:
    hints = types.ToolAnnotations(
        read_only_hint=tool.read_only, destructive_hint=tool.destructive, open_world_hint=False
    )
    return types.Tool(name=tool.name, description=tool.description, input_schema=tool.input_schema, annotations=hints)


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
        self._news = "Working"
        start.report(self._note)
        self._upload = in_background(start.upload)

    async def list_tools(self, ctx: ServerRequestContext[Any], params: object) -> types.ListToolsResult:
        listed = await asyncio.to_thread(self._client.get, f"/sessions/{self._start.session}/tools")
        return types.ListToolsResult(tools=[describe(ToolInfo.model_validate(item)) for item in listed])

    async def call_tool(
        self, ctx: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        if self._upload.done() and self._upload.exception():
            self._upload = in_background(self._start.upload)  # Docker may have been started since
        calling = asyncio.wrap_future(in_background(lambda: self._call(params)))
        waited = 0
        while not (await asyncio.wait([calling], timeout=PROGRESS_SECONDS))[0]:
            waited += PROGRESS_SECONDS
            await ctx.session.report_progress(waited, message=self._news)
        self._news = "Working"
        try:
            return types.CallToolResult(content=[types.TextContent(type="text", text=calling.result())])
        except Problem as problem:
            return types.CallToolResult(content=[types.TextContent(type="text", text=problem.message)], is_error=True)

    def _call(self, params: types.CallToolRequestParams) -> str:
        self._upload.result()
        revive_link(self._client, self._start.session)
        return self._client.call(self._start.session, params.name, **params.arguments or {}).text

    def _note(self, message: str) -> None:
        self._news = message
        say(message)


def serve_stdio(client: Client, start: Start) -> None:
    bridge = Bridge(client, start)
    server = Server(
        "reflexbox",
        version=version("reflexbox"),
        instructions=INSTRUCTIONS,
        on_list_tools=bridge.list_tools,
        on_call_tool=bridge.call_tool,
    )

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
