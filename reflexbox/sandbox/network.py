"""The ways out of the sandbox: listeners on its loopback, whose connections the orchestrator carries on."""

import asyncio
import os
import socket
from collections.abc import Callable
from typing import Any

from reflexbox.errors import Code, Problem
from reflexbox.sandbox.app import App
from reflexbox.sandbox.log import Log
from reflexbox.wire.addresses import read_address, stand_in
from reflexbox.wire.peer import Peer
from reflexbox.wire.splice import Socket, attending, relay

MAX_NOTES = 100
OWN_NAMES = "localhost,127.0.0.1,0.0.0.0"


class Network:
    def __init__(self, orchestrator: Callable[[], Peer | None], app: App, log: Log) -> None:
        self._app, self._log = app, log
        self._orchestrator = orchestrator
        self._noted: set[str] = set()
        self._noted_in_start = 0
        self._reached: dict[str, asyncio.Server] = {}
        listener = socket.create_server(("127.0.0.1", 0))
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._proxy_url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        accept = attending(lambda near: self._carry(near, "network.proxy"))
        self._proxy = asyncio.create_task(asyncio.start_server(accept, sock=listener))

    def environment(self) -> dict[str, str]:
        """Programs disagree on the case of these names."""
        lower = {"http_proxy": self._proxy_url, "https_proxy": self._proxy_url, "no_proxy": OWN_NAMES}
        return lower | {name.upper(): value for name, value in lower.items()} | {"NODE_USE_ENV_PROXY": "1"}

    async def reach(self, address: str, *, explain: bool) -> None:
        """Listen in place of an address on the user's machine."""
        if address in self._reached:
            return
        wanted = read_address(address)
        inside = stand_in(wanted)
        accept = attending(lambda near: self._carry(near, "network.reach", address=address))
        try:
            self._reached[address] = await asyncio.start_server(accept, *inside)
        except OSError as error:
            self._log.note(f"--reach {address}: cannot listen on {inside}: {os.strerror(error.errno or 0)}", "error")
            return
        if explain and wanted.host not in ("localhost", inside.host):
            self._log.note(f"In the sandbox, {address} is at localhost:{inside.port}")

    async def _carry(self, near: Socket, method: str, **params: Any) -> None:
        try:
            if peer := self._orchestrator():
                await relay(near, peer, method, **params)
        except Problem as problem:
            if problem.code in (Code.DENIED, Code.NOT_FOUND):
                self._note_once(problem.message)

    def _note_once(self, message: str) -> None:
        """Once for each start of the app, which may well retry in a loop."""
        if self._noted_in_start != self._app.status.starts:
            self._noted, self._noted_in_start = set(), self._app.status.starts
        if message not in self._noted and len(self._noted) < MAX_NOTES:
            self._noted.add(message)
            self._log.note(message)
