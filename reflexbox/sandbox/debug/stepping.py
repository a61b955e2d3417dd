"""A step as its user means it, however many moves of the adapter that takes."""

from dataclasses import dataclass

from reflexbox.sandbox.debug.target import Halt

MAX_MOVES = 200


@dataclass
class Step:
    command: str
    start: Halt
    moves: int = 0

    def next_move(self, halt: Halt) -> str | None:
        """None once it has arrived. It goes on through library code, and past breakpoints that do not stop."""
        self.moves += 1
        deeper = len(halt.frames) - len(self.start.frames)
        if self.moves > MAX_MOVES and halt.reason == "step":
            return None
        chose_a_library = self.start.top.library and self.start.reason != "pause"
        if halt.top.library and not chose_a_library:
            return "stepOut" if any(not frame.library for frame in halt.frames) else "continue"
        if self.command == "stepOut":
            interrupted = self.moves > 1 or halt.reason != "step"
            return "stepOut" if interrupted and deeper >= 0 else None
        if self.command == "next" and deeper > 0 and (self.moves > 1 or halt.reason != "step"):
            return "stepOut"
        back_in_its_line = self.moves > 1 and deeper == 0 and halt.top.line == self.start.top.line
        return self.command if back_in_its_line else None
