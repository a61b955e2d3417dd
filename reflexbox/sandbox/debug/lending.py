"""A process takes one debugger. So a diagnosis borrows the session's, and runs the process through its adapter."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from reflexbox.errors import Code, Problem
from reflexbox.sandbox.debug.breakpoints import Breakpoint
from reflexbox.sandbox.debug.target import Halt, Target

HALT_SECONDS = 5
IN_USE = "The debugger is using it."


class Loans:
    def __init__(self, wanted: Callable[[Target], list[Breakpoint]]) -> None:
        """`wanted` gives the breakpoints that a process has when it is not lent."""
        self._wanted = wanted
        self.targets: dict[Target, asyncio.Future[Halt]] = {}

    @asynccontextmanager
    async def of(self, target: Target) -> AsyncIterator[None]:
        """In the block it is halted, and has no breakpoints."""
        halting = self.targets[target] = asyncio.Future[Halt]()
        try:
            await target.bind([])
            await target.pause()
            await asyncio.wait([halting], timeout=HALT_SECONDS)
            if not halting.done():
                raise Problem(Code.CONFLICT, IN_USE)
            yield
        finally:
            del self.targets[target]
            await target.bind(self._wanted(target))
            if halting.done():
                await target.move("continue", halting.result().thread)

    def takes(self, halt: Halt) -> bool:
        """Whether a loan was waiting for this halt."""
        halting = self.targets.get(halt.target)
        if halt.reason != "pause" or not halting or halting.done():
            return False
        halting.set_result(halt)
        return True
