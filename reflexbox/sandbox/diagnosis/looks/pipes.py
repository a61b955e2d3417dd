"""A process whose output nobody reads stops once the pipe is full. The kernel shows that, in any language."""

import platform
from contextlib import suppress
from pathlib import Path

import psutil

from reflexbox.sandbox.processes import Child

WRITES = {"x86_64": ("1", "20"), "aarch64": ("64", "66")}.get(platform.machine(), ())
"""The numbers of `write` and `writev`."""
STREAMS = {"0x1": "stdout", "0x2": "stderr"}


def writing(child: Child) -> set[tuple[str, str, int]]:
    """Each program that waits to write, with its stream, and all that it has written so far."""
    found = set()
    for process in child.tree():
        with suppress(psutil.Error, OSError):
            for thread in Path(f"/proc/{process.pid}/task").iterdir():
                number, first, *_ = [*(thread / "syscall").read_text().split(), ""]
                if number in WRITES and first in STREAMS:
                    found.add((process.name(), STREAMS[first], process.io_counters().write_chars))
    return found
