"""How the link, the orchestrator and the sandbox name files and hand them to each other."""

import errno
import hashlib
import io
import os
import re
import stat
import tarfile
import zlib
from collections.abc import Iterable, Iterator
from gzip import BadGzipFile
from lzma import LZMAError
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from reflexbox.errors import Code, Problem

PLAIN, EXECUTABLE, SYMLINK = "100644", "100755", "120000"
Tree = dict[str, str]
"""A project at one moment: each file's fingerprint, by its path."""

INVISIBLE = re.compile("[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]")
"""What a Mac's disk leaves out when it compares names."""
GIT_FOLDER = re.compile(r"(?:^|[/\\])(?:\.git|git~1)[. ]*(?:$|[/\\:])", re.IGNORECASE)
MAX_DEPTH = 100
MAX_HEADER = 2**20
LONG_HEADERS = b"xXgLK"
"""The kinds of tar entry that hold the next one's name or attributes."""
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
    return bool(GIT_FOLDER.search(INVISIBLE.sub("", name)))


def check_name(name: str) -> str:
    if "\0" in name or not {"", ".", ".."}.isdisjoint(name.split("/")) or in_git(name):
        raise Problem(Code.INVALID, f"{readable(name)} is not a path inside the project.")
    return name


def file_mode(permissions: int) -> str:
    return EXECUTABLE if permissions & stat.S_IXUSR else PLAIN


def mode_at(path: Path) -> int:
    """The mode of what is at `path`, without following a link. 0 if nothing is."""
    try:
        return path.lstat().st_mode
    except OSError as error:
        if error.errno in (errno.ENOENT, errno.ENOTDIR, errno.ELOOP):
            return 0
        raise


def read_content(path: Path) -> Content | None:
    """What is at `path`, without following a link. None for anything but a file or a link."""
    mode = mode_at(path)
    try:
        if stat.S_ISLNK(mode):
            return Content(SYMLINK, os.fsencode(os.readlink(path)))
        return Content(file_mode(mode), path.read_bytes()) if stat.S_ISREG(mode) else None
    except FileNotFoundError:  # it was there a moment ago
        return None


def pack(files: Iterable[tuple[str, Content]]) -> Iterator[bytes]:
    """A tar archive, in pieces."""
    buffer = io.BytesIO()
    for name, content in files:
        member = tarfile.TarInfo(name)
        member.mode = 0o755 if content.mode == EXECUTABLE else 0o644
        if content.mode == SYMLINK:
            member.type, member.linkname = tarfile.SYMTYPE, os.fsdecode(content.data)
        else:
            member.size = len(content.data)
        buffer.writelines([member.tobuf(), content.data[: member.size], bytes(-member.size % tarfile.BLOCKSIZE)])
        if buffer.tell() > 2**18:
            yield buffer.getvalue()
            buffer = io.BytesIO()
    yield buffer.getvalue() + bytes(2 * tarfile.BLOCKSIZE)


def open_tar(spool: IO[bytes], max_bytes: int, max_files: int) -> tarfile.TarFile:
    """`tarfile` reads a header of any size into memory, and a compressed archive can hold a huge one."""

    class Member(tarfile.TarInfo):
        def _proc_member(self, archive: tarfile.TarFile) -> tarfile.TarInfo:
            if self.type in LONG_HEADERS and not 0 <= self.size <= MAX_HEADER:
                raise Problem(Code.TOO_LARGE, f"The archive has a header of over {MAX_HEADER >> 20} MiB.")
            if self.offset > max_bytes + (max_files + 1) * TAR_OVERHEAD:
                raise _too_large()
            member: tarfile.TarInfo = super()._proc_member(archive)  # type: ignore[misc]
            if member.size < 0:
                raise tarfile.ReadError("a negative size")
            return member

    return tarfile.open(fileobj=spool, tarinfo=Member)


def _too_large() -> Problem:
    return Problem(Code.TOO_LARGE, "The project is over REFLEXBOX_MAX_PROJECT_MB or _MAX_PROJECT_FILES.")


def unpack(spool: IO[bytes], max_bytes: int, max_files: int) -> Iterator[tuple[str, Content]]:
    """The files and links of a tar archive, plain or compressed, without any `.git`."""
    spool.seek(0)
    try:
        with open_tar(spool, max_bytes, max_files) as archive:
            holders: dict[str, tarfile.TarInfo] = {}
            copies: dict[tarfile.TarInfo, list[str]] = {}
            for count, member in enumerate(archive):
                name = PurePosixPath(member.name).as_posix()
                holder = holders[PurePosixPath(member.linkname).as_posix()] if member.islnk() else member
                if holder.isfile() or holder.issym():
                    holders[name] = holder
                max_bytes -= holder.size + len(holder.linkname)
                if max_bytes < 0 or len(holders) > max_files or count >= 2 * max_files:  # folders have entries too
                    raise _too_large()
                if in_git(name) or holders.get(name) is not holder:
                    continue
                if name.count("/") >= MAX_DEPTH:
                    raise Problem(Code.INVALID, f"The archive has a path over {MAX_DEPTH} folders deep.")
                if member.islnk():
                    copies.setdefault(holder, []).append(check_name(name))
                else:
                    yield check_name(name), _content(archive, member)
            archive.fileobj.read(MAX_HEADER)  # a compressed archive's checksum is at its very end
            # Hard links come last and in order, because each step back in a compressed archive starts it over.
            for holder in sorted(copies, key=lambda each: each.offset):
                content = _content(archive, holder)
                yield from ((name, content) for name in copies[holder] if holders[name] is holder)
    except (tarfile.TarError, EOFError, KeyError, ValueError, RecursionError, zlib.error, LZMAError, BadGzipFile):
        raise Problem(Code.INVALID, "The upload is not a whole tar archive.") from None


def _content(archive: tarfile.TarFile, member: tarfile.TarInfo) -> Content:
    if file := member.isfile() and archive.extractfile(member):
        return Content(file_mode(member.mode), file.read())
    return Content(SYMLINK, os.fsencode(member.linkname))
