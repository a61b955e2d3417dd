"""A session's marks and checkpoints, in a bare git repository that no sandbox can reach.

A state of the project is a commit with no parent and no date, so equal states have equal ids. Bytes go in and out
unfiltered, and no configuration or `.gitattributes` is read.
"""

import asyncio
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from reflexbox.errors import Code, Problem
from reflexbox.files.trees import Content, Tree, readable
from reflexbox.models.changes import Checkpoint
from reflexbox.orchestrator.settings import ServerSettings
from reflexbox.settings import data_dir

BASELINE = "refs/marks/baseline"
"""The project as the session began, unless a person has moved it."""
SYNCED = "refs/marks/synced"
"""The project as the user's machine last had it."""
LATEST = "refs/marks/latest"
"""The workspace as it was last seen or written, from which a lost one is filled again."""
SHOWN, OFFERED = "refs/marks/shown", "refs/marks/offered"
"""The states that a client was last given to look at, and to write itself."""
DATA, FIRST_DATA, UNMIGRATED = "refs/marks/data", "refs/marks/first-data", "refs/marks/unmigrated-data"
"""The databases: as last seen or written; once the app had first started; the newest that fit the baseline's code."""
SYNCS = "refs/syncs"
"""The states that the sync mark has moved to, by number."""
UNDOS = "refs/undos"
"""Those of them that take an apply back."""
UPLOADS = "refs/uploads"
"""By its name, the files of the upload in the cache that the session began from."""
CHECKPOINTS = "refs/checkpoints"
PINNED = "refs/pinned"
SEAL, SIZE, FORMAT = "seal", "size", "format"
"""Notes: the number of the last write to the workspace, the bytes that the last pruning left, and our version."""
LOCK = "vaults.lock"
"""In the data folder. Held to prune any vault, or to copy them all."""
CONFIG = """[core]
bare = true
compression = 1
fsync = none
protectHFS = false
protectNTFS = false
[user]
name = Reflexbox
email = reflexbox@localhost
"""
REMEMBERED = 6
FEW_FILES = 500


def vaults() -> Path:
    return data_dir() / "vaults"


def blob(fingerprint: str) -> str:
    return fingerprint.partition(" ")[2]


