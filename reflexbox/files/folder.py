"""A project on a disk: the user's own, or the sandbox's copy. Both are read and changed in the same way."""

import os
import shutil
import stat
import tempfile
import time
from collections.abc import AsyncIterator, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from reflexbox.errors import Code, Problem
from reflexbox.files.moves import Moves, fingerprint_at, give_owner
from reflexbox.files.tar import is_ours, pack, unpack, unpack_ours
from reflexbox.files.trees import (
    EXECUTABLE,
    SYMLINK,
    Content,
    Tree,
    check_name,
    file_mode,
    mode_at,
    nearby,
    read_content,
    readable,
)

if TYPE_CHECKING:
    from reflexbox.wire.channel import Channel

SETTLED_SECONDS = 2
"""A coarse clock can hide a second edit, so a file that is younger than this is always read again."""
Expected = Mapping[str, str | None]
"""The fingerprint that each path must have before a change, or None where nothing may be."""
STAGE = ".reflexbox-"
"""How the names of our own passing files and folders start."""


class Staged(NamedTuple):
    path: Path
    fingerprint: str


def date_after(path: Path, replaced: Path) -> None:
    """Python's bytecode cache misses an edit that keeps a file's size and the second of its time."""
    if (later := int(replaced.lstat().st_mtime) + 1) > time.time():
        os.utime(path, (later, later))


def stamp_of(facts: os.stat_result) -> tuple[int, ...]:
    """It changes whenever the file does."""
    return facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns, facts.st_ino


