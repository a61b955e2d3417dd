"""Waiting for something to become true."""

import asyncio
from collections.abc import Callable
from contextlib import suppress


class News:
    def __init__(self) -> None:
        self._changed = asyncio.Event()

    def announce(self) -> None:
        self._changed.set()
        self._changed.clear()

    async def until(self, ready: Callable[[], object], seconds: float) -> bool:
        """Check `ready` after each announcement. False if the time ran out first."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not ready():
                    await self._changed.wait()
        return bool(ready())