class Vault:
    def __init__(self, session_id: str, settings: ServerSettings) -> None:
        self.folder = vaults() / session_id
        self.limits = settings.project_limits
        self.max_bytes = settings.max_vault_mb << 20
        self.max_data_bytes = settings.max_data_mb << 20
        self.readers = 0
        self.lock = asyncio.Lock()
        """Held from reading the workspace or a mark until the last change that rests on it. Only `changes` takes it."""
        self.settling = asyncio.Lock()
        """Held to write to the workspace or to compare seals. A wake takes it, so it is never held to wait for one."""
        self.has_grown = False
        self._trees: dict[str, Tree] = {}
        self._roots: dict[str, str] = {}
        """The tree object of each of the newest states."""
        self._destroyed = False

    async def git(self, *args: str, stdin: bytes = b"") -> bytes:
        return (await asyncio.to_thread(self._run, *args, input=stdin)).stdout

    @contextmanager
    def unpruned(self) -> Iterator[None]:
        """For work that reads contents which no mark names, and is too long to hold the lock."""
        self.readers += 1
        try:
            yield
        finally:
            self.readers -= 1

    @property
    def seal(self) -> int:
        return int(self.mark(SEAL) or 0)

    @property
    def latest(self) -> str | None:
        return self.mark(LATEST) or self.mark(SYNCED)

    def mark(self, name: str) -> str | None:
        """A ref or a note. Refs are never packed here, so each is a file."""
        path = self.folder / name
        return path.read_text().strip() if path.exists() else None

    async def move(self, name: str, state: str) -> None:
        """What `git update-ref` does, without starting it."""
        if self.mark(name) != state:
            with self.create(f"{name}.lock") as draft:
                draft.write(f"{state}\n".encode())
            (self.folder / f"{name}.lock").replace(self.folder / name)

    def create(self, name: str) -> IO[bytes]:
        self._prepare()
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        self.drop(name)  # one that a crash left may be shared with a fork
        return (self.folder / name).open("wb")

    def drop(self, *names: str) -> None:
        for name in names:
            (self.folder / name).unlink(missing_ok=True)

    async def begin(self, state: str) -> None:
        await self.move(SIZE, str(await self.size()))
        for mark in (BASELINE, LATEST, SYNCED):
            await self.move(mark, state)

    async def pin(self, *states: str) -> None:
        """Keep states that a record outside the vault names, such as a proof or a review."""
        for state in states:
            await self.move(f"{PINNED}/{state}", state)

    async def move_sync(self, state: str, *, undo: bool = False) -> None:
        if state != self.mark(SYNCED):
            number = self.count(SYNCS) + 1
            for refs in (UNDOS, SYNCS) if undo else (SYNCS,):
                await self.move(f"{refs}/{number}", state)
            await self.move(SYNCED, state)

    def numbers(self, refs: str) -> list[int]:
        return sorted(int(path.name) for path in (self.folder / refs).glob("*[0-9]"))

    def count(self, refs: str) -> int:
        """How many there have been of a kind of refs that is numbered from 1. The newest is never dropped."""
        return max(self.numbers(refs), default=0)

    async def checkpoints(self) -> list[Checkpoint]:
        """Newest first. Each is a commit whose parents are the workspace and the sync mark of its time."""
        rows = await self.git("for-each-ref", "--sort=-version:refname", "--format=%(subject)", CHECKPOINTS)
        return [Checkpoint.model_validate_json(row) for row in rows.splitlines()]

    async def states(self) -> list[str]:
        rows = (await self.git("cat-file", "--batch-all-objects", "--batch-check")).decode().splitlines()
        return [row.split()[0] for row in rows if " commit " in row]

    async def size(self) -> int:
        """In bytes."""
        facts = dict(row.split(": ") for row in (await self.git("count-objects", "-v")).decode().splitlines())
        return (int(facts["size"]) + int(facts["size-pack"]) + int(facts["size-garbage"])) << 10

    async def collect(self) -> int:
        """Remove all that no ref leads to, and return the size that is left."""
        self.drop("refs/newest")
        try:
            await self.git("repack", "-a", "-d", "-n", "-q", "--window=0", "--no-write-bitmap-index")
            await self.git("prune")
        finally:
            self._trees = {}
        return await self.size()

    async def check(self, state: str) -> str:
        """For an id that a client gave."""
        if b" commit " not in await self.git("cat-file", "--batch-check", stdin=state.encode()):
            raise Problem(Code.NOT_FOUND, f"This session has had no state {state}, or no longer keeps it.")
        return state

    async def tree(self, state: str | None) -> Tree:
        if state is None:
            return {}
        if (tree := self._trees.pop(state, None)) is None:
            rows = (await self.git("ls-tree", "-r", "-z", state)).split(b"\0")[:-1]
            pairs = (os.fsdecode(row).split("\t", 1) for row in rows)
            tree = {name: facts.replace(" blob", "") for facts, name in pairs}
        self._trees = dict([*self._trees.items(), (state, tree)][-REMEMBERED:])
        return tree

    async def identify(self, tree: Tree) -> str:
        """The id of the state with these files, or "" if there cannot have been one."""
        known = self._remembered(tree)
        return known or ("" if await self.lacking(tree) else await self.save(tree))

    async def save(self, tree: Tree) -> str:
        """The id of the state with these files, whose contents are here already."""
        if known := self._remembered(tree):
            return known
        if len(tree) > FEW_FILES and self._trees:
            state, near = list(self._trees.items())[-1]
            if len(edits := near.items() ^ tree.items()) < len(tree):
                return await self.amend(state, {name: tree.get(name) for name, _ in edits})
        return await self._commit(tree)

    async def amend(self, state: str, edits: Mapping[str, str | None]) -> str:
        """As `save`, for a state with a few files replaced or, by None, deleted. Its cost is theirs alone."""
        root = self._roots.get(state) or (await self.git("rev-parse", f"{state}^{{tree}}")).decode().strip()
        deleted = {name: None for name, fingerprint in edits.items() if not fingerprint}  # first, to make way
        return await self._commit({"": f"040000 {root}", **deleted, **edits})

    async def _commit(self, files: Mapping[str, str | None]) -> str:
        script = [b"commit refs/newest\nmark :1\ncommitter Reflexbox <> 0 +0000\ndata 0\n"]
        for name, fingerprint in files.items():
            quoted = os.fsencode(name).replace(b"\\", b"\\\\").replace(b'"', b'\\"').replace(b"\n", b"\\n")
            script.append(b'%s "%s"\n' % (f"M {fingerprint}".encode() if fingerprint else b"D", quoted))
        script.append(b'\nget-mark :1\nls :1 ""\n')
        state, *_, root = (await self.git("fast-import", "--quiet", "--force", stdin=b"".join(script))).decode().split()
        self._roots = dict([*self._roots.items(), (state, root)][-REMEMBERED:])
        return state

    async def keep(self, files: Iterable[tuple[str, Content]], *, compress: bool = True) -> Tree:
        """Store the contents. Their fingerprints are our own reading, whatever the sender claimed."""

        def store() -> Tree:
            tree = {}
            with self.spool() as script:
                for name, content in files:
                    tree[name] = content.fingerprint
                    script.writelines([b"blob\ndata %d\n" % len(content.data), content.data, b"\n"])
                script.seek(0)
                self._run("fast-import", "--quiet", "--depth=0", stdin=script, level=int(compress))
            return tree

        self.has_grown = True
        return await asyncio.to_thread(store)

    async def lacking(self, tree: Tree) -> list[str]:
        """The files whose contents are not here."""
        here = await self.sizes(tree)
        return [name for name in tree if name not in here]

    async def sizes(self, tree: Tree) -> dict[str, int]:
        """Of the files whose contents are here."""
        answers = (await self.git("cat-file", "--batch-check", stdin=_lines(tree))).splitlines() if tree else []
        return {name: int(row.split()[2]) for name, row in zip(tree, answers, strict=True) if b" blob " in row}

    def contents(self, tree: Tree) -> Iterator[tuple[str, Content]]:
        """One file in memory at a time. This blocks, so iterate on a thread."""
        with self.spool() as wanted:
            wanted.write(_lines(tree))
            wanted.seek(0)
            with subprocess.Popen(**self._command("cat-file", "--batch", "--buffer"), stdin=wanted) as git:
                assert git.stdout
                for name, fingerprint in tree.items():
                    size = int(found[2]) if len(found := git.stdout.readline().split()) == 3 else -1
                    if size < 0 or len(data := git.stdout.read(size)) < size:
                        raise Problem(Code.INTERNAL, f"The vault cannot give the content of {readable(name)}.")
                    git.stdout.read(1)
                    yield name, Content(fingerprint.split()[0], data)

    def contents_of(self, tree: Tree, names: list[str]) -> Iterator[tuple[str, Content]]:
        return self.contents({name: tree[name] for name in names}) if names else iter(())

    def merge_text(self, base: bytes, ours: bytes, theirs: bytes) -> bytes | None:
        """None if the edits clash, or the file is binary. This blocks."""
        with tempfile.TemporaryDirectory(dir=self.folder) as folder:
            sides = {f"{folder}/ours": ours, f"{folder}/base": base, f"{folder}/theirs": theirs}
            for path, data in sides.items():
                Path(path).write_bytes(data)
            merged = self._run("merge-file", "-p", *sides, check=False)
        return None if merged.returncode else merged.stdout

    def spool(self) -> IO[bytes]:
        vaults().mkdir(mode=0o700, parents=True, exist_ok=True)
        return tempfile.TemporaryFile(dir=vaults())

    async def copy_from(self, folder: Path) -> None:
        """Git replaces its files and never rewrites one, so hard links make a copy that costs nothing."""
        await asyncio.to_thread(shutil.copytree, folder, self.folder, copy_function=os.link)

    async def destroy(self, keep_at: Path | None = None) -> None:
        self._destroyed = True
        async with self.lock:
            if keep_at:
                self.folder.rename(keep_at)
            await asyncio.to_thread(shutil.rmtree, self.folder, ignore_errors=True)

    def _remembered(self, tree: Tree) -> str | None:
        return next((state for state, files in self._trees.items() if files == tree), None)

    def _prepare(self) -> None:
        if self._destroyed:
            raise Problem(Code.NOT_FOUND, f"Session {self.folder.name} was removed.")
        if not (self.folder / "HEAD").exists():
            for needed in ("objects", "refs"):
                (self.folder / needed).mkdir(parents=True, exist_ok=True)
            (self.folder / "config").write_text(CONFIG)
            (self.folder / FORMAT).write_text("2\n")
            (self.folder / "HEAD").write_text("ref: refs/heads/none\n")

    def _command(self, *args: str, level: int = 1) -> dict[str, Any]:
        self._prepare()
        if not (git := shutil.which("git")):
            raise Problem(Code.UNAVAILABLE, "Changes are tracked with git. Install it where the server runs.")
        env = {"GIT_DIR": str(self.folder), "GIT_CONFIG_NOSYSTEM": "1", "GIT_ATTR_NOSYSTEM": "1", "LC_ALL": "C"}
        argv = [git, "-c", f"core.compression={level}", *args]
        return {"args": argv, "cwd": self.folder, "env": env, "stdout": subprocess.PIPE}

    def _run(
        self, *args: str, check: bool = True, level: int = 1, **streams: Any
    ) -> subprocess.CompletedProcess[bytes]:
        done = subprocess.run(**self._command(*args, level=level), stderr=subprocess.PIPE, check=False, **streams)
        if check and done.returncode:
            raise Problem(Code.INTERNAL, f"git {args[0]} failed: {done.stderr.decode(errors='replace').strip()[:500]}")
        return done


def _lines(tree: Tree) -> bytes:
    return "".join(f"{blob(fingerprint)}\n" for fingerprint in tree.values()).encode()
