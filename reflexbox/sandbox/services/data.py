"""The services' files and the SQLite databases as one tree of chunks, which a vault stores as it does a project.

`services/FOLDER#` is a folder, and `services/FILE#N.zst` or `sqlite/FILE#N.zst` is a file's Nth chunk, compressed.
An SQLite file outside the workspace starts with `$HOME/` or `$TMP/`. The last chunk is short.
In a tree of an earlier release the chunks are plain, and their names have no suffix.
"""

import asyncio
import os
import stat
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from reflexbox.errors import Code, Problem
from reflexbox.files.folder import stamp_of
from reflexbox.files.moves import fingerprint_at
from reflexbox.files.trees import PLAIN, Content, Tree, check_name, nearby
from reflexbox.sandbox.dependencies.installed import Installed, remove
from reflexbox.sandbox.services import sqlite
from reflexbox.sandbox.services.chunks import CHUNK, PACKED, chunks_of, file_of, write_chunks
from reflexbox.sandbox.workspace import Workspace

NOTHING = Content(PLAIN, b"")
SETTLED_NS = 20_000_000
"""A file's times move in ticks, so one that is younger than this may change again and look the same."""
Stamp = tuple[int, ...]
Stamps = dict[str, Stamp]
"""By name in the tree, without the chunk. A folder's is empty."""


