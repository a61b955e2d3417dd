"""One piece of the log: a plain text file, and an index that says which stream wrote each run of lines, and when."""

import os
import struct
import time
from bisect import bisect_right
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

STREAMS = ("stdout", "stderr", "system", "error")
RECORD = struct.Struct("<QQdB")
RUN_BYTES = 2**15
RUN_SECONDS = 0.05


class Run(NamedTuple):
    first: int
    offset: int
    time: float
    stream: int


class Segment:
    """The file is named after its first line's number. Indexing it gives its runs."""

    def __init__(self, folder: Path, first: int) -> None:
        self.first = first
        self.path = folder / f"{first:012}.log"
        self._text = os.open(self.path, os.O_RDWR | os.O_CREAT, 0o644)
        self._index = os.open(self.path.with_suffix(".index"), os.O_RDWR | os.O_CREAT, 0o644)
        self._runs = os.fstat(self._index).st_size // RECORD.size
        self._last = self[self._runs - 1] if self._runs else None
        self._bytes, self.end = 0, first
        if self._last:
            tail = os.pread(self._text, os.fstat(self._text).st_size, self._last.offset)
            self._bytes = self._last.offset + tail.rfind(b"\n") + 1
            self.end = self._last.first + tail.count(b"\n")

    def __len__(self) -> int:
        return self._runs

    def __getitem__(self, position: int) -> Run:
        return Run(*RECORD.unpack(os.pread(self._index, RECORD.size, position * RECORD.size)))

    @property
    def size(self) -> int:
        return self._bytes + self._runs * RECORD.size

    def append(self, stream: str, lines: bytes) -> None:
        """Add whole lines. If the disk is full this raises, and the segment stays as it was."""
        run = Run(self.end, self._bytes, time.time(), STREAMS.index(stream))
        if os.pwrite(self._text, lines, self._bytes) < len(lines):
            os.ftruncate(self._text, self._bytes)
            raise OSError("the disk is full")
        last = self._last
        if (
            not last
            or last.stream != run.stream
            or run.offset - last.offset > RUN_BYTES
            or run.time - last.time > RUN_SECONDS
        ):
            os.pwrite(self._index, RECORD.pack(*run), self._runs * RECORD.size)
            self._runs += 1
            self._last = run
        self._bytes += len(lines)
        self.end += lines.count(b"\n")

    def runs(self, number: int, *, backwards: bool = False) -> Iterator[tuple[int, Run]]:
        """Each run with its position, starting at the one that holds line `number`."""
        start = bisect_right(self, number, key=lambda run: run.first) - 1
        for position in range(start, -1, -1) if backwards else range(max(start, 0), self._runs):
            yield position, self[position]

    def lines(self, position: int) -> list[bytes]:
        start = self[position].offset
        end = self[position + 1].offset if position + 1 < self._runs else self._bytes
        return os.pread(self._text, end - start, start).split(b"\n")[:-1]

    def delete(self) -> None:
        os.close(self._text)
        os.close(self._index)
        self.path.unlink(missing_ok=True)
        self.path.with_suffix(".index").unlink(missing_ok=True)
