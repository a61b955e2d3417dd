"""A thread gives way to the sampler only at a call or a loop's end, so `if name in names:` is never seen in a sample.

So a function that is found computing has its next few lines timed, and its samples are shared out by those times.
"""

import sys
from time import thread_time_ns

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import CodeType
    from typing import Any

BURST = 40
"""Lines that are timed at a go."""
LEAST_TURNS = 3
"""A line that ran less often than this is in no loop, and keeps its samples."""


class Lines:
    def __init__(self, monitoring: "Any", tool: int) -> None:
        self._monitoring, self._tool = monitoring, tool
        self._times: dict[tuple[str, str], dict[int, list[int]]] = {}
        self._code: CodeType | None = None
        self._left, self._last = 0, (0, 0, 0)
        self.callers: set[tuple[str, int, str]] = set()
        """Lines whose time is that of the functions that they call."""
        monitoring.register_callback(tool, monitoring.events.LINE, self._line)
        monitoring.register_callback(tool, monitoring.events.PY_RETURN, lambda code, *_: self._line(code, 0))

    def time(self, code: "CodeType | None") -> None:
        """In place of the one that was being timed."""
        before, self._code, self._left, self._last = self._code, code, BURST, (0, 0, 0)
        if before:
            self._monitoring.set_local_events(self._tool, before, 0)
        if code:
            events = self._monitoring.events
            self._monitoring.set_local_events(self._tool, code, events.LINE | events.PY_RETURN)

    def _line(self, code: "CodeType", line: int) -> None:
        now, frame = thread_time_ns(), id(sys._getframe(1 if line else 2))
        same, before, since = self._last
        if same == frame and before:
            spent = self._times.setdefault((code.co_filename, code.co_name), {}).setdefault(before, [0, 0])
            spent[0] += now - since
            spent[1] += 1
        self._left -= 1
        if self._left <= 0:
            self._monitoring.set_local_events(self._tool, code, 0)
        self._last = frame, line, thread_time_ns()

    def shares(self, place: "tuple[str, int, str]") -> "Iterator[tuple[tuple[str, int, str], float]]":
        file, line, function = place
        timed = list(self._times.get((file, function), {}).items())
        times = {
            at: spent
            for at, (spent, turns) in timed
            if turns >= LEAST_TURNS and (file, at, function) not in self.callers
        }
        whole = sum(times.values())
        if line in times and whole:
            yield from (((file, at, function), spent / whole) for at, spent in times.items())
        else:
            yield place, 1
