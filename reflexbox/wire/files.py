"""How both ends of a sync name a file's content: its git mode and blob id."""

import hashlib
import os
import stat
from pathlib import Path
from typing import NamedTuple

PLAIN, EXECUTABLE, SYMLINK = "100644", "100755", "120000"


class Content(NamedTuple):
    mode: str
    data: bytes
    """The file's bytes, or a link's target."""

    @property
    def fingerprint(self) -> str:
        digest = hashlib.sha1(b"blob %d\0" % len(self.data), usedforsecurity=False)
        digest.update(self.data)
        return f"{self.mode} {digest.hexdigest()}"


def file_mode(permissions: int) -> str:
    return EXECUTABLE if permissions & stat.S_IXUSR else PLAIN


def read_content(path: Path) -> Content | None:
    """What is at `path`, without following a link. None for anything but a file or a link."""
    try:
        mode = path.lstat().st_mode
    except (FileNotFoundError, NotADirectoryError):
        return None
    if stat.S_ISLNK(mode):
        return Content(SYMLINK, os.fsencode(os.readlink(path)))
    return Content(file_mode(mode), path.read_bytes()) if stat.S_ISREG(mode) else None
