"""The link's process: it serves one session until that is stopped or removed, and reconnects meanwhile."""

import asyncio
import json
import logging
import subprocess
import sys
import time
from contextlib import suppress
from typing import Any

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import InvalidStatus, WebSocketException
from websockets.frames import CloseCode

from reflexbox import local_server
from reflexbox.client import Client
from reflexbox.errors import Code, Problem
from reflexbox.files.edits import Originals
from reflexbox.files.folder import SETTLED_SECONDS, Expected
from reflexbox.files.trees import Tree
from reflexbox.link import uncommitted
from reflexbox.link.applies import Edits, forget_old_applies
from reflexbox.link.orders import Orders, forget
from reflexbox.link.outside import Outside
from reflexbox.link.streams import dial, over_websocket
from reflexbox.link.tunnels import Tunnels
from reflexbox.settings import Settings, data_dir
from reflexbox.wire.channel import Channel
from reflexbox.wire.peer import Peer

FEW_FILES = 100
"""Looking at fewer takes less time than handing that to a thread."""
GIVE_UP_SECONDS = 600
"""After this long with no server the link exits. The next command on the session starts it again."""

log = logging.getLogger(__name__)


class Link:
    def __init__(self, session: str, orders: Orders) -> None:
        self.session = session
        self.orders = orders
        self._server = Settings.load().url or ""
        """A later login to another server must not move this session's link there."""
        self.peer: Peer | None = None
        self._offered: dict[str, str] = {}
        self._outside = Outside(orders.project.root, orders.mcp_configs)
        self._tunnels = Tunnels(orders)
        self._requests = {
            "reach": self._tunnels.reach,
            **self._outside.requests,
            "files.list": self._list_files,
            "files.look": self._look,
            "files.stamp": self._stamp,
            "files.told": self._note_told,
            "files.present": self._find_files,
            "files.originals": self._tell_originals,
            "files.send": self._send_files,
            "files.receive": self._receive_files,
            "git.commit": self._commit,
        }

    async def run(self) -> None:
        chores = [self._watch()] if self.orders.watch else []
        # Listing the servers starts the enabled ones.
        tasks = [asyncio.create_task(each) for each in (*chores, self._outside.servers.list(), self._read_ahead())]
        last_seen = time.monotonic()
        while time.monotonic() - last_seen < GIVE_UP_SECONDS and data_dir().exists():
            try:
                async with self._dial() as socket:
                    await self._attend(socket)
                if socket.close_code == CloseCode.NORMAL_CLOSURE:
                    break
                last_seen = time.monotonic()
            except InvalidStatus as refusal:
                if refusal.response.status_code == 404:
                    forget(self.session)
                if refusal.response.status_code < 500 and refusal.response.status_code not in (408, 429):
                    break
            except (OSError, WebSocketException) as error:
                log.info("No server: %s", error)
            await asyncio.sleep(0.5)
        for task in tasks:
            task.cancel()
        await self._outside.servers.close()

    def _dial(self) -> connect:
        settings = Settings.load(url=self._server)
        url, token = settings.url, settings.token
        if not url:
            address = local_server.find()
            if not address:
                raise ConnectionError("the local server is not running")
            url, token = address.url, token or address.token
        return dial(Client(url, token or ""), f"/sessions/{self.session}/link")

    async def _attend(self, socket: ClientConnection) -> None:
        self.peer = Peer("the server", self._serve, dialer=True)
        catching_up = asyncio.create_task(self._report_edits())
        publishing = asyncio.create_task(self._tunnels.publish(self.peer))
        await self.peer.run(*over_websocket(socket))
        await asyncio.gather(catching_up, publishing)

    async def _serve(self, channel: Channel, method: str, params: dict[str, Any]) -> Any:
        if method not in self._requests:
            raise Problem(Code.DENIED, f"The link does not do {method}. Upgrade reflexbox on this machine.")
        try:
            return await self._requests[method](channel, **params)  # type: ignore[operator]
        except OSError as error:
            raise Problem(Code.UNAVAILABLE, f"On your machine: {error}.") from error

    async def _read_ahead(self) -> None:
        """So that the first sync, like the later ones, reads only what was edited."""
        await asyncio.sleep(SETTLED_SECONDS)
        with suppress(Problem, OSError):  # a sync will meet it again, and say so
            await asyncio.to_thread(self.orders.project.fingerprints)
            await asyncio.to_thread(forget_old_applies)

    async def _list_files(self, channel: Channel) -> dict[str, str]:
        self._offered = await asyncio.to_thread(self.orders.project.fingerprints)
        return self._offered

    async def _look(self, channel: Channel) -> tuple[Tree, dict[str, Edits]]:
        """The files, with the undos that the server has yet to be `told` of, as of one moment."""
        project = self.orders.project

        def look() -> tuple[Tree, dict[str, Edits]]:
            with project.folder.steady():
                return project.fingerprints(), project.folder.undos(self.session)

        self._offered, undos = await asyncio.to_thread(look)
        return self._offered, undos

    async def _stamp(self, channel: Channel) -> int:
        stamp, listed = self.orders.project.stamp, self._offered
        return stamp(listed) if len(listed) < FEW_FILES else await asyncio.to_thread(stamp, listed)

    async def _note_told(self, channel: Channel, undos: list[str]) -> None:
        self.orders.project.folder.told(self.session, undos)

    async def _find_files(self, channel: Channel, paths: list[str]) -> list[str]:
        return await asyncio.to_thread(self.orders.project.present, paths)

    async def _tell_originals(self, channel: Channel) -> Originals:
        return await asyncio.to_thread(uncommitted.originals, self.orders.project)

    async def _send_files(self, channel: Channel, paths: list[str]) -> None:
        """Only what the link itself listed: the sandbox chooses among those, and is not trusted."""
        await self.orders.project.folder.send(channel, [path for path in paths if path in self._offered])

    async def _receive_files(
        self, channel: Channel, deleted: list[str], expected: Expected, limits: list[int]
    ) -> list[str]:
        """Apply. It replaces only files that the link itself listed, and keeps to this machine's limits."""
        settings, project = Settings.load(), self.orders.project
        project.check_writable(expected, self._offered)
        limits = list(map(min, limits, [settings.max_project_mb << 20, settings.max_project_files]))
        return await project.folder.receive(channel, deleted, expected, limits, session=self.session)

    async def _commit(self, channel: Channel, state: str, branch: str, message: str, pr: bool) -> Any:
        """A branch or a pull request that the dashboard asks for. The command line makes it, as it does for a person.

        Pushing takes the user's credentials to another machine, so only their own flag allows it.
        """
        if pr and not self.orders.pull_requests:
            advice = f"Start the session with --allow-pr, or run `reflexbox apply {self.session} --pr`."
            raise Problem(Code.DENIED, f"Your machine opens no pull request unless you have said so there. {advice}")
        options = [f"--state={state}", f"--branch={branch}", f"--message={message}", *(["--pr"] if pr else [])]
        argv = [sys.executable, "-P", "-m", "reflexbox", "apply", self.session, "--yes", "--json", *options]
        done = await asyncio.to_thread(subprocess.run, argv, capture_output=True, text=True, stdin=subprocess.DEVNULL)
        if done.returncode:
            raise Problem(Code.CONFLICT, done.stderr.rpartition("reflexbox: ")[2].strip())
        return json.loads(done.stdout)

    async def _watch(self) -> None:
        from watchfiles import awatch

        project = self.orders.project
        async for _ in awatch(project.root, recursive=not project.only_included, ignore_permission_denied=True):
            await self._report_edits()

    async def _report_edits(self) -> None:
        try:
            if self.peer and self.orders.watch:
                await self.peer.call("edited")
        except Problem as problem:
            log.warning("%s", problem)
