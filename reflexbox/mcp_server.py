"""The tool table as an MCP server, on whichever transport."""

import asyncio
from collections.abc import Awaitable, Callable
from importlib.metadata import version
from typing import Any, NamedTuple

import mcp_types as types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel.server import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.types import Receive, Scope, Send

from reflexbox.errors import Problem
from reflexbox.models.tools import ToolInfo

PROGRESS_SECONDS = 2
VERSION = version("reflexbox")
INSTRUCTIONS = (
    "These tools run the project in an isolated sandbox, and act on a copy of it. Paths start at the project's root, "
    "and waits are in milliseconds. Start an app with run_app. Edits that you make to the project with your own tools "
    "are synced in before each command, read and restart. reflexive_self_knowledge has the manual, and what is "
    "remembered about this project. A name that is not in your list is an action of a tool that is."
)


class Asker(NamedTuple):
    """What a call shows of its client."""

    name: str
    hears_progress: bool


def _describe(tool: ToolInfo) -> types.Tool:
    hints = types.ToolAnnotations(
        read_only_hint=tool.read_only, destructive_hint=tool.destructive, open_world_hint=tool.open_world
    )
    return types.Tool(name=tool.name, description=tool.description, input_schema=tool.input_schema, annotations=hints)


def tool_server(
    tools: Callable[[], Awaitable[list[ToolInfo]]],
    call: Callable[[str, dict[str, Any], Asker], Awaitable[str]],
    news: Callable[[], str | None],
) -> Server[Any]:
    """Clients give up on a silent call, so a long one reports the latest `news` as progress."""

    async def list_tools(ctx: ServerRequestContext[Any], params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=list(map(_describe, await tools())))

    async def call_tool(ctx: ServerRequestContext[Any], params: types.CallToolRequestParams) -> types.CallToolResult:
        client = ctx.session.client_params
        asker = Asker(client.client_info.name if client else "", "progress_token" in (ctx.meta or {}))
        calling, waited = asyncio.ensure_future(call(params.name, params.arguments or {}, asker)), 0
        try:
            while not (await asyncio.wait([calling], timeout=PROGRESS_SECONDS))[0]:
                waited += PROGRESS_SECONDS
                await ctx.session.report_progress(waited, message=news() or "Working")
            text, failed = calling.result(), False
        except Problem as problem:
            text, failed = problem.message, True
        finally:
            calling.cancel()
        return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=failed)

    return Server(
        "reflexbox", version=VERSION, instructions=INSTRUCTIONS, on_list_tools=list_tools, on_call_tool=call_tool
    )


async def answer_http(server: Server[Any], scope: Scope, receive: Receive, send: Send) -> None:
    manager = StreamableHTTPSessionManager(server, stateless=True)
    async with manager.run():
        await manager.handle_request(scope, receive, send)
