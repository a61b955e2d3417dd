"""Who waits for a lock on a file, and who has it. The kernel shows that, in any language."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from reflexbox.sandbox.diagnosis.sight import Json

LOCK = re.compile(r"(?m)^(\d+): +(-> )?\w+ +\w+ +\w+ +(\d+) +\w+:\w+:(\d+)")
"""Its number, whether it is only asked for, its process and its inode."""


def awaited(processes: list[psutil.Process]) -> Iterator[Json]:
    with suppress(OSError, psutil.Error):
        locks, pids = LOCK.findall(Path("/proc/locks").read_text()), {str(each.pid) for each in processes}
        holders = {number: pid for number, waits, pid, _ in locks if not waits}
        for number, _, pid, inode in (each for each in locks if each[1] and each[2] in pids):
            files = (each.path for each in psutil.Process(int(pid)).open_files())
            file = next((each for each in files if Path(each).stat().st_ino == int(inode)), "a file")
            holder = " ".join(psutil.Process(int(holders[number])).cmdline())[:60]
            yield {"file": file, "holder": None if holders[number] == pid else f"process {holders[number]}, `{holder}`"}
