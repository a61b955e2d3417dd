"""Why a process ended, in words."""

import os
import signal
import time
from contextlib import suppress
from functools import cache

OOM_COUNTERS = ("/sys/fs/cgroup/memory.events", "/sys/fs/cgroup/memory/memory.oom_control")
"""For cgroup v2 and v1. Docker's own flag stays false when the container survives the kill."""

_disk_kills: list[float] = []


def note_disk_kill() -> None:
    _disk_kills[:] = [time.monotonic()]


@cache
def _oom_counters() -> list[int]:
    """Kept open, since they are read before every command."""
    return [os.open(path, os.O_RDONLY) for path in OOM_COUNTERS if os.access(path, os.R_OK)]


def oom_kills() -> int:
    for counter in _oom_counters():
        with suppress(OSError, IndexError):
            return int(os.pread(counter, 4096, 0).partition(b"\noom_kill ")[2].split()[0])
    return 0


def exit_code(status: int) -> int:
    return status if status >= 0 else 128 - status


def describe(status: int, oom_kills_before: int) -> str:
    if exit_code(status) == 128 + signal.SIGKILL and oom_kills() > oom_kills_before:
        return "was killed: out of memory (the limit is REFLEXBOX_MEMORY_MB)"
    if status == -signal.SIGKILL and any(time.monotonic() - at < 2 for at in _disk_kills):
        return "was killed: the sandbox is over its disk limit (REFLEXBOX_DISK_MB)"
    if status >= 0:
        return f"exited with code {status}"
    names = {number.value: number.name for number in signal.Signals}
    return f"was killed by {names.get(-status, f'signal {-status}')}"
