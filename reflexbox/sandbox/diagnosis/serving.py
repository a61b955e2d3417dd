"""The app beside a diagnosis: whether a command is its client, and what became of it meanwhile."""

import asyncio
import copy
from contextlib import suppress
from pathlib import Path

import psutil

from reflexbox.sandbox.app import App, Status
from reflexbox.sandbox.crashes.store import Crashes
from reflexbox.sandbox.diagnosis.digests import fails
from reflexbox.sandbox.diagnosis.looks import programs
from reflexbox.sandbox.diagnosis.project import Project
from reflexbox.sandbox.diagnosis.sight import Json, Sight
from reflexbox.sandbox.ports import Ports, listened_on
from reflexbox.sandbox.processes import Child

ENDING_SECONDS = 10
"""For an app whose first process has ended to be known for that."""


class Serving:
    def __init__(self, app: App, crashes: Crashes, ports: Ports) -> None:
        self._app, self._crashes, self._ports = app, crashes, ports

    async def ports(self) -> set[int]:
        listening = await asyncio.to_thread(listened_on, self._app.child.tree() if self._app.child else [])
        return listening.keys() & await self._ports.look()

    async def is_called_by(self, child: Child) -> bool:
        """At this moment."""
        ports = await self.ports()
        for process in child.tree() if ports else ():
            with suppress(psutil.Error):
                if any(each.raddr and each.raddr.port in ports for each in process.net_connections("tcp")):
                    return True
        return False

    def is_connected(self) -> bool:
        """To anything, such as a queue's server."""
        for process in self._app.child.tree() if self._app.child else ():
            with suppress(psutil.Error):
                if any(each.raddr for each in process.net_connections("tcp")):
                    return True
        return False

    async def crashes(self, since: float) -> list[Json]:
        self._crashes.catch_up()
        await self._crashes.hear_out()
        return [crash for crash in self._crashes.since(since) if crash["start"] == self._app.status.starts]

    async def add_crashes(self, sight: Sight, since: float, project: Project) -> None:
        """Of a panic in Go, the crash that was printed has the better words, and what Delve saw has the values."""
        crashes = await self.crashes(since)
        crashes = copy.deepcopy(crashes) if sight.failures else crashes
        others = [each for each in sight.failures if not programs.add_locals(crashes, each["error"]["frames"], project)]
        # A 5xx that answers a crash only passes that on.
        sight.failures = [each for each in others if each.get("origin") != "status"] + crashes or others

    async def mishap(self, before: Status, since: float, project: Project, *, with_crash: bool) -> str:
        """Empty if it runs as it did `before`."""
        if before.state != "running":
            return ""
        with suppress(TimeoutError):
            async with asyncio.timeout(ENDING_SECONDS):
                while self._app.child and self._app.child.status is not None:
                    await asyncio.sleep(0.01)
        fatal = [each for each in await self.crashes(since) if each.get("origin") == "uncaught" and with_crash]
        now, crash = self._app.status, [fails.failures(fatal, project).finding] if fatal else []
        if now.starts != before.starts:
            return "The app was restarted meanwhile, so little of it was measured."
        if now.state == "exited":
            return " ".join([f"The app {now.reason} meanwhile.", *crash])
        return " ".join(["The app crashed meanwhile.", *crash]) if fatal else ""


def clients(listening: set[int]) -> set[tuple[str, str]]:
    """The connections to these ports. Those that were lately closed are included, but not those that were reset."""
    ports, found = {f":{port:04X}" for port in listening}, set()
    for table in ("tcp", "tcp6") if ports else ():
        with suppress(OSError):
            rows = (row.split()[1:4] for row in Path("/proc/net", table).read_text().splitlines())
            found |= {(near, far) for near, far, state in rows if state != "0A" and ports & {near[-5:], far[-5:]}}
    return found


def as_client(client: Sight, app: Sight, project: Project) -> Sight:
    """That a client waits for the app says nothing, so its waiting counts last."""
    client.waiters = [each | {"idle": 1, "waits": None} for each in client.waiters if project.own(each["frames"])]
    client.samples = [each | {"still": 1} for each in client.samples]
    client.sites = client.keepers = client.opened = []
    app.join(client)
    return app
