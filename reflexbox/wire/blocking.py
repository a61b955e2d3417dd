"""A stream of the event loop's as a file that a thread reads."""

import asyncio
import io
from collections.abc import AsyncIterable
from concurrent.futures import Future
from typing import Any


class _Pieces(io.RawIOBase):
    def __init__(self, pieces: AsyncIterable[bytes]) -> None:
        self._pieces, self._loop, self._rest = aiter(pieces), asyncio.get_running_loop(), memoryview(b"")
        self._awaited: Future[bytes] | None = None

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not self._rest:
            self._awaited = asyncio.run_coroutine_threadsafe(self._next(), self._loop)
            if self.closed:
                self._awaited.cancel()
            self._rest = memoryview(self._awaited.result())
        size = min(len(buffer), len(self._rest))
        buffer[:size], self._rest = self._rest[:size], self._rest[size:]
        return size

    def close(self) -> None:
        super().close()
        if self._awaited:
            self._awaited.cancel()

    async def _next(self) -> bytes:
        return await anext(self._pieces, b"")


def as_file(pieces: AsyncIterable[bytes]) -> io.BufferedReader:
    """Make it on the loop, and read it anywhere else. No piece may be empty. Closing its `raw` fails a waiting read."""
    return io.BufferedReader(_Pieces(pieces), 2**18)
