"""A step as its user means it, however many moves of the adapter that takes."""

from dataclasses import dataclass
from itertools import takewhile

from reflexbox.sandbox.debug import values
from reflexbox.sandbox.debug.target import Frame, Halt

MAX_MOVES = 200


def _serves(frame: Frame) -> bool:
    """Whether it is a loop of Python's that runs for as long as a server does."""
    return frame.name in ("run_forever", "serve_forever") or (frame.file or "").endswith("asyncio/runners.py")


@dataclass
class Step:
    command: str
    start: Halt
    moves: int = 0
    has_left: bool = False
    """It has returned to a library that may never return to the project's code, as a request's handler does."""

    @property
    def first_move(self) -> str:
        is_caught = self.start.reason == "pause" and self.start.top.library
        return "stepOut" if is_caught and self.start.target.adapter.steps_alone else self.command

    def next_move(self, halt: Halt) -> str | None:
        """None once it has arrived. It goes on through library code, and past breakpoints that do not stop."""
        self.moves += 1
        deeper = len(halt.frames) - len(self.start.frames)
        if (self.moves > MAX_MOVES and halt.reason == "step") or "came_from" in halt.event:
            return None
        if halt.is_unwinding:
            self.has_left = True
            return "continue"
        chose_a_library = self.start.top.library and self.start.reason != "pause"
        if halt.top.library and not chose_a_library:
            self.has_left |= all(frame.library for frame in takewhile(lambda each: not _serves(each), halt.frames))
            return "stepOut" if any(not frame.library for frame in halt.frames) else "continue"
        if self.command == "stepOut":
            interrupted = self.moves > 1 or halt.reason != "step"
            return "stepOut" if interrupted and deeper >= 0 else None
        if self.command == "next" and deeper > 0 and (self.moves > 1 or halt.reason != "step"):
            return "stepOut"
        back_in_its_line = self.moves > 1 and deeper == 0 and halt.top.line == self.start.top.line
        return self.command if back_in_its_line else None

    async def farewell(self, halt: Halt) -> str:
        """At the halt by which it `has_left`."""
        if halt.is_unwinding:
            return f"The step left the project's code in a panic, for the deferred `{halt.top.name}`"
        results = await values.results(halt.target, halt.top)
        told = [f"{each.name} = {each.value}" for each in await values.described(halt.target, results[-3:])]
        return "; ".join([f"The step left the project's code, back to `{halt.top.name}`", *told])