class Folder:
    """With `disposable`, whatever is in a file's way is removed. Otherwise that is a conflict."""

    def __init__(self, root: Path, *, disposable: bool = False) -> None:
        self.root = root
        self._disposable = disposable
        self._seen: dict[str, tuple[tuple[int, ...], str]] = {}

    def fingerprints(self, files: Mapping[str, os.stat_result]) -> Tree:
        """Only files whose size or times have changed since the last call are read again."""
        known, seen, root = self._seen, {}, nearby(self.root)
        for name, facts in files.items():
            stamp = stamp_of(facts)
            if name in known and known[name][0] == stamp:
                seen[name] = known[name]
            elif content := self._read(f"{root}/{name}"):
                settled = time.time() - facts.st_ctime > SETTLED_SECONDS
                seen[name] = (stamp if settled else (), content.fingerprint)
        self._seen = seen
        return {name: fingerprint for name, (_, fingerprint) in seen.items()}

    def _read(self, path: str) -> Content | None:
        """For another side."""
        return read_content(path)

    @property
    def seen(self) -> Collection[str]:
        """The files that were last given to `fingerprints`."""
        return self._seen.keys()

    def pack(self, names: Iterable[str]) -> Iterator[bytes]:
        root = nearby(self.root)
        return pack((name, content) for name in names if (content := self._read(f"{root}/{name}")))

    async def send(self, channel: "Channel", names: Iterable[str]) -> None:
        import asyncio

        pieces = self.pack(names)
        while piece := await asyncio.to_thread(next, pieces, b""):
            await channel.send(piece)

    async def receive(
        self, channel: "Channel", deleted: list[str], expected: Expected, limits: list[int], **outcome: Any
    ) -> list[str]:
        """`change`, with the files from a tar archive on the channel. Nothing is touched until it has all arrived."""
        import asyncio  # which a command that only packs a folder does without

        from reflexbox.wire.blocking import as_file

        async def spooled() -> AsyncIterator[bytes]:
            async for data in channel:
                spool.write(data)
                yield data

        def read_out() -> None:
            while arriving.read(2**18):
                pass

        def as_they_arrive() -> Iterator[tuple[str, Content]]:
            if is_ours(arriving.peek()):
                yield from unpack_ours(arriving, *limits)
                read_out()
            else:
                read_out()
                yield from unpack(spool, *limits)

        def write() -> list[str]:
            with spool:
                if self._disposable and not (expected or any(self.root.iterdir())):
                    with suppress(FileExistsError):
                        return self.fill(as_they_arrive(), **outcome)
                read_out()
                return self.change(unpack(spool, *limits), deleted, expected, **outcome)

        spool = tempfile.TemporaryFile(dir=self.root.parent if self._disposable else None)  # noqa: SIM115 (`write` closes it)
        arriving = as_file(spooled())
        writing = asyncio.create_task(asyncio.to_thread(write))
        try:
            return await asyncio.shield(writing)
        finally:
            arriving.raw.close()
            await asyncio.wait([writing])  # a caller who has gone away cannot stop the thread

    def fill(self, files: Iterable[tuple[str, Content]], **outcome: Any) -> list[str]:
        """A quicker `change` for an empty, disposable folder. Raises FileExistsError if one file is in another's way.

        Every file and folder must be new, so no link that the archive made is ever followed.
        """
        with self._moves() as moves:
            made, written, stage = {""}, [], nearby(moves.stage / "new")
            os.mkdir(stage)
            for name, content in files:
                folder, missing = check_name(name), []
                while (folder := folder.rpartition("/")[0]) not in made:
                    missing.append(folder)
                for folder in reversed(missing):
                    os.mkdir(f"{stage}/{folder}")
                    made.add(folder)
                _create(f"{stage}/{name}", content)
                written.append(name)
            self._move_in(stage)
            moves.commit(outcome)
        return written

    def _move_in(self, folder: str | Path) -> None:
        source, root = nearby(Path(folder)), nearby(self.root)
        for name in os.listdir(source):
            os.rename(f"{source}/{name}", f"{root}/{name}")

    def change(
        self, files: Iterable[tuple[str, Content]], deleted: list[str], expected: Expected, **outcome: Any
    ) -> list[str]:
        """Write and delete files, all or none, and return the names written. `outcome` is committed with them.

        New contents are staged first, so a full disk is met before anything moves.
        """
        with self._moves() as moves:
            staged = {
                check_name(name): self._stage(moves.stage / str(number), name, content)
                for number, (name, content) in enumerate(files)
            }
            deleted = list(map(check_name, deleted))
            if not self._disposable and (unnamed := {*staged, *deleted} - expected.keys()):
                raise Problem(Code.INVALID, f"{readable(min(unnamed))} came without its old fingerprint.")
            for name, fingerprint in expected.items():
                if fingerprint_at(self.root / check_name(name)) != fingerprint:
                    raise _changed(name)
            if not self._disposable:
                _keep(moves, {name: fingerprint for name, fingerprint in expected.items() if fingerprint})
            for name in deleted:
                self._delete(moves, name, expected)
            for name, new in staged.items():
                self._write(moves, name, new, expected)
            edits = {
                name: [old, staged[name].fingerprint if name in staged else None] for name, old in expected.items()
            }
            moves.commit(outcome | {"edits": edits})
        return list(staged)

    @contextmanager
    def _moves(self) -> Iterator[Moves]:
        """The steps of one change, settled when the block ends. A folder that outlives a crash keeps their record."""
        stage = Path(tempfile.mkdtemp(prefix=STAGE, dir=self.root.parent if self._disposable else self.root))
        moves = Moves(self.root, stage, stage)
        try:
            yield moves
        finally:
            self._settle(moves)

    def _settle(self, moves: Moves) -> None:
        if not moves.settle() or self._disposable:
            shutil.rmtree(moves.stage, ignore_errors=True)

    def _stage(self, path: Path, name: str, content: Content) -> Staged:
        replaced = self.root / name
        _create(str(path), content)
        if content.mode != SYMLINK and stat.S_ISREG(old := mode_at(replaced)):
            if not self._disposable:
                path.chmod(_permissions(old, content.mode))
            else:
                date_after(path, replaced)
        give_owner(path, next(folder for folder in replaced.parents if folder.is_dir()))
        return Staged(path, content.fingerprint)

    def _delete(self, moves: Moves, name: str, expected: Expected) -> None:
        """The folders that this leaves empty go too."""
        if fingerprint_at(self.root / name):
            if fingerprint_at(moves.take(name)) != expected.get(name) and name in expected:
                raise _changed(name)
            for folder in map(str, Path(name).parents[:-1]):
                if any((self.root / folder).iterdir()) or not os.access((self.root / folder).parent, os.W_OK):
                    break
                if not _hollow(moves.take(folder)):
                    raise _changed(folder)

    def _write(self, moves: Moves, name: str, new: Staged, expected: Expected) -> None:
        source, held = new.path, self._clear_way(moves, name, replaces=bool(expected.get(name)))
        if old := expected.get(name):
            # It has the new content already if it is a hard link of a file that was written before it.
            if not held or fingerprint_at(held) not in (old, new.fingerprint):
                raise _changed(name)
            if not (self._disposable or held.is_symlink() or source.is_symlink()):
                moves.rewrite(held, name, source)  # so it keeps its owner, its attributes and its other names
                source = held
        if not moves.put(source, name, new.fingerprint):
            raise _changed(name)

    def _clear_way(self, moves: Moves, name: str, *, replaces: bool) -> Path | None:
        """Returns what was at the path itself. No link is followed, not even one that this very change made."""
        held = None
        for step in [*map(str, reversed(Path(name).parents[:-1])), name]:
            mode, last = mode_at(self.root / step), step == name
            if stat.S_ISDIR(mode) and not last:
                continue
            if mode and not (self._disposable or (last and (replaces or _hollow(self.root / name)))):
                kind = "link" if stat.S_ISLNK(mode) else "folder" if stat.S_ISDIR(mode) else "file"
                raise Problem(Code.CONFLICT, f"The {kind} {readable(step)} is in the way of {readable(name)}.")
            held = moves.take(step) if mode else None
            if held and not (self._disposable or replaces or _hollow(held)):
                raise _changed(name)
            if not last:
                moves.make_folder(step)
        return held


def _changed(name: str) -> Problem:
    return Problem(Code.CONFLICT, f"{readable(name)} has just changed, or is an ignored file that exists already.")


def _keep(moves: Moves, files: Tree) -> None:
    """The copies reach the disk before any original is rewritten."""
    for name, fingerprint in files.items():
        copy = read_content(moves.keep(name))
        if not copy or copy.fingerprint != fingerprint:
            raise _changed(name)
    for path in map(moves.original, files):
        if not path.is_symlink():
            with path.open("rb") as file:
                os.fsync(file.fileno())


def _permissions(old: int, mode: str) -> int:
    """A file's own, but for the executable bit."""
    if file_mode(old) == mode:
        return old & 0o777
    return old & 0o666 | ((old & 0o444) >> 2 if mode == EXECUTABLE else 0)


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
