"""A stream of the event loop's as a file that a thread reads."""

import asyncio
import io
from collections.abc import AsyncIterable
from typing import IO, Any


class _Pieces(io.RawIOBase):
    def __init__(self, pieces: AsyncIterable[bytes]) -> None:
        self._pieces, self._loop, self._rest = aiter(pieces), asyncio.get_running_loop(), memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._rest = self._rest or memoryview(asyncio.run_coroutine_threadsafe(self._next(), self._loop).result())
        size = min(len(buffer), len(self._rest))
        buffer[:size], self._rest = self._rest[:size], self._rest[size:]
        return size

    async def _next(self) -> bytes:
        return await anext(self._pieces, b"")


def as_file(pieces: AsyncIterable[bytes]) -> IO[bytes]:
    """Make it on the loop, and read it anywhere else. No piece may be empty."""
    return io.BufferedReader(_Pieces(pieces), 2**18)