class Data:
    def __init__(self, folder: Path, workspace: Workspace, installed: Installed, places: dict[str, Path]) -> None:
        """`places` are where databases are sought outside the workspace."""
        self._folder, self._workspace, self._installed = folder, workspace, installed
        self._places = places
        self.whole = folder.with_suffix(".whole")
        """It exists once the data has been copied out or in, and not while it is being written."""
        self.writing = asyncio.Lock()
        self._read: dict[str, tuple[Stamp, list[str]]] = {}
        self._aside, self._staged = folder.with_suffix(".staged"), Tree()
        self.drop_staged()

    def databases(self) -> list[str]:
        outside = (name for place, folder in self._places.items() for name in sqlite.find_in(place, folder))
        return [*sqlite.find(self._workspace.root, self._installed.record.paths), *outside]

    def file(self, database: str) -> Path:
        return self._outside(database) or self._workspace.root / database

    def _outside(self, database: str) -> Path | None:
        place, _, rest = database.partition("/")
        return self._places[place] / rest if place in self._places else None

    def stamps(self, databases: list[str]) -> Stamps:
        found: Stamps = {}
        for parent, folders, files in os.walk(top := nearby(self._folder)):
            prefix = f"services{parent.removeprefix(top)}/"
            found |= {prefix + name: () for name in folders if not os.path.islink(f"{parent}/{name}")}
            found |= {prefix + name: stamp for name in files if (stamp := _stamp(f"{parent}/{name}"))}
        for name in databases:
            path = self.file(name)
            found[f"sqlite/{name}"] = _stamp(path) + _stamp(f"{path}-wal")
        return found

    def changed_from(self, own: Tree, databases: list[str]) -> list[str]:
        """A database that is just as the user's own project has it is one of its files, and no data."""
        return [
            name
            for name in databases
            if name not in own or _stamp(f"{self.file(name)}-wal") or own[name] != fingerprint_at(self.file(name))
        ]

    def known(self, stamps: Stamps) -> Tree:
        """The chunks of the files that have not changed since they were last read."""
        tree = {f"{name}#": NOTHING.fingerprint for name, stamp in stamps.items() if not stamp}
        for name, (stamp, chunks) in self._read.items():
            if stamps.get(name) == stamp:
                tree |= {f"{name}#{number}{PACKED}": each for number, each in enumerate(chunks)}
        return tree

    def read(self, stamps: Stamps, stored: set[str], tree: Tree, max_bytes: int) -> Iterator[tuple[str, Content]]:
        """Fills the `tree`, and yields each content that is not `stored`."""
        if sum(sum(stamp[::4]) for stamp in stamps.values()) > max_bytes:
            raise Problem(Code.TOO_LARGE, f"The data is over {max_bytes >> 20} MB (REFLEXBOX_MAX_DATA_MB).")
        _settle(stamps)
        self._read = {name: self._read[name] for name in stamps.keys() & self._read.keys()}
        import zstandard  # most sandboxes have no data

        compress = zstandard.ZstdCompressor(level=1).compress
        yield "nothing", NOTHING
        for name, stamp in stamps.items():
            last, chunks = self._read.get(name, ((), []))
            if stamp and not (last == stamp and stored.issuperset(chunks)):
                chunks = []
                for data in self._chunks(name):
                    content = Content(PLAIN, compress(data))
                    chunks.append(fingerprint := content.fingerprint)
                    if fingerprint not in stored:
                        stored.add(fingerprint)
                        yield fingerprint, content
                self._read[name] = stamp, chunks
        tree |= self.known(stamps)

    def learn(self) -> None:
        """Read the services' files, so that they are `known`."""
        for _ in self.read(stamps := self.stamps([]), {*self.known(stamps).values()}, {}, sys.maxsize):
            pass

    def missing(self, wanted: Tree) -> Tree:
        """Chunks of the services' large files that are gone or emptied: no more than the data must grow by anyway."""
        sizes = {name: stamp[0] for name, stamp in self.stamps([]).items() if stamp}
        counts = Counter(file_of(name) for name in wanted if name.startswith("services/") and not name.endswith("#"))
        room = counts.total() - sum(size // CHUNK + 1 for size in sizes.values())
        gone = [name for name in wanted if counts[file_of(name)] > 1 and not sizes.get(file_of(name))]
        return {name: wanted[name] for name in gone[: max(0, room)]}

    def stage(self, chunks: Iterable[tuple[str, Content]], missing: Tree) -> None:
        """Write them aside, where no running server sees them. `make_way` moves them in."""
        self.drop_staged()
        write_chunks(chunks, lambda name: self._aside / name)
        self._staged = missing

    def drop_staged(self) -> None:
        self._staged = {}
        remove(self._aside)

    def make_way(self, wanted: Tree, databases: list[str], own: Collection[str]) -> list[str]:
        """Remove what is not `wanted`, and return the chunks that are to be written. No service may be running."""
        self.whole.unlink(missing_ok=True)
        staged = self._move_in(wanted)
        files = {*map(file_of, wanted)}
        # A newer one outside the workspace may be somebody's copy, made to outlast this.
        databases = [name for name in databases if f"sqlite/{name}" in files or not self._outside(name)]
        present = self.known(stamps := self.stamps(databases)) | staged
        rewritten = {file_of(name) for name in wanted if present.get(name) != wanted[name]}
        for name in sorted(stamps, reverse=True):
            if name.startswith("sqlite/") and (name in rewritten or name not in files):
                sqlite.remove_sides(self._path(name))
                if name in files or name.removeprefix("sqlite/") not in own:
                    remove(self._path(name))
            elif name not in files or (f"{name}#" in present) != (f"{name}#" in wanted):  # or is of the other kind
                remove(self._path(name))
        # A database's chunks are those of a copy, which differs from it here and there.
        whole = {name for name in rewritten if name.startswith("sqlite/")}
        return [name for name in sorted(wanted) if present.get(name) != wanted[name] or file_of(name) in whole]

    def write(self, chunks: Iterable[tuple[str, Content]], wanted: Tree) -> None:
        write_chunks(chunks, self._path)
        self._remember(wanted)
        self.whole.touch()

    def _move_in(self, wanted: Tree) -> Tree:
        """The staged chunks that are now in their places."""
        staged, moved = self._staged if self._staged.items() <= wanted.items() else {}, set()
        for name in {*map(file_of, staged)}:
            with suppress(OSError):  # something is in its way, so it is written once that has gone
                (path := self._path(name)).parent.mkdir(0o700, parents=True, exist_ok=True)
                (self._aside / name).replace(path)
                moved.add(name)
        self.drop_staged()
        return {name: chunk for name, chunk in staged.items() if file_of(name) in moved}

    def _remember(self, written: Tree) -> None:
        databases = {file_of(name).removeprefix("sqlite/") for name in written if name.startswith("sqlite/")}
        _settle(stamps := self.stamps(list(databases)))
        self._read = {
            name: (stamp, [written.get(f"{name}#{number}{PACKED}", "") for number in range(stamp[0] // CHUNK + 1)])
            for name, stamp in stamps.items()
            if len(stamp) == 4
        }

    def _path(self, name: str) -> Path:
        top, _, rest = check_name(name).partition("/")
        if top != "sqlite":
            return self._folder / rest
        if not (path := self._outside(rest) or self._workspace.place(rest)):
            raise Problem(Code.CONFLICT, f"A link is in the way of the databases in {os.path.dirname(rest)}.")
        return path

    def _chunks(self, name: str) -> Iterator[bytes]:
        if name.startswith("sqlite/"):
            from reflexbox.sandbox.services import sqlite_reading

            with tempfile.TemporaryDirectory(dir=self._folder.parent) as scratch:
                sqlite_reading.copy(self._path(name), Path(scratch, "copy"))
                yield from chunks_of(Path(scratch, "copy"))
        else:
            yield from chunks_of(self._path(name))


def _stamp(path: Path | str) -> Stamp:
    """Size, times and inode of a file. An empty write-ahead log is as good as none."""
    try:
        facts = os.lstat(path)
    except OSError:
        return ()
    is_file = stat.S_ISREG(facts.st_mode) and (facts.st_size or not str(path).endswith("-wal"))
    return stamp_of(facts) if is_file else ()


def _settle(stamps: Stamps) -> None:
    newest = max((moment for stamp in stamps.values() for moment in stamp[2::4]), default=0)
    time.sleep(min(SETTLED_NS, max(0, newest + SETTLED_NS - time.time_ns())) / 1e9)
