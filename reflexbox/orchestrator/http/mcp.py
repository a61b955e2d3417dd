"""The tool table over MCP's streamable HTTP. No state is kept between requests."""

import asyncio
import importlib
from types import ModuleType
from typing import Any, cast, get_args

from starlette.requests import Request
from starlette.types import Receive, Scope, Send

from reflexbox.errors import Code, Problem
from reflexbox.models.tools import ToolInfo, ToolSet
from reflexbox.orchestrator.http.access import Parts, identify, person, reach
from reflexbox.orchestrator.runs import core
from reflexbox.orchestrator.runs.catalog import offered
from reflexbox.orchestrator.store.tables import SessionRow
from reflexbox.orchestrator.tools import toolbox


class McpEndpoint:
    """`/mcp?session=ID` serves that session, and `/mcp` the caller's newest. `tools=core` lists the core tools."""

    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._sdk: ModuleType | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, sessions = Request(scope), self._parts.sessions
        caller = await person(await identify(request))
        named, chosen = request.query_params.get("session"), cast(ToolSet, request.query_params.get("tools", "all"))
        if chosen not in get_args(ToolSet):
            raise Problem(Code.INVALID, "`tools` is core or all.")
        found = (
            [await reach(request, caller, named, "view")]
            if named
            else sessions.listed(caller, SessionRow.owner_id == caller.user_id)
        )
        found = list(map(sessions.hold, found[:1]))

        # The SDK takes a second to import, and many servers never need it.
        served = self._sdk = self._sdk or await asyncio.to_thread(importlib.import_module, "reflexbox.mcp_server")

        async def tools() -> list[ToolInfo]:
            if found:
                return toolbox.Call(self._parts, found[0], caller).offered(chosen)
            ungranted = offered(self._parts.catalog, [], agent=False)
            return core.fold(ungranted, [], agent=False) if chosen == "core" else ungranted

        async def call(name: str, arguments: dict[str, Any], asker: object) -> str:
            if not found:
                raise Problem(Code.NOT_FOUND, "You have no session. Start one with `reflexbox` or in the dashboard.")
            return (await toolbox.run(toolbox.Call(self._parts, found[0], caller, syncs=True), name, arguments)).text

        await served.answer_http(served.tool_server(tools, call, lambda: found[0].news), scope, receive, send)
