"""Clients of other MCP servers. One that hangs or dies costs its caller an error, and is started afresh next time."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Any, TypeVar

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

from reflexbox.errors import Code, Problem

T = TypeVar("T")

START_SECONDS = 60


@asynccontextmanager
async def _connect(config: dict[str, Any]) -> AsyncIterator[Client]:
    """`config` is one entry of an .mcp.json."""
    async with httpx2.AsyncClient(headers=config.get("headers"), timeout=None) as http:
        transport: Any
        if "command" in config:
            transport = StdioServerParameters.model_validate(config)
        elif config.get("type") == "sse":
            transport = sse_client(config["url"], config.get("headers"))
        else:
            transport = streamable_http_client(config["url"], http_client=http)
        async with Client(transport) as client:
            yield client


def _reason(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return "it did not answer in time" if isinstance(error, TimeoutError) else str(error) or repr(error)


class ExternalServer:
    def __init__(self, name: str, config: dict[str, Any]) -> None:
        self.name = name
        self.config = config
        self._holding: asyncio.Task[None] | None = None
        self._client: asyncio.Future[Client] = asyncio.Future()

    async def close(self) -> None:
        if self._holding:
            self._holding.cancel()
            await asyncio.wait([self._holding])

    async def tools(self) -> list[dict[str, Any]]:
        async def every_page(client: Client) -> list[dict[str, Any]]:
            found, cursor = [], None
            while True:
                page = await client.list_tools(cursor=cursor)
                found += [tool.model_dump(include={"name", "description", "input_schema"}) for tool in page.tools]
                if not (cursor := page.next_cursor):
                    return found

        return await self._use(every_page, START_SECONDS)

    async def call(self, tool: str, arguments: dict[str, Any], seconds: float) -> dict[str, Any]:
        result = await self._use(lambda client: client.call_tool(tool, arguments), seconds)
        parts = (getattr(part, "text", f"[{part.type} left out]") for part in result.content)
        return {"text": "\n".join(parts), "is_error": bool(result.is_error)}

    async def _use(self, action: Callable[[Client], Awaitable[T]], seconds: float) -> T:
        if not self._holding or self._holding.done():
            self._client = asyncio.Future()
            self._holding = asyncio.create_task(self._hold(self._client))
        try:
            client = await asyncio.wait_for(asyncio.shield(self._client), START_SECONDS)
            return await asyncio.wait_for(action(client), seconds)
        except Exception as error:
            await self.close()
            raise Problem(Code.UNAVAILABLE, f"The MCP server {self.name} failed: {_reason(error)}.") from error

    async def _hold(self, ready: asyncio.Future[Client]) -> None:
        """The SDK's client must be entered and left in one task."""
        try:
            async with _connect(self.config) as client:
                ready.set_result(client)
                await asyncio.Event().wait()
        except Exception as error:
            if not ready.done():
                ready.set_exception(error)
