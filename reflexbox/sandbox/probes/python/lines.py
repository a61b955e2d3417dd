"""The project's lines that each test ran, and the exceptions that passed through them."""

import os
import sys

from . import crashes, stacks, tests

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType, FrameType
    from typing import Any

TOOL = 3
MOST_RUNS = 2000
MOST_KINDS = 50
MOST_FRAMES = 20
SIGNALS = (StopIteration, StopAsyncIteration, GeneratorExit, ImportError)
"""Raised in the ordinary course of things."""
REPORTERS = ("/_pytest/_io/", "/_pytest/assertion/util.py", "/unittest/util.py")
"""The runners' files that put a failure into words."""
TAKEN = "Which lines ran. Before Python 3.12, that cannot be seen under a debugger, as with `--debug`."


def listen(event: int, callback: "Callable[..., object]") -> None:
    """The callback is given the frame in place of its code."""

    def hear(code: "CodeType", *details: object) -> object:
        try:
            return callback(sys._getframe(1), *details)
        except RecursionError:  # the app is at its limit, and would get this one in place of its own
            return None

    sys.monitoring.register_callback(TOOL, event, hear)  # type: ignore[attr-defined]


class Watcher:
    heeded: "type[BaseException]" = Exception

    def __init__(self) -> None:
        self._lines: dict[tuple[str, int], None] = {}
        self._raised: dict[object, dict[str, Any]] = {}
        self._last: tuple[int, dict[str, Any]] = 0, {}
        self._runs: list[dict[str, Any]] = []
        self._swallowed: list[dict[str, Any]] = []
        self._over = self._reporting = self._is_taken = False
        self._started_by = os.environ.get(tests.VARIABLE, "")
        tests.listeners[:] = [self._turn]
        self._monitoring: Any = getattr(sys, "monitoring", None)
        if monitoring := self._monitoring:
            monitoring.free_tool_id(TOOL)  # a fork has its parent's
            monitoring.use_tool_id(TOOL, "reflexbox")
            listen(monitoring.events.LINE, self._line)
            listen(monitoring.events.RAISE, self._raise)
            monitoring.set_events(TOOL, monitoring.events.LINE | monitoring.events.RAISE)
            monitoring.restart_events()
        else:
            self._take_trace()

    def tick(self) -> None:
        return

    def finish(self) -> "dict[str, list[Any]]":
        self._over = True
        tests.listeners.clear()
        if self._monitoring:
            self._monitoring.set_events(TOOL, 0)
            self._monitoring.free_tool_id(TOOL)
        elif sys.version_info < (3, 10):
            running = (frame for stack in stacks.of_threads().values() for frame in stack)
            for frame in (*running, *stacks.instances("types", "FrameType")):
                frame.f_trace = None if frame.f_trace == self._trace else frame.f_trace
        self._turn(self._started_by, False)
        return {"runs": self._runs, "swallowed": self._swallowed, "unseen": [TAKEN] if self._is_taken else []}

    def _turn(self, test: str, failed: bool) -> None:
        lines, raised, self._lines, self._raised, self._reporting = self._lines, self._raised, {}, {}, False
        files: dict[str, list[int]] = {}
        for file, line in list(lines):
            files.setdefault(file, []).append(line)
        if (files or test) and (failed or len(self._runs) < MOST_RUNS):
            is_part = int(self._over and bool(test))
            self._runs.append({"test": test, "failed": int(failed), "lines": files, "part": is_part})
        if len(self._swallowed) < MOST_RUNS:
            self._swallowed += [dict(each, test=test) for each in list(raised.values())]
        if self._monitoring:
            self._monitoring.restart_events()
        elif not self._over:
            self._take_trace()

    def _take_trace(self) -> None:
        """A thread has one trace function. A debugger keeps its own, but coverage.py gives way."""
        other = sys.gettrace()
        is_parents = other != self._trace and isinstance(getattr(other, "__self__", None), Watcher)
        if other is None or is_parents or "coverage" in str(getattr(other, "__module__", type(other).__module__)):
            __import__("threading").settrace(self._trace)
            sys.settrace(self._trace)
        elif other != self._trace:
            self._is_taken = True

    def _line(self, frame: "FrameType", line: int) -> object:
        if stacks.is_own(frame.f_code.co_filename):
            self._ran(frame, line)
        return self._monitoring.DISABLE

    def _ran(self, frame: "FrameType", line: int) -> None:
        """Only failing tests have their values shown, so the lines of a `__repr__` would seem the most to blame."""
        caller = frame.f_back if frame.f_code.co_name.startswith("__") else None
        while caller and not (self._reporting or stacks.is_own(caller.f_code.co_filename)):
            self._reporting = any(each in caller.f_code.co_filename for each in REPORTERS)
            caller = caller.f_back
        if not self._reporting:
            self._lines[frame.f_code.co_filename, line] = None

    def _raise(self, frame: "FrameType", offset: int, error: BaseException) -> None:
        if stacks.is_own(frame.f_code.co_filename):
            self._note(frame, error, error.__traceback__)

    def _trace(self, frame: "FrameType", event: str, argument: "Any") -> "Any":
        """Before Python 3.12."""
        if self._over:
            sys.settrace(None)
            return None
        if event == "line" and (frame.f_code.co_filename, frame.f_lineno) not in self._lines:
            self._ran(frame, frame.f_lineno)
        elif event == "exception":
            self._note(frame, *argument[1:])
        return self._trace if event != "call" or stacks.is_own(frame.f_code.co_filename) else None

    def _note(self, frame: "FrameType", error: BaseException, trace: "Any") -> None:
        """An exception is heard in each frame that it reaches. The first is where it arose."""
        is_usual = isinstance(error, SIGNALS) or frame.f_code.co_name == "__getattr__"
        if is_usual or self._reporting or not isinstance(error, self.heeded):
            return
        [place] = stacks.told(stacks.places([frame]))
        below = False
        while trace:
            below |= trace.tb_frame is not frame and stacks.is_own(trace.tb_frame.f_code.co_filename)
            trace = trace.tb_next
        if below:
            if self._last[0] == id(error):
                self._last[1]["reached"] = place
                frames = self._last[1]["error"]["frames"]
                frames += [place] if self._last[1]["count"] == 1 and len(frames) < MOST_FRAMES else []
            return
        key = (type(error), place["file"], place["line"])
        if key not in self._raised and len(self._raised) < MOST_KINDS:
            told = {"type": type(error).__name__, "message": crashes.message_of(error, in_flight=True)[:300]}
            frames = [dict(place, locals=crashes.locals_of(frame))]
            self._raised[key] = {"error": {**told, "frames": frames}, "count": 0, "reached": place}
        if key in self._raised:
            self._raised[key]["count"] += 1
            self._last = id(error), self._raised[key]
