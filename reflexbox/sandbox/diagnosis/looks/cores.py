"""A profiler takes a thread that is ready to run for one that runs. The kernel knows how long it stood in the queue."""

import asyncio
from contextlib import suppress
from pathlib import Path

from reflexbox.sandbox.diagnosis.looks.attached import DRIVERS
from reflexbox.sandbox.processes import COMPILERS, Child, name_of

GLANCE_SECONDS = 0.25
"""What a thread has counted is lost when it ends."""
LEAST_SHARE = 0.25
"""Of the busiest thread's time on a core. One that only wakes now and then is mostly in the queue."""


class Crowding:
    def __init__(self, child: Child) -> None:
        self._child, self._first, self._last = child, _times(child), dict[Path, tuple[int, int]]()
        self._following = asyncio.create_task(self._follow())

    async def _follow(self) -> None:
        while True:
            await asyncio.sleep(GLANCE_SECONDS)
            self._last |= _times(self._child)

    def share(self) -> float:
        """Of the time that the busy threads were ready to run, what they spent in the queue."""
        spans = ((now, self._first.get(thread, (0, 0))) for thread, now in self._last.items())
        times = [(now[0] - first[0], now[1] - first[1]) for now, first in spans]
        least = LEAST_SHARE * max((ran for ran, _ in times), default=0)
        busy = [each for each in times if each[0] >= least]
        return sum(queued for _, queued in busy) / max(1, sum(map(sum, busy)))

    def close(self) -> None:
        self._following.cancel()


def _times(child: Child) -> dict[Path, tuple[int, int]]:
    """On a core, and in the queue for one."""
    found, pids = {}, [each.pid for each in child.tree() if name_of(each) not in COMPILERS | DRIVERS]
    for thread in (path for pid in pids for path in Path(f"/proc/{pid}/task").glob("*")):
        with suppress(OSError):
            ran, queued, _ = (thread / "schedstat").read_bytes().split()
            found[thread] = int(ran), int(queued)
    return found
