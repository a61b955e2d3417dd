"""The disk limit. Most hosts cannot put a quota on a volume, so the supervisor watches it."""

import asyncio
import os
import shutil
import stat
import time
from contextlib import suppress
from pathlib import Path

from reflexbox.files.trees import nearby
from reflexbox.sandbox import endings, processes
from reflexbox.sandbox.log import Log

SANDBOX, OWN = Path("/sandbox"), Path("/own")
"""Where a container that lies over a base has all its files, and where it can read those that are its own."""
GLANCE_SECONDS, CALM_SECONDS = 0.2, 2
FASTEST = 4 * 2**30
"""Bytes a second. Glances are further apart while a writer this fast would not reach the limit between two."""
MEASURE_SECONDS = 60
"""A glance can miss growth, such as that of a mapped file while a neighbour deletes. So a measure is due this often."""
SLACK = 2**20
"""Past the limit, a command may write this much: enough to look around and to delete."""


def own_part(folder: Path) -> Path:
    """What lies in a base, and is shared with other sandboxes, does not count."""
    return OWN / folder.relative_to(SANDBOX) if folder.is_relative_to(SANDBOX) and os.path.ismount(OWN) else folder


def _sizes(folder: Path, but: Path) -> dict[int, int]:
    """By inode."""
    own = Path(nearby(own_part(folder)))
    sizes, skipped = {}, os.path.join(own, but.relative_to(folder))
    for parent, folders, files in os.walk(own):
        folders[:] = [name for name in folders if os.path.join(parent, name) != skipped]
        for name in folders + files:
            with suppress(OSError):
                facts = os.lstat(path := os.path.join(parent, name))
                sizes[facts.st_ino] = max(facts.st_blocks * 512, 512)
                if stat.S_ISDIR(facts.st_mode) and facts.st_mode & 0o500 != 0o500:  # it would hide what is in it
                    os.chmod(folder / os.path.relpath(path, own), facts.st_mode | 0o500)
    return sizes


def usage(folder: Path, *, but: Path) -> int:
    """The bytes on disk below a folder, those of deleted files that are still open included."""
    sizes = _sizes(folder, but)
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            for descriptor in (process / "fd").iterdir():
                with suppress(OSError):
                    if os.readlink(descriptor).startswith(f"{folder}/") and not (facts := descriptor.stat()).st_nlink:
                        sizes[facts.st_ino] = facts.st_blocks * 512
    return sum(sizes.values())


def _written() -> int:
    """The bytes that a container's processes have passed to `write`. An ended child counts with its parent."""
    total = 0
    for pid in filter(str.isdigit, os.listdir("/proc")) if os.getpid() == 1 else ():
        with suppress(OSError, IndexError), open(f"/proc/{pid}/io", "rb", buffering=0) as counts:
            total += int(counts.read(200).partition(b"wchar:")[2].split()[0])
    return total


class Disk:
    def __init__(self, folder: Path, log: Log) -> None:
        self._log = log
        self._folder, self._nearby = folder, nearby(folder)
        self._watching: asyncio.Task[None] | None = None
        self._limit = 0

    def limit(self, max_bytes: int) -> None:
        """A watch begins with a walk over all files, so one that is under way goes on."""
        if self._watching:
            if max_bytes == self._limit and not self._watching.done():
                return
            self._watching.cancel()
        self._limit, self._watching = max_bytes, asyncio.create_task(self._watch(max_bytes))

    async def _watch(self, limit: int) -> None:
        """Walking the files is slow and a glance is not, so walk only when the limit may be passed."""
        allowed = None
        while True:
            before, started = self._glance(), time.monotonic()
            try:
                used = await asyncio.to_thread(usage, self._folder, but=self._log.folder)
            except RuntimeError:  # a fork bomb leaves no room for a thread
                used = usage(self._folder, but=self._log.folder)
            if allowed is not None and used > allowed:
                self._stop_writers(used, limit)
                allowed = None  # what they wrote meanwhile is no reason to stop the next command
                await asyncio.sleep(GLANCE_SECONDS / 4)
                continue
            allowed = max(limit, min(allowed or used + SLACK, used + SLACK))
            await asyncio.sleep(max(GLANCE_SECONDS, time.monotonic() - started))
            due = started + MEASURE_SECONDS
            while (room := allowed - used - self._most_growth(before)) >= 0 and time.monotonic() < due:
                await asyncio.sleep(min(max(GLANCE_SECONDS, room / FASTEST), CALM_SECONDS))

    def _glance(self) -> tuple[int, int]:
        """Two counts that rise as the files grow. The disk's is shared, and falls when anyone else deletes."""
        with suppress(OSError):
            return -shutil.disk_usage(self._nearby).free, _written()
        return 0, 0

    def _most_growth(self, before: tuple[int, int]) -> int:
        return max(now - then for now, then in zip(self._glance(), before, strict=True))

    def _stop_writers(self, used: int, limit: int) -> None:
        endings.note_disk_kill()
        processes.kill_all()
        self._log.note(
            f"The sandbox holds {used >> 20} MB, over its disk limit of {limit >> 20} MB (REFLEXBOX_DISK_MB), so its "
            "processes were killed. Delete what is not needed, or roll back; commands that write no more still run.",
            "error",
        )
