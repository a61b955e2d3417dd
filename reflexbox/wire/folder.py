"""A project on a disk: the user's own, or the sandbox's copy. Both are read and changed in the same way."""

import os
import shutil
import stat
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from reflexbox.errors import Code, Problem
from reflexbox.wire.files import (
    EXECUTABLE,
    SYMLINK,
    Content,
    Tree,
    check_name,
    mode_at,
    pack,
    read_content,
    readable,
    unpack,
)

if TYPE_CHECKING:
    from reflexbox.wire.channel import Channel

SETTLED_SECONDS = 2
"""A coarse clock can hide a second edit, so a file that is younger than this is always read again."""
Expected = Mapping[str, str | None]
"""The fingerprint that each path must have before a change, or None where nothing may be."""


class Folder:
    """With `disposable`, whatever is in a file's way is removed. Otherwise that is a conflict."""

    def __init__(self, root: Path, *, disposable: bool = False) -> None:
        self.root = root
        self._disposable = disposable
        self._seen: dict[str, tuple[tuple[int, ...], str]] = {}

    def fingerprints(self, files: Mapping[str, os.stat_result]) -> Tree:
        """Only files whose size or times have changed since the last call are read again."""
        known, seen = self._seen, {}
        for name, facts in files.items():
            stamp = (facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns, facts.st_ino)
            if name in known and known[name][0] == stamp:
                seen[name] = known[name]
            elif content := read_content(f"{self.root}/{name}"):
                settled = time.time() - facts.st_ctime > SETTLED_SECONDS
                seen[name] = (stamp if settled else (), content.fingerprint)
        self._seen = seen
        return {name: fingerprint for name, (_, fingerprint) in seen.items()}

    def pack(self, names: Iterable[str]) -> Iterator[bytes]:
        return pack((name, content) for name in names if (content := read_content(f"{self.root}/{name}")))

    async def receive(self, channel: "Channel", deleted: list[str], expected: Expected, limits: list[int]) -> list[str]:
        """`change`, with the files from a tar archive on the channel. Nothing is touched until it has all arrived."""
        import asyncio  # which a command that only packs a folder does without

        with tempfile.TemporaryFile(dir=self.root.parent if self._disposable else None) as spool:
            async for data in channel:
                spool.write(data)
            if self._disposable and not (expected or any(self.root.iterdir())):
                with suppress(FileExistsError):
                    return await asyncio.to_thread(self.fill, unpack(spool, *limits))
            return await asyncio.to_thread(self.change, unpack(spool, *limits), deleted, expected)

    def fill(self, files: Iterable[tuple[str, Content]]) -> list[str]:
        """A quicker `change` for an empty, disposable folder. Raises FileExistsError if one file is in another's way.

        Every file and folder must be new, so no link that the archive made is ever followed.
        """
        with tempfile.TemporaryDirectory(prefix=".reflexbox-", dir=self.root.parent) as stage:
            made, written = {""}, []

            for name, content in files:
                folder, missing = check_name(name), []
                while (folder := folder.rpartition("/")[0]) not in made:
                    missing.append(folder)
                for folder in reversed(missing):
                    os.mkdir(f"{stage}/{folder}")
                    made.add(folder)
                _create(f"{stage}/{name}", content)
                written.append(name)
            for name in os.listdir(stage):
                os.rename(f"{stage}/{name}", self.root / name)
        return written

    def change(self, files: Iterable[tuple[str, Content]], deleted: list[str], expected: Expected) -> list[str]:
        """Write and delete files, all or none, and return the names written.

        New contents are staged first, so a full disk is met before anything moves. Every step after that is a
        rename, which is taken back if a later one fails.
        """
        stage = Path(tempfile.mkdtemp(prefix=".reflexbox-", dir=self.root.parent if self._disposable else self.root))
        with ExitStack() as undo:
            undo.callback(self._discard, stage)
            (stage / ".gitignore").write_text("*")
            staged = {
                check_name(name): self._stage(stage / str(number), self.root / name, content)
                for number, (name, content) in enumerate(files)
            }
            if not self._disposable and (unnamed := {*staged, *deleted} - expected.keys()):
                raise Problem(Code.INVALID, f"{readable(min(unnamed))} came without its old fingerprint.")
            for name, fingerprint in expected.items():
                if self._fingerprint(check_name(name)) != fingerprint:
                    raise Problem(
                        Code.CONFLICT, f"{readable(name)} has just changed, or is an ignored file that exists already."
                    )
            moves = _Moves(stage, undo)
            for name in map(check_name, deleted):
                if self._fingerprint(name):
                    moves.set_aside(self.root / name)
                    moves.prune(self.root, name)
            for name, source in staged.items():
                self._clear_way(name, moves, replaces=bool(expected.get(name)))
                moves.rename(source, self.root / name)
            undo.pop_all()
        shutil.rmtree(stage, ignore_errors=True)
        return list(staged)

    def _discard(self, stage: Path) -> None:
        """If a file could not be put back, the stage holds its only copy, and stays."""
        if self._disposable or not any(stage.glob("old-*")):
            shutil.rmtree(stage, ignore_errors=True)

    def _fingerprint(self, name: str) -> str | None:
        path = self.root / name
        content = read_content(path) if os.path.realpath(path.parent) == str(path.parent) else None
        return content.fingerprint if content else None

    def _stage(self, path: Path, replaced: Path, content: Content) -> Path:
        if content.mode == SYMLINK:
            os.symlink(content.data, path)
            return path
        path.write_bytes(content.data)
        old = mode_at(replaced)
        permissions = (old if stat.S_ISREG(old) and not self._disposable else mode_at(path)) & 0o777
        if bool(permissions & stat.S_IXUSR) != (content.mode == EXECUTABLE):
            permissions = permissions & 0o666 | ((permissions & 0o444) >> 2 if content.mode == EXECUTABLE else 0)
        path.chmod(permissions)
        # Python's bytecode cache misses an edit that keeps a file's size and the second of its time.
        if self._disposable and old and (later := int(replaced.lstat().st_mtime) + 1) > time.time():
            os.utime(path, (later, later))
        return path

    def _clear_way(self, name: str, moves: "_Moves", *, replaces: bool) -> None:
        """Looks at the disk as it is now, so a link that this very change made is not followed either."""
        path = self.root
        for part in name.split("/"):
            path /= part
            mode, last = mode_at(path), path == self.root / name
            if stat.S_ISDIR(mode) and not last:
                continue
            if mode and not (self._disposable or (last and (replaces or _hollow(path)))):
                kind = "link" if stat.S_ISLNK(mode) else "folder" if stat.S_ISDIR(mode) else "file"
                blocker = readable(str(path.relative_to(self.root)))
                raise Problem(Code.CONFLICT, f"The {kind} {blocker} is in the way of {readable(name)}.")
            if mode:
                moves.set_aside(path)
            if not last:
                moves.step(path.mkdir, path.rmdir)


