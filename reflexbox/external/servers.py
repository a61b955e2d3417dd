"""A set of external servers, answering the `outside.*` calls that `orchestrator/outside.py` describes."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reflexbox.errors import Code, Problem
from reflexbox.external.discovery import Found

if TYPE_CHECKING:
    from reflexbox.external.client import ExternalServer


class Servers:
    """The files are read afresh for each call, so a server whose command has changed stops being enabled."""

    def __init__(
        self, root: Path, find: Callable[[], tuple[dict[str, Found], list[str]]], enabled: Callable[[Found], bool]
    ) -> None:
        self.find = find
        self._root = root
        self._enabled = enabled
        self._started: dict[tuple[str, str], ExternalServer] = {}

    async def list(self) -> dict[str, Any]:
        servers, faults = self.find()
        return {"servers": await asyncio.gather(*map(self._describe, servers.values())), "faults": faults}

    async def call(self, server: str, tool: str, arguments: dict[str, Any], wait: float) -> dict[str, Any]:
        found = self.find()[0].get(server)
        if not found:
            raise Problem(Code.NOT_FOUND, f"There is no server {server}.")
        if not self._enabled(found):
            raise Problem(Code.DENIED, f"{server} is not enabled. enable_mcp_server asks a person.")
        return await self._client(found).call(tool, arguments, wait)

    async def close(self) -> None:
        await asyncio.gather(*(server.close() for server in self._started.values()))

    async def _describe(self, found: Found) -> dict[str, Any]:
        facts = {"name": found.name, "source": str(found.source), "summary": found.summary, "digest": found.digest}
        if not self._enabled(found):
            return facts | {"enabled": False}
        try:
            return facts | {"enabled": True, "tools": await self._client(found).tools()}
        except Problem as problem:
            return facts | {"enabled": True, "error": problem.message}

    def _client(self, found: Found) -> "ExternalServer":
        from reflexbox.external.client import ExternalServer  # slow, and most links never need it

        key = (found.name, found.digest)
        if key not in self._started:
            self._started[key] = ExternalServer(found.name, found.config(self._root))
        return self._started[key]
