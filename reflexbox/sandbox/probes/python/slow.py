"""Samples every stack, and tells computing from waiting by each thread's own clock. Counts queries too."""

import sys
from _io import FileIO
from time import clock_gettime_ns

from . import caches, locks, queries, stacks
from .crashes import PACKAGE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import FrameType
    from typing import Any

SWITCH_SECONDS = 0.0005
"""With the usual 5 ms, a sample would mostly be taken where a thread gives way by itself."""
TELL_SECONDS = 0.5
GREEN = {"gevent", "eventlet"}
SEARCH_SHARE = 0.05
"""Of the time, at most, that goes to finding their greenlets."""


def _cpu(ident: int, main: int) -> int:
    """Time on a core, and in the queue for one: on a busy machine that would look like waiting."""
    if ident != main and not getattr(stacks.thread(ident), "native_id", None):
        return 0  # as when it starts or ends, and would be taken for the main thread
    native = stacks.native_id(ident)
    try:
        # Linux names a thread's clock after its id. `pthread_getcpuclockid` can crash on a thread that has ended.
        used = clock_gettime_ns(~native << 3 | 6)
    except OSError:
        return 0
    try:
        with FileIO(f"/proc/self/task/{native}/schedstat") as counts:
            return (used + int(counts.read(100).split()[1])) // 1000
    except OSError:
        return used // 1000


def _waiting_tasks(stack: "list[FrameType]") -> "Iterator[tuple[object, list[FrameType]]]":
    """Those of a thread's event loop while it has nothing to run. Else they wait for the one that runs."""
    for frame in stack:
        file = frame.f_code.co_filename
        if stacks.is_own(file):
            return
        if file.endswith(("asyncio/base_events.py", "asyncio/runners.py")) and frame.f_code.co_name.startswith("run"):
            owner = frame.f_locals.get("loop") or frame.f_locals.get("self")
            loop = getattr(owner, "_loop", owner)  # which `asyncio.run` lacks as it starts and ends
            for task in sys.modules["asyncio"].all_tasks(loop) if loop else ():
                if not hasattr(task._fut_waiter, "_children") and not hasattr(task._fut_waiter, "get_coro"):
                    yield id(task), stacks.of_task(task)
            return


class Watcher:
    def __init__(self) -> None:
        self._times: dict[Any, list[int]] = {}
        self._main = PACKAGE.thread_id()
        self._clocks: dict[object, int] = {ident: _cpu(ident, self._main) for ident in sys._current_frames()}
        self._greenlets: list[Any] = []
        self._search_due = 0.0
        self._find_greenlets()
        self._first = self._places(stacks.of_threads())
        """Where each stood when this began, for as long as it has not been seen elsewhere."""
        self._ticked = self._told = PACKAGE.now()
        self._queries = queries.Counts()
        self._reading, self._is_reading = locks.Reading(), False
        self._stood: tuple[tuple[str, int, str], ...] = ()
        self._switch = sys.getswitchinterval()
        sys.setswitchinterval(SWITCH_SECONDS)
        queries.listen(self._queries.add)

    def _places(self, threads: "dict[int, list[FrameType]]") -> "dict[Any, Any]":
        seen: dict[Any, Any] = {}
        for ident, stack in threads.items():
            seen[ident] = stacks.places(stack)
            seen.update((task, stacks.places(frames)) for task, frames in _waiting_tasks(stack))
        seen.update((id(each), stacks.places(stacks.of_frame(each.gr_frame))) for each in self._greenlets)
        return seen

    def tick(self) -> "dict[str, list[Any]] | None":
        now = PACKAGE.now()
        passed, self._ticked = int((now - self._ticked) * 1e6), now
        threads, first = stacks.of_threads(), self._first
        seen = self._places(threads)
        # Only now, since reading a clock lets the threads move on.
        clocks, self._clocks = self._clocks, {ident: _cpu(ident, self._main) for ident in threads}
        counted = set()
        for who, places in seen.items():
            # A wait for a core is booked only as it ends. So this may pass the tick's length, which evens out the last.
            cpu = max(0, self._clocks.get(who, 0) - clocks.get(who, 0))
            if first.get(who) != places:
                first.pop(who, None)
            times = self._times.setdefault(key := (places, who in first), [0, 0])
            times[0] += cpu
            times[1] += 0 if key in counted else passed - cpu  # a hundred that wait together take no longer
            counted.add(key)
        if now - self._told < TELL_SECONDS:
            return None
        self._told = now
        self._find_greenlets()
        return self._samples()

    def _find_greenlets(self) -> None:
        """That takes a look at every object. SQLAlchemy's own are left out, since a task stands for each."""
        if (began := PACKAGE.now()) > self._search_due and not GREEN.isdisjoint(sys.modules):
            self._greenlets = stacks.instances("greenlet", "greenlet")
            self._search_due = began + (PACKAGE.now() - began) / SEARCH_SHARE

    def interrupted(self) -> None:
        """A match gives way to no thread, but lets a signal's handler run. It gets a frame, as in V8's profiles."""
        stack = stacks.of_frame(sys._getframe())
        before, self._stood = self._stood, stacks.places(stack[:1])
        # Reading a file's source takes long, so only for a line of the project's that was there the last time too.
        if self._is_reading or not (before and before == self._stood and stacks.is_own(before[0][0])):
            return
        self._is_reading = True
        used: Any = [value for value, _, _ in self._reading.used(stack[0])]
        self._is_reading = False
        owners = (value.__self__ if type(value).__name__.startswith("builtin_") else value for value in used)
        for each in owners:
            if type(each) is getattr(sys.modules.get("re"), "Pattern", None):
                places = ("", 0, f"RegExp: {each.pattern}"[:200]), *stacks.places(stack)
                self._times.setdefault((places, False), [0, 0])[0] += 1

    def finish(self) -> "dict[str, list[Any]]":
        sys.setswitchinterval(self._switch)
        queries.stop()
        return dict(self._samples(), caches=list(caches.told()), repeats=self._queries.told())

    def _samples(self) -> "dict[str, list[Any]]":
        times, self._times = self._times, {}
        samples = [
            {"frames": stacks.told(places), "cpu": cpu, "wait": max(0, wait), "still": int(still)}
            for (places, still), (cpu, wait) in list(times.items())
            if places
        ]
        return {"samples": samples}
