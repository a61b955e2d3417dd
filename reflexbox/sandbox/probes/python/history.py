"""What happened before a hang: the project's lines in the order in which they last ran, and what was raised."""

import sys

from . import lines, stacks
from .crashes import PACKAGE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

TURNS, SPELL_SECONDS = 20, 0.25
"""A line is heard this often in each such spell, so that a hot one costs next to nothing."""
TRACED_LINES = 20_000
"""Before Python 3.12 a line cannot be silenced alone. So all are, once this many have run in a spell."""
MOST_LINES = 2000


class Watcher(lines.Watcher):
    heeded = BaseException
    """A cancellation leaves things half done, as an error does."""

    def __init__(self) -> None:
        self._steps: dict[tuple[str, int], tuple[float, int]] = {}
        """When each line last ran, and in which spell."""
        self._turns: dict[tuple[str, int], int] = {}
        self._spell, self._spells = PACKAGE.now(), 0
        self._left, self._has_gaps = TRACED_LINES, False
        self._traced: set[int] = set()
        super().__init__()
        if sys.gettrace() == self._trace:
            self._traced.add(PACKAGE.thread_id())
            self._trace_again()

    def tick(self) -> None:
        if PACKAGE.now() - self._spell > SPELL_SECONDS:
            self._spell, self._spells, self._turns = PACKAGE.now(), self._spells + 1, {}
            self._monitoring.restart_events() if self._monitoring else self._trace_again()

    def _trace_again(self) -> None:
        self._left = TRACED_LINES
        for stack in (stack for ident, stack in stacks.of_threads().items() if ident in self._traced):
            for frame in (each for each in stack if stacks.is_own(each.f_code.co_filename)):
                frame.f_trace, frame.f_trace_lines = self._trace, True

    def _trace(self, frame: "FrameType", event: str, argument: "Any") -> "Any":
        if self._left < 0 and event != "exception" and not self._over:
            self._has_gaps, frame.f_trace_lines = True, False
            return None
        if event == "line":
            self._left -= 1
            self._steps[frame.f_code.co_filename, frame.f_lineno] = PACKAGE.now(), self._spells
        elif event == "call":
            self._traced.add(PACKAGE.thread_id())
            frame.f_trace_lines = True
        return super()._trace(frame, event, argument)

    def _line(self, frame: "FrameType", line: int) -> object:
        if not stacks.is_own(file := frame.f_code.co_filename):
            return self._monitoring.DISABLE
        place = file, line
        self._lines[place], self._steps[place] = None, (PACKAGE.now(), self._spells)
        turns = self._turns[place] = self._turns.get(place, 0) + 1
        return self._monitoring.DISABLE if turns >= TURNS else None

    def finish(self) -> "dict[str, list[Any]]":
        found, now = super().finish(), PACKAGE.now()
        last = sorted(self._steps.copy().items(), key=lambda step: step[1])[-MOST_LINES:]
        # Time in which the process got no core does not make a line stop running.
        ages = ((place, min(now - when, SPELL_SECONDS * (self._spells - spell + 1))) for place, (when, spell) in last)
        trail = [{"file": file, "line": line, "ago": round(1000 * age)} for (file, line), age in ages]
        return dict(found, trail=trail, runs=[dict(run, gaps=int(self._has_gaps)) for run in found["runs"]])
