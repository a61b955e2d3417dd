"""Open files and sockets take little memory, and run out all the same."""

import os
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress

from reflexbox.sandbox.diagnosis.sight import Json

LEAST = 10


def of(pids: Iterable[int]) -> Counter[tuple[int, str]]:
    """By process, what they lead to, less the numbers in its name."""
    found = Counter[tuple[int, str]]()
    for pid in pids:
        with suppress(OSError):
            for entry in os.scandir(f"/proc/{pid}/fd"):
                with suppress(OSError):
                    found[pid, re.sub(r":\[\d+\]|^anon_inode:| \(deleted\)", "", os.readlink(entry))] += 1
    return found


def gained(before: Counter[tuple[int, str]], now: Counter[tuple[int, str]]) -> list[Json]:
    """Files of different names count by their folder."""
    files, folders = Counter[str](), Counter[str]()
    for (_, name), count in (now - before).items():
        files[name] += count
    for name, count in files.items():
        folders[name if count >= LEAST or name[0] != "/" else f"{os.path.dirname(name)}/*"] += count
    return [{"name": name, "count": count} for name, count in folders.most_common(3) if count >= LEAST]