class _Moves:
    """Steps on the disk, each of which leaves its opposite on `undo`."""

    def __init__(self, stage: Path, undo: ExitStack) -> None:
        self._stage, self._undo, self._count = stage, undo, 0

    def step(self, forth: Callable[[], object], back: Callable[[], object]) -> None:
        forth()
        self._undo.callback(back)

    def rename(self, source: Path, target: Path) -> None:
        self.step(lambda: source.rename(target), lambda: target.rename(source))

    def set_aside(self, path: Path) -> None:
        self._count += 1
        self.rename(path, self._stage / f"old-{self._count}")

    def prune(self, root: Path, name: str) -> None:
        """Remove the folders that deleting a file has left empty."""
        with suppress(OSError):
            for parent in Path(name).parents[:-1]:
                if any((root / parent).iterdir()):
                    break
                self.set_aside(root / parent)


def _create(path: str, content: Content) -> None:
    if content.mode == SYMLINK:
        return os.symlink(content.data, path)
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o777 if content.mode == EXECUTABLE else 0o666)
    try:
        rest = memoryview(content.data)
        while rest:
            rest = rest[os.write(descriptor, rest) :]
    finally:
        os.close(descriptor)


def _hollow(path: Path) -> bool:
    """Whether it is a folder with no file anywhere in it."""
    return stat.S_ISDIR(mode_at(path)) and all(map(_hollow, path.iterdir()))
