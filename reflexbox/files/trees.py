"""How the link, the orchestrator and the sandbox name files and hand them to each other."""

import errno
import hashlib
import os
import re
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from reflexbox.errors import Code, Problem

PLAIN, EXECUTABLE, SYMLINK = "100644", "100755", "120000"
Tree = dict[str, str]
"""A project at one moment: each file's fingerprint, by its path."""

INVISIBLE = re.compile("[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]")
"""What a Mac's disk leaves out when it compares names."""
GIT_FOLDER = re.compile(r"(?:^|[/\\])(?:\.git|git~1)[. ]*(?:$|[/\\:])", re.IGNORECASE)
SQLITE = re.compile(r"(?s)(.*\.(?:db3?|s3db|sqlite3?))(-wal|-shm|-journal)?")
"""The name of a file that may be an SQLite database, or belong to one."""
SQLITE_MAGIC = b"SQLite format 3\0"
SQLITE_SIDES = ("-wal", "-shm", "-journal")
TABLES = "tables"
"""In the tree of a session's data, the one entry that is no chunk: JSON of each table's rows and digest."""
MAX_DEPTH = 100
MAX_HEADER = 2**20
TAR_OVERHEAD = 3072
"""The most that a tar archive adds to one file."""


class Content(NamedTuple):
    mode: str
    data: bytes
    """The file's bytes, or a link's target."""

    @property
    def fingerprint(self) -> str:
        """Git's mode and blob id."""
        digest = hashlib.sha1(b"blob %d\0" % len(self.data), usedforsecurity=False)
        digest.update(self.data)
        return f"{self.mode} {digest.hexdigest()}"


def readable(name: str | bytes) -> str:
    """A file name as text, even when it is not UTF-8."""
    return os.fsencode(name).decode(errors="replace")


def in_git(name: str) -> bool:
    """Whether any file system would take this for a path into `.git`."""
    return ("git" in name.lower() or not name.isascii()) and bool(GIT_FOLDER.search(INVISIBLE.sub("", name)))


def check_name(name: str) -> str:
    if "\0" in name or not {"", ".", ".."}.isdisjoint(name.split("/")) or in_git(name):
        raise Problem(Code.INVALID, f"{readable(name)} is not a path inside the project.")
    return name


def folders_of(name: str) -> Iterator[str]:
    while name := name.rpartition("/")[0]:
        yield name


def file_mode(permissions: int) -> str:
    return EXECUTABLE if permissions & stat.S_IXUSR else PLAIN


def nearby(folder: Path) -> str:
    """For work on many of its files: the folder as seen from the working one, if that is a volume which holds it.

    A container's root may be on FUSE, where every path that starts from the root costs a round trip.
    """
    with suppress(OSError, ValueError):
        if os.path.ismount(here := os.getcwd()):
            return str(folder.relative_to(here))
    return str(folder)


def mode_at(path: Path | str) -> int:
    """The mode of what is at `path`, without following a link. 0 if nothing is."""
    try:
        return os.lstat(path).st_mode
    except OSError as error:
        if error.errno in (errno.ENOENT, errno.ENOTDIR, errno.ELOOP):
            return 0
        raise


def read_content(path: Path | str) -> Content | None:
    """What is at `path`, without following a link. None for anything but a file or a link."""
    mode = mode_at(path)
    try:
        if stat.S_ISLNK(mode):
            return Content(SYMLINK, os.fsencode(os.readlink(path)))
        if not stat.S_ISREG(mode):
            return None
        with open(path, "rb", buffering=0) as file:
            return Content(file_mode(mode), file.read())
    except FileNotFoundError:  # it was there a moment ago
        return None


def is_database(path: Path) -> bool:
    """One with a write-ahead log may have nothing else yet."""
    with suppress(OSError):
        if path.is_file() and not path.is_symlink():
            with path.open("rb") as file:
                return file.read(len(SQLITE_MAGIC)) == SQLITE_MAGIC or any(
                    os.path.exists(f"{path}{side}") for side in SQLITE_SIDES
                )
    return False


def check_entry(name: str) -> str:
    if name.count("/") >= MAX_DEPTH:
        raise Problem(Code.INVALID, f"The archive has a path over {MAX_DEPTH} folders deep.")
    return check_name(name)


def too_large() -> Problem:
    return Problem(Code.TOO_LARGE, "The project is over REFLEXBOX_MAX_PROJECT_MB or _MAX_PROJECT_FILES.")


def broken() -> Problem:
    return Problem(Code.INVALID, "The upload is not a whole tar archive.")
