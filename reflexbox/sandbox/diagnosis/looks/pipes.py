"""A process whose output nobody reads stops once the pipe is full. The kernel shows that, in any language."""

import asyncio
import platform
from contextlib import suppress
from pathlib import Path

import psutil

WRITES = {"x86_64": ("1", "20"), "aarch64": ("64", "66")}.get(platform.machine(), ())
"""The numbers of `write` and `writev`."""
STALLED_SECONDS = 0.25
STREAMS = {"0x1": "stdout", "0x2": "stderr"}


async def stalled(processes: list[psutil.Process]) -> list[tuple[int, str, str]]:
    """The id, program and stream of each that waits to write, and gets nothing written for a while."""
    if writing := _writing(processes):
        await asyncio.sleep(STALLED_SECONDS)
    return sorted(each[:3] for each in writing & _writing(processes if writing else []))


def _writing(processes: list[psutil.Process]) -> set[tuple[int, str, str, int]]:
    """With all that each has written so far."""
    found = set()
    for process in processes:
        with suppress(psutil.Error, OSError):
            for thread in Path(f"/proc/{process.pid}/task").iterdir():
                number, first, *_ = [*(thread / "syscall").read_text().split(), ""]
                if number in WRITES and first in STREAMS:
                    found.add((process.pid, process.name(), STREAMS[first], process.io_counters().write_chars))
    return found
