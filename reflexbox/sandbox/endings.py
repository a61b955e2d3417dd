"""Why a process ended, in words."""

import signal
import time
from contextlib import suppress
from pathlib import Path

OOM_COUNTERS = ("/sys/fs/cgroup/memory.events", "/sys/fs/cgroup/memory/memory.oom_control")
"""For cgroup v2 and v1. Docker's own flag stays false when the container survives the kill."""

_disk_kills: list[float] = []


def note_disk_kill() -> None:
    _disk_kills[:] = [time.monotonic()]


def oom_kills() -> int:
    for counter in OOM_COUNTERS:
        with suppress(OSError, KeyError):
            return int(dict(line.split() for line in Path(counter).read_text().splitlines())["oom_kill"])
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
