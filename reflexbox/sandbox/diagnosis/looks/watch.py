"""One measurement of one tree of processes, in whatever languages they are."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil

from reflexbox.sandbox.diagnosis.looks import cores, databases, descriptors, filelocks, pipes
from reflexbox.sandbox.diagnosis.looks.attached import Attached, Lending, language_of
from reflexbox.sandbox.diagnosis.looks.probed import Probed, runtime_of
from reflexbox.sandbox.diagnosis.project import Project
from reflexbox.sandbox.diagnosis.sight import Sight
from reflexbox.sandbox.probes.channel import Probes
from reflexbox.sandbox.processes import Child, name_of

BUSY_SECONDS = 0.25
GLANCES = 10


class Watch:
    def __init__(
        self,
        child: Child,
        symptom: str,
        project: Project,
        probes: Probes,
        env: dict[str, str],
        printed: Callable[[], str] | None,
        lending: Lending,
    ) -> None:
        self._child, self._symptom, self._project, self._sight = child, symptom, project, Sight()
        self.probed = Probed(child, symptom, project.root, probes, self._sight)
        self._attached = Attached(child, symptom, project, env, self._sight, printed, self.probed.release, lending)
        if symptom == "slow" and printed:
            self.probed.hold()
        self._began, self._resident = time.monotonic(), _resident(child)
        self._crowding = cores.Crowding(child) if symptom == "slow" else None
        self._open = descriptors.of(self._resident if symptom == "growing" else ())

    async def begin(self) -> None:
        await self.probed.begin()
        await self._attached.begin()
        self._began = time.monotonic()
        self._resident |= _resident(self._child)  # a first snapshot of the heap takes much

    async def end(self) -> Sight:
        sight = self._sight
        sight.seconds = time.monotonic() - self._began
        sight.crowding = self._crowding.share() if self._crowding else 0
        if not self._child.status:
            sight.grown = sum(now - self._resident.get(pid, now) for pid, now in _resident(self._child).items())
        if self._symptom == "growing":
            sight.opened = descriptors.gained(self._open, descriptors.of(each.pid for each in self._child.tree()))
        busy, napping = set[int](), set[int]()
        if self._symptom == "stuck":
            stalled, (busy, napping) = await asyncio.gather(pipes.stalled(self._child.tree()), _glance(self._child))
            sight.pipes += [{"program": program, "stream": stream} for _, program, stream in stalled]
            sight.file_locks += filelocks.awaited(self._child.tree())
        if any(name_of(process) == "dotnet" for process in self._child.tree()):
            sight.unseen.append(".NET processes, which cannot be measured.")
        await self.probed.end()
        await self._attached.end()
        for waiter in sight.waiters:
            waiter.setdefault("busy", waiter.get("thread") in busy)
            # SQLite naps between its tries for a lock, where a server's client waits on a socket.
            if waiter.get("thread") in napping and databases.is_at_a_statement(waiter, self._project):
                waiter["waits"] = {"type": databases.SQLITE}
        return sight

    def close(self) -> None:
        if self._crowding:
            self._crowding.close()
        self.probed.close()
        self._attached.close()


def _resident(child: Child) -> dict[int, int]:
    found = {}
    for process in child.tree():
        with suppress(psutil.Error):
            found[process.pid] = process.memory_info().rss * (process.name() != "dlv")
    return found


async def _glance(child: Child) -> list[set[int]]:
    """The threads that are often on a core or in the queue for one, and those that often sleep by the clock."""
    pids = [each.pid for each in child.tree() if runtime_of(each) or language_of(each) == "rust"]
    running, napping = Counter[int](), Counter[int]()
    for _ in range(GLANCES if pids else 0):
        for stat in (path for pid in pids for path in Path(f"/proc/{pid}/task").glob("*/stat")):
            with suppress(OSError):
                running[int(stat.parent.name)] += stat.read_bytes().rpartition(b") ")[2].startswith(b"R")
                napping[int(stat.parent.name)] += b"nanosleep" in stat.with_name("wchan").read_bytes()
        await asyncio.sleep(BUSY_SECONDS / GLANCES)
    return [{thread for thread, count in each.items() if count > GLANCES / 3} for each in (running, napping)]
