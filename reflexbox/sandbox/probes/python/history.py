"""What happened before a hang: the project's lines in the order in which they last ran, and what was raised."""

from . import lines, stacks
from .crashes import PACKAGE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any

TURNS, SPELL_SECONDS = 20, 0.25
"""A line is heard this often in each such spell, so that a hot one costs next to nothing."""
MOST_LINES = 2000


class Watcher(lines.Watcher):
    heeded = BaseException
    """A cancellation leaves things half done, as an error does."""

    def __init__(self) -> None:
        self._steps: dict[tuple[str, int], float] = {}
        self._turns: dict[tuple[str, int], int] = {}
        self._spell = PACKAGE.now()
        super().__init__()

    def tick(self) -> None:
        if PACKAGE.now() - self._spell > SPELL_SECONDS:
            self._spell, self._turns = PACKAGE.now(), {}
            self._monitoring.restart_events()

    def _line(self, code: "CodeType", line: int) -> object:
        if not stacks.is_own(code.co_filename):
            return self._monitoring.DISABLE
        place = code.co_filename, line
        self._lines[place], self._steps[place] = None, PACKAGE.now()
        turns = self._turns[place] = self._turns.get(place, 0) + 1
        return self._monitoring.DISABLE if turns >= TURNS else None

    def finish(self) -> "dict[str, list[Any]]":
        found, now = super().finish(), PACKAGE.now()
        last = sorted(self._steps.copy().items(), key=lambda step: step[1])[-MOST_LINES:]
        trail = [{"file": file, "line": line, "ago": round(1000 * (now - when))} for (file, line), when in last]
        return dict(found, trail=trail)
