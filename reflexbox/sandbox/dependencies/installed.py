"""What an install left: the `deps` folder beside the workspace, and paths in it such as `node_modules`."""

import json
import os
import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from string import Template

from reflexbox.files.moves import fingerprint_at
from reflexbox.plan.findings import known
from reflexbox.sandbox.workspace import Workspace

RECORD = "installed.json"
KNOW_THEIR_PLACE = ("python/bin/*", "python/pyvenv.cfg", "python/lib/*/site-packages/*.p[ty]*")


@dataclass
class Record:
    key: str | None = None
    origin: str = ""
    """The folder of the sandbox that it was installed in."""
    folder: str = "."
    """What $PROJECT stands for, from the project's root."""
    paths: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)
    shortfall: list[str] = field(default_factory=list)
    """What is not as the project asked."""
    whole: bool = True
    """False if a language's installer failed outright, as it may for want of the network."""
    locks: dict[str, str] = field(default_factory=dict)
    """By fingerprint, the lock files that the installer wrote and the project lacks. A tool may write them again."""
    witness: str = "."
    """A file that nothing writes to, so that it goes with the layer that the install lies in."""


class Installed:
    def __init__(self, folder: Path, workspace: Workspace) -> None:
        self.folder = folder
        self._workspace = workspace
        self._prepared = folder.with_name("prepared.json")
        self.extensions = folder / "extensions.json"
        """If the project has extension modules: their source's fingerprints at the last build, and its failure."""
        self.failure: str | None = None
        """Why the last install left nothing."""

    @property
    def shortfall(self) -> list[str]:
        return [self.failure] if self.failure else self.record.shortfall

    @property
    def made(self) -> set[str]:
        """The paths in the workspace that an install or a preparing step made."""
        record, root = self.record, self._workspace.root
        locks = (name for fingerprint, name in record.locks.items() if fingerprint_at(root / name) == fingerprint)
        return {*record.paths, *locks, *self._prepared_paths()}

    def add_prepared(self, names: Iterable[str]) -> None:
        self._prepared.write_text(json.dumps(sorted({*self._prepared_paths(), *names})))

    def _prepared_paths(self) -> list[str]:
        with suppress(OSError, ValueError, TypeError):
            return list(map(str, json.loads(self._prepared.read_bytes())))
        return []

    @property
    def record(self) -> Record:
        """Read each time, since the app may have deleted it."""
        with suppress(OSError, ValueError, TypeError):
            return Record(**json.loads((self.folder / RECORD).read_bytes()))
        return Record()

    @property
    def key(self) -> str | None:
        """None unless all of it is still there."""
        record = self.record
        paths = [self.folder / record.witness, *(self._workspace.root / name for name in record.paths)]
        return record.key if all(map(os.path.lexists, paths)) else None

    def save(self, record: Record) -> None:
        self.folder.mkdir(exist_ok=True)
        (self.folder / RECORD).write_text(json.dumps(asdict(record)))

    def environment(self) -> dict[str, str]:
        record = self.record
        if not record.origin:
            return {}
        places = {"DEPS": self.folder, "PROJECT": self._workspace.root / record.folder}
        env = {name: Template(value).safe_substitute(places) for name, value in record.env.items()}
        path = os.pathsep.join(filter(None, [env.get("PATH"), str(self.folder / "bin"), os.environ["PATH"]]))
        return env | {"PATH": path, "REFLEXBOX_DEPS": str(self.folder)}

    def stock(self, key: str) -> Path:
        return self.folder.with_name(f"stock-{key}")

    def stocks(self) -> list[Path]:
        return list(self.folder.parent.glob(self.stock("*").name))

    def shelve(self, key: str) -> Path:
        record, stock, root = self.record, self.stock(key), self._workspace.root
        (self.folder / (witness := f".{key}")).touch()
        self.save(replace(record, origin=str(root.parent), witness=witness))
        for name in record.paths:
            move(root / name, stock / root.name / name)
        move(self.folder, stock / self.folder.name)
        return stock

    def adopt(self, key: str) -> None:
        """Put a stock in place of the present install. The project's own files are never replaced."""
        stock, locks = self.stock(key), self.record.locks
        for name in self.record.paths:
            remove(self._workspace.place(name))
        remove(self.folder)
        move(stock / self.folder.name, self.folder)
        record, placed = self.record, []
        for name in record.paths:
            target = self._workspace.place(name)
            if target and target.name == "node_modules":  # left behind when the record was deleted
                remove(target)
            if target and not os.path.lexists(target):
                move(stock / self._workspace.root.name / name, target)
                placed.append(name)
        self._relocate(record.origin)
        record.key, record.paths, record.locks = key, placed, locks | record.locks
        self.save(record)

    def _relocate(self, origin: str) -> None:
        """Containers all have one path; the local runtime's sandboxes each have their own."""
        old, new = os.fsencode(origin), os.fsencode(self.folder.parent)
        for pattern in KNOW_THEIR_PLACE if old != new else ():
            for path in self.folder.glob(pattern):
                if path.is_file() and not path.is_symlink() and b"\0" not in (data := path.read_bytes()):
                    path.write_bytes(data.replace(old, new))


def paths_in(root: Path, unopened: Collection[str]) -> dict[Path, bool]:
    """Every path under the root, and whether it is a folder that was looked into."""
    found: dict[Path, bool] = {}
    for folder, folders, files in os.walk(root):
        found |= {Path(folder, name): False for name in folders + files}
        found[Path(folder)] = True
        folders[:] = [name for name in folders if os.path.relpath(Path(folder, name), root) not in unopened]
    return found


def new_paths(folder: Path, before: dict[Path, bool]) -> Iterator[Path]:
    """The topmost paths that are new."""
    for path in folder.glob("*"):
        if path not in before:
            yield path
        elif before[path]:
            yield from new_paths(path, before)


def reused(top: str, kind: str = "downloads") -> list[str]:
    """The paths under one of the sandbox's folders that the next install may start from."""
    return [name for each in known("installers").values() for name in each.get(kind, ()) if name.startswith(f"{top}/")]


def move(source: Path, target: Path) -> None:
    if os.path.lexists(source) and not os.path.lexists(target):
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(source, target)  # an overlay refuses to rename a folder whose path is long


def remove(path: Path | None) -> None:
    if path and path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    elif path:
        path.unlink(missing_ok=True)
