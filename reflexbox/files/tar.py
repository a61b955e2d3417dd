"""The tar archives in which our own parts hand files to each other."""

import os
import struct
from collections.abc import Iterable, Iterator
from typing import IO

from reflexbox.files.trees import (
    EXECUTABLE,
    MAX_HEADER,
    SYMLINK,
    Content,
    broken,
    check_entry,
    file_mode,
    in_git,
    too_large,
)

HEADER = struct.Struct("100s8s16x12s12x8sc100s255s")
"""A tar entry's name, mode, size, checksum, kind, link target, and the rest. Its ids and time stay empty."""
OURS = b"ustar  \0reflexbox.1".ljust(255, b"\0")
"""GNU's magic, then an owner's name by which we know our own."""
FILE, LINK, LONG_NAME, LONG_TARGET = b"0", b"2", b"L", b"K"
SHORT = 100
PIECE_BYTES = 2**18
_FIXED_SUM = sum(OURS + b" " * 8)


def pack(files: Iterable[tuple[str, Content]]) -> Iterator[bytes]:
    """A tar archive, in pieces.

    `tarfile` takes five times as long to write and read a project of small files. So we write the few kinds that
    we need ourselves, as GNU tar does, and read them back the same way.
    """
    buffer = bytearray()
    for name, content in files:
        path, target = os.fsencode(name), content.data if content.mode == SYMLINK else b""
        for kind, text in ((LONG_NAME, path), (LONG_TARGET, target)):
            if len(text) > SHORT:
                buffer += _entry(b"././@LongLink", kind, text + b"\0")
        if content.mode == SYMLINK:
            buffer += _entry(path, LINK, b"", target=target)
        else:
            buffer += _entry(path, FILE, content.data, b"0000755" if content.mode == EXECUTABLE else b"0000644")
        if len(buffer) > PIECE_BYTES:
            yield bytes(buffer)
            buffer.clear()
    yield bytes(buffer) + bytes(2 * HEADER.size)


def is_ours(start: bytes) -> bool:
    return start[: HEADER.size].endswith(OURS)


def unpack(spool: IO[bytes], max_bytes: int, max_files: int) -> Iterator[tuple[str, Content]]:
    """The files and links of a tar archive, plain or compressed, without any `.git`."""
    spool.seek(0)
    ours = is_ours(spool.read(HEADER.size))
    spool.seek(0)
    if ours:
        yield from unpack_ours(spool, max_bytes, max_files)
    else:
        from reflexbox.files.archives import unpack_any

        yield from unpack_any(spool, max_bytes, max_files)


def _entry(name: bytes, kind: bytes, data: bytes, mode: bytes = b"0000644", target: bytes = b"") -> bytes:
    name, target, size = name[:SHORT], target[:SHORT], b"%011o" % len(data)
    checksum = b"%06o\0 " % (_FIXED_SUM + sum(name + mode + size + kind + target))
    return HEADER.pack(name, mode, size, checksum, kind, target, OURS) + data + bytes(-len(data) % HEADER.size)


def unpack_ours(spool: IO[bytes], max_bytes: int, max_files: int) -> Iterator[tuple[str, Content]]:
    """It reads straight through. Anyone can write an archive that looks like ours, so none is trusted."""

    def read(size: int) -> bytes:
        if len(data := spool.read(size)) < size:
            raise broken()
        spool.read(-size % HEADER.size)
        return data

    long: dict[bytes, bytes] = {}
    while any(header := read(HEADER.size)):
        name, mode, digits, _, kind, target, rest = HEADER.unpack(header)
        if rest != OURS or (mode[:7] + digits[:11]).strip(b"01234567"):
            raise broken()
        size = int(digits[:11], 8)
        if kind in (LONG_NAME, LONG_TARGET) and kind not in long and size <= MAX_HEADER:
            long[kind] = read(size)
            continue
        if kind not in (FILE, LINK):
            raise broken()
        path = os.fsdecode(long.pop(LONG_NAME, name).partition(b"\0")[0])
        target = long.pop(LONG_TARGET, target).partition(b"\0")[0]
        max_bytes, max_files = max_bytes - size - len(target), max_files - 1
        if max_bytes < 0 or max_files < 0:
            raise too_large()
        content = Content(file_mode(int(mode[:7], 8)), read(size)) if kind == FILE else Content(SYMLINK, target)
        if not in_git(path):
            yield check_entry(path), content
