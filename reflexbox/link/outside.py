"""External MCP servers on the user's machine, and the record, outside the project, of which they have enabled."""

import json
from pathlib import Path
from typing import Any

from reflexbox.errors import Code, Problem
from reflexbox.external.discovery import Found, discover
from reflexbox.external.servers import Servers
from reflexbox.local_server import private_file
from reflexbox.wire.channel import Channel


class Outside:
    """The servers in `configs` were named on the command line, which is a person's yes already."""

    def __init__(self, root: Path, configs: list[str]) -> None:
        self._root = root
        self._configs = configs
        self.servers = Servers(root, lambda: discover(root, configs), self._is_enabled)
        self.requests = {"outside.list": self._list, "outside.call": self._call, "outside.enable": self._enable}

    async def _list(self, channel: Channel) -> dict[str, Any]:
        return await self.servers.list()

    async def _call(self, channel: Channel, **call: Any) -> dict[str, Any]:
        return await self.servers.call(**call)

    async def _enable(self, channel: Channel, server: str, digest: str) -> None:
        found = self.servers.find()[0].get(server)
        if not found or found.digest != digest:
            raise Problem(Code.CONFLICT, f"{server} has changed since it was shown. Enable it again.")
        with private_file("enabled-servers.jsonl").open("a") as record:
            record.write(self._line(found) + "\n")

    def _is_enabled(self, found: Found) -> bool:
        lines = private_file("enabled-servers.jsonl").read_text().splitlines()
        return str(found.source) in self._configs or self._line(found) in lines

    def _line(self, found: Found) -> str:
        return json.dumps([str(self._root), found.name, found.digest])
