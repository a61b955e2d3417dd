"""The services' files and the SQLite databases as one tree of chunks, which a vault stores as it does a project.

`services/FOLDER#` is a folder, and `services/FILE#N.zst` or `sqlite/FILE#N.zst` is a file's Nth chunk, compressed.
The last is short. In a tree of an earlier release the chunks are plain, and their names have no suffix.
"""

import os
import stat
import sys
import tempfile
import time
from collections import deque
from collections.abc import Collection, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from pathlib import Path

import zstandard

from reflexbox.errors import Code, Problem
from reflexbox.files.folder import stamp_of
from reflexbox.files.moves import fingerprint_at
from reflexbox.files.trees import PLAIN, Content, Tree, check_name, nearby
from reflexbox.sandbox.dependencies.installed import Installed, remove
from reflexbox.sandbox.services import sqlite
from reflexbox.sandbox.workspace import Workspace

CHUNK = 2**20
PACKED = ".zst"
WRITERS = 2
NOTHING = Content(PLAIN, b"")
SETTLED_NS = 20_000_000
"""A file's times move in ticks, so one that is younger than this may change again and look the same."""
Stamp = tuple[int, ...]
Stamps = dict[str, Stamp]
"""By name in the tree, without the chunk. A folder's is empty."""


class Data:
    def __init__(self, folder: Path, workspace: Workspace, installed: Installed) -> None:
        self._folder, self._workspace, self._installed = folder, workspace, installed
        self.whole = folder.with_suffix(".whole")
        """It exists once the data has been copied out or in, and not while it is being written."""
        self._read: dict[str, tuple[Stamp, list[str]]] = {}

    def databases(self) -> list[str]:
        return sqlite.find(self._workspace.root, self._installed.record.paths)

    def stamps(self, databases: list[str]) -> Stamps:
        found: Stamps = {}
        for parent, folders, files in os.walk(top := nearby(self._folder)):
            prefix = f"services{parent.removeprefix(top)}/"
            found |= {prefix + name: () for name in folders if not os.path.islink(f"{parent}/{name}")}
            found |= {prefix + name: stamp for name in files if (stamp := _stamp(f"{parent}/{name}"))}
        for name in databases:
            path = self._workspace.root / name
            found[f"sqlite/{name}"] = _stamp(path) + _stamp(f"{path}-wal")
        return found

    def changed_from(self, own: Tree, databases: list[str]) -> list[str]:
        """A database that is just as the user's own project has it is one of its files, and no data."""
        root = self._workspace.root
        return [
            name
            for name in databases
            if _stamp(f"{root / name}-wal") or name not in own or own[name] != fingerprint_at(root / name)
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

    def make_way(self, wanted: Tree, databases: list[str], own: Collection[str]) -> list[str]:
        """Remove what is not `wanted`, and return the chunks that are to be written. No service may be running."""
        self.whole.unlink(missing_ok=True)
        present, files = self.known(stamps := self.stamps(databases)), {name.rpartition("#")[0] for name in wanted}
        rewritten = {name.rpartition("#")[0] for name in wanted if present.get(name) != wanted[name]}
        for name in sorted(stamps, reverse=True):
            if name.startswith("sqlite/") and (name in rewritten or name not in files):
                sqlite.remove_sides(self._path(name))
                if name in files or name.removeprefix("sqlite/") not in own:
                    remove(self._path(name))
            elif name not in files:
                remove(self._path(name))
        # A database's chunks are those of a copy, which differs from it here and there.
        whole = {name for name in rewritten if name.startswith("sqlite/")}
        return [
            name for name in sorted(wanted) if present.get(name) != wanted[name] or name.rpartition("#")[0] in whole
        ]

    def write(self, chunks: Iterable[tuple[str, Content]], wanted: Tree) -> None:
        @cache
        def made(folder: str) -> str:
            (path := self._path(f"{folder}/file").parent).mkdir(0o700, parents=True, exist_ok=True)
            return nearby(path)

        with ThreadPoolExecutor(WRITERS) as writers:
            writing = deque[Future[None]]()
            for chunk, content in chunks:
                name, _, number = check_name(chunk).rpartition("#")
                folder, _, base = name.rpartition("/") if number else (name, "", "")
                place = made(folder)
                if number:
                    writing.append(writers.submit(_write_chunk, f"{place}/{base}", number, content.data))
                while len(writing) > 4 * WRITERS:
                    writing.popleft().result()
            for last in writing:
                last.result()
        self._remember(wanted)
        self.whole.touch()

    def _remember(self, written: Tree) -> None:
        databases = {name.rpartition("#")[0].removeprefix("sqlite/") for name in written if name.startswith("sqlite/")}
        _settle(stamps := self.stamps(list(databases)))
        self._read = {
            name: (stamp, [written.get(f"{name}#{number}{PACKED}", "") for number in range(stamp[0] // CHUNK + 1)])
            for name, stamp in stamps.items()
            if len(stamp) == 4
        }

    def _path(self, name: str) -> Path:
        top, _, rest = check_name(name).partition("/")
        if not (path := self._workspace.place(rest) if top == "sqlite" else self._folder / rest):
            raise Problem(Code.CONFLICT, f"A link is in the way of the databases in {os.path.dirname(rest)}.")
        return path

    def _chunks(self, name: str) -> Iterator[bytes]:
        if name.startswith("sqlite/"):
            with tempfile.TemporaryDirectory(dir=self._folder.parent) as scratch:
                sqlite.copy(self._path(name), Path(scratch, "copy"))
                yield from _chunks_of(Path(scratch, "copy"))
        else:
            yield from _chunks_of(self._path(name))


def _write_chunk(path: str, number: str, stored: bytes) -> None:
    data = zstandard.decompress(stored) if number.endswith(PACKED) else stored
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_NOFOLLOW, 0o600), "wb") as file:
        file.seek(int(number.removesuffix(PACKED)) * CHUNK)
        file.write(data)
        if len(data) < CHUNK:
            file.truncate()


def _chunks_of(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        while len(data := file.read(CHUNK)) == CHUNK:
            yield data
    yield data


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
