"""Notices the ports that the app, or anything started from a shell, listens on."""

import asyncio
import os
import re
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from reflexbox.sandbox.app import App
from reflexbox.sandbox.journal import Journal
from reflexbox.sandbox.news import News
from reflexbox.sandbox.processes import LOCAL_MARK
from reflexbox.wire.addresses import MAX_PORTS

GLANCE_SECONDS = 0.25
EAGER_SECONDS = 20
"""Servers open their ports soon after a start. Later, glances are further apart."""
CALM_SECONDS = 2
LOOK_SECONDS = 5


class Ports:
    def __init__(self, app: App, news: News, journal: Journal) -> None:
        self.open: dict[int, str] = {}
        """The address that each port is bound to."""
        self.debugger: int | None = None
        """The debug adapter's port. It runs any code for whoever connects, so it is never offered."""
        self.inspector: int | None = None
        """Likewise the one that a diagnosis may have Node open."""
        self.services: set[int] = set()
        """Theirs are not the app's."""
        self.called_at = 0.0
        """When the latest connection came from outside."""
        self._app, self._news, self._journal = app, news, journal
        self._sockets: set[str] | None = None
        self._looking = asyncio.Lock()
        self._watching = asyncio.create_task(self._watch())
        journal.emit("ports", {"ports": []})

    async def look(self) -> dict[int, str]:
        async with self._looking:
            sockets = _listening_sockets()
            if sockets is None or sockets != self._sockets:
                found = dict(sorted((await asyncio.to_thread(_app_ports)).items()))
                hidden = {self.debugger, self.inspector, *self.services}
                found = {port: host for port, host in found.items() if port not in hidden}
                if found.keys() != self.open.keys():
                    self._journal.emit("ports", {"ports": list(found)[:MAX_PORTS]})
                self.open, self._sockets = found, sockets
        return self.open

    def _is_eager(self) -> bool:
        return self._app.alive and time.time() - (self._app.status.started_at or 0) < EAGER_SECONDS

    async def _watch(self) -> None:
        """A look walks the kernel's whole socket table, so an idle sandbox mostly just glances at the count."""
        counted, due = _socket_counts(), time.monotonic() + LOOK_SECONDS
        while True:
            await self._news.until(self._is_eager, CALM_SECONDS)
            await asyncio.sleep(GLANCE_SECONDS)
            with suppress(RuntimeError, OSError):  # under a fork bomb there is no thread to be had
                if (counts := _socket_counts()) != counted or time.monotonic() > due:
                    counted, due = counts, time.monotonic() + LOOK_SECONDS
                    await self.look()


def _proc(name: str) -> list[str]:
    """A table of the kernel's for IPv4 and for IPv6, where the system has them."""
    return [path.read_text() for path in (Path(f"/proc/net/{name}"), Path(f"/proc/net/{name}6")) if path.exists()]


def _socket_counts() -> list[str]:
    return re.findall(r"TCP6?: inuse (\d+)", "".join(_proc("sockstat")))


def _listening_sockets() -> set[str] | None:
    """A cheap sign of change, where the system gives one. Asking each process costs far more."""
    tables = _proc("tcp")
    rows = (row.split() for table in tables for row in table.splitlines() if " 0A " in row)
    return {row[9] for row in rows} if tables else None


def _app_ports() -> dict[int, str]:
    import psutil

    descendants = set(psutil.Process().children(recursive=True))
    return listened_on(psutil.process_iter(), lambda process: process in descendants or _is_orphan(process))


def listened_on(processes: Iterable[Any], counts: Callable[[Any], bool] = bool) -> dict[int, str]:
    import psutil

    ports = {}
    for process in processes:
        with suppress(psutil.Error):
            if counts(process):
                for socket in process.net_connections("tcp"):
                    if socket.status == psutil.CONN_LISTEN:
                        ports[socket.laddr.port] = socket.laddr.ip
    return ports


def _is_orphan(process: Any) -> bool:
    """In a container, orphans become our children. On the local runtime only their mark tells."""
    mark = os.environ.get(LOCAL_MARK)
    return bool(mark) and process.pid != os.getpid() and process.environ().get(LOCAL_MARK) == mark
