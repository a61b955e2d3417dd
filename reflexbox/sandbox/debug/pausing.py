"""A pause, from when it is asked for until it has come to a place that tells something."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from reflexbox.errors import Problem
from reflexbox.sandbox.debug.stops import Stop
from reflexbox.sandbox.debug.target import Halt, Target, own_depth
from reflexbox.sandbox.news import News

MOST_CHOICES = 10
CHOOSING_SECONDS = 3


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


class Pauses:
    """At most one is under way."""

    def __init__(self, news: News) -> None:
        self._news = news
        self._asked: Pause | None = None

    async def begin(self, targets: Callable[[], list[Target]], has_stopped: Callable[[], object]) -> None:
        """Of several processes the newest that is at work in the project's code, or else the newest."""
        for target in targets()[::-1][:MOST_CHOICES] if targets()[1:] else ():
            if not has_stopped():
                with suppress(Problem):  # it has ended
                    await self._ask(Pause(target, has_choice=True))
                    await self._news.until(lambda: not self._asked, CHOOSING_SECONDS)
        if targets() and not has_stopped():
            await self._ask(Pause(targets()[-1], has_choice=False))

    async def _ask(self, pause: Pause) -> None:
        self._asked = pause
        await pause.target.pause()

    def of(self, target: Target) -> Pause | None:
        return self._asked if self._asked and self._asked.target is target else None

    def end(self, target: Target) -> None:
        if self.of(target):
            self._asked = None
