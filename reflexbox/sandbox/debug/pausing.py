"""A pause, from when it is asked for until it has come to a place that tells something."""

import asyncio
from dataclasses import dataclass

from reflexbox.sandbox.debug.stops import Stop
from reflexbox.sandbox.debug.target import Halt, Target, own_depth


@dataclass
class Pause:
    target: Target
    has_choice: bool
    """Whether other processes are still to be tried."""
    tries_left: int = 10

    async def tries_again(self, halt: Halt) -> bool:
        """It does if it has caught the process where its own frame cannot be told."""
        self.tries_left -= 1
        if self.tries_left <= 0 or not halt.target.adapter.is_in_passing([frame.name for frame in halt.frames]):
            return False
        await halt.target.move("continue", halt.thread)
        await asyncio.sleep(0.005)
        await halt.target.ask("pause", threadId=halt.thread)
        return True

    def passes_over(self, stop: Stop) -> bool:
        return self.has_choice and not (own_depth(stop.frames) or stop.report.get("tasks"))
