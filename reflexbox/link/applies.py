"""The user's own folder. An apply to it is journalled, and what it replaces is kept so that it can be undone.

Each apply has a record in `applies/<project>/` in the data folder. The one under way is called `open`, and the others
by the time at which they ended.
"""

import hashlib
import os
import shutil
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from reflexbox import local_server
from reflexbox.errors import Code, Problem
from reflexbox.files.folder import STAGE, Folder, Staged
from reflexbox.files.moves import Moves, fingerprint_at, give_owner
from reflexbox.files.trees import SYMLINK, Content, read_content
from reflexbox.link.databases import read_committed
from reflexbox.settings import DAY, Settings, data_dir

Edits = dict[str, list[str | None]]
"""Each file's fingerprint before and after, or None where there was no file."""


class Undone(NamedTuple):
    session: str
    files: list[str]
    edited: list[str]
    """The files that were left alone, because they have been edited since the apply."""
    originals: Path
    """Holds every file as it was before the apply."""


class OwnFolder(Folder):
    def __init__(self, root: Path) -> None:
        super().__init__(root)
        self._name = f"applies/{hashlib.sha256(os.fsencode(root)).hexdigest()[:16]}"
        self.records = data_dir().resolve() / self._name
        self._open = self.records / "open"
        self._thread = threading.local()
        self._undoing: Moves | None = None

    @contextmanager
    def steady(self) -> Iterator[None]:
        """No apply is under way in this block, in any process, and one that was cut short has been taken back."""
        with ExitStack() as turn:
            if not getattr(self._thread, "has_turn", False):
                if not self.root.is_dir():
                    raise Problem(
                        Code.NOT_FOUND,
                        f"The project's folder {self.root} is gone. If you moved it, move it back, or run "
                        "`reflexbox diff SESSION | git apply` in its new place. `reflexbox ls` lists the sessions.",
                    )
                turn.enter_context(local_server.in_turn(f"{self._name}.lock"))
                self._thread.has_turn = True
                turn.callback(delattr, self._thread, "has_turn")
                self._conclude()
            yield

    def _read(self, path: str) -> Content | None:
        return read_committed(path)

    def newest(self) -> Path | None:
        """The record of the newest apply that stands."""
        with self.steady():
            undone = set()
            for record in sorted(self.records.glob("[0-9]*"), reverse=True):
                outcome = self._moves_of(record).outcome()
                if outcome and "undoes" in outcome:
                    undone.add(outcome["undoes"])
                elif outcome and record.name not in undone:
                    return record
        return None

    def files_of(self, record: Path) -> list[str]:
        return sorted((self._moves_of(record).outcome() or {})["edits"])

    def undo(self, session: str | None = None) -> Undone:
        """Put back what the newest apply replaced or deleted, and remove what it added."""
        with self.steady():
            forget_old_applies()
            if not (record := self.newest()):
                days = Settings.load().keep_days
                raise Problem(Code.NOT_FOUND, f"{self.root} has had no apply to undo in the last {days} days.")
            applied = self._moves_of(record)
            outcome: dict[str, Any] = applied.outcome() or {}
            if session not in (None, outcome["session"]):
                raise Problem(Code.CONFLICT, f"The last apply here was session {outcome['session']}'s. Undo it first.")
            edits: Edits = outcome["edits"]
            present = {name: fingerprint_at(self.root / name) for name in edits}
            expected = {name: new for name, (_, new) in edits.items() if present[name] == new}
            edited = [name for name, (old, new) in edits.items() if present[name] not in (old, new)]
            files = ((name, _original(applied, name)) for name in expected if edits[name][0])
            added = [name for name in expected if not edits[name][0]]
            self._undoing = applied
            try:
                self.change(files, added, expected, session=outcome["session"], undoes=record.name)
            finally:
                self._undoing = None
        return Undone(outcome["session"], sorted(expected), sorted(edited), applied.original(""))

    def undos(self, session: str) -> dict[str, Edits]:
        """What has been undone of a session's applies and it has not yet heard of, by record, oldest first."""
        with self.steady():
            return {
                note.parent.name: outcome["edits"]
                for note in sorted(self.records.glob(f"*/tell-{session}"))
                if (outcome := self._moves_of(note.parent).outcome())
            }

    def told(self, session: str, records: list[str]) -> None:
        for note in self.records.glob(f"*/tell-{session}"):
            if note.parent.name in records:
                note.unlink()

    @contextmanager
    def _moves(self) -> Iterator[Moves]:
        with self.steady():
            forget_old_applies()
            self._open.mkdir(parents=True)
            try:
                (self._open / "stage").symlink_to(stage := self.root / f"{STAGE}{os.urandom(6).hex()}")
                stage.mkdir()
                (stage / ".gitignore").write_text("*")
                yield self._moves_of(self._open)
            finally:
                self._conclude()

    def _stage(self, path: Path, name: str, content: Content) -> Staged:
        """A file that an undo brings back has the owner, permissions and attributes that it had."""
        staged = super()._stage(path, name, content)
        if self._undoing and content.mode != SYMLINK:
            give_owner(path, self._undoing.original(name))
            shutil.copystat(self._undoing.original(name), path)
        return staged

    def _conclude(self) -> None:
        if not self._open.exists():
            return
        moves = self._moves_of(self._open)
        moves.settle()
        if "undoes" in (outcome := moves.outcome() or {}):
            (self._open / f"tell-{outcome['session']}").touch()
        shutil.rmtree(moves.stage, ignore_errors=True)
        self._open.rename(self.records / str(time.time_ns()))

    def _moves_of(self, record: Path) -> Moves:
        return Moves(self.root, (record / "stage").resolve(), record)


def applied_to(folder: Path) -> OwnFolder | None:
    """The nearest project at or above the folder that has had an apply."""
    return next((own for own in map(OwnFolder, (folder, *folder.parents)) if own.records.exists()), None)


def _original(applied: Moves, name: str) -> Content:
    if not (content := read_content(applied.original(name))):
        raise Problem(Code.NOT_FOUND, f"Nothing was undone: {applied.original(name)} has been removed.")
    return content


def forget_old_applies() -> None:
    """Those of every project, since one that is never opened again would keep its own for ever."""
    oldest = time.time_ns() - Settings.load().keep_days * DAY * 10**9
    for record in (data_dir() / "applies").glob("*/[0-9]*"):
        if int(record.name) < oldest:
            shutil.rmtree(record, ignore_errors=True)
