"""The sandbox's copy of the project, the seal that proves who filled it, and the rule that no path leads out."""

import asyncio
import os
import shutil
from contextlib import suppress
from pathlib import Path, PurePosixPath

from reflexbox.errors import Code, Problem
from reflexbox.files.folder import STAGE, Folder
from reflexbox.files.moves import Moves
from reflexbox.files.trees import readable


class Workspace(Folder):
    """Its `seal` is the number of the orchestrator's last write to it, and is committed with that write.

    A folder that nobody has filled has the seal 0, and so has one that was put in the place of the filled one.
    """

    def __init__(self, root: Path) -> None:
        super().__init__(root, disposable=True)
        self.turn = asyncio.Lock()
        """Held to write the project as a whole, or to read it so."""
        self.seal = 0
        self._seal_file = root.parent / "seal"
        self._held: int | None = None
        """The folder, kept open so that no other can get its inode."""

    def open(self) -> None:
        """Take over from the last supervisor, and take back a write in which it died."""
        if self.root.is_dir():
            with suppress(OSError, ValueError):
                self.seal = int(self._seal_file.read_text())
            for stage in self.root.parent.glob(f"{STAGE}*"):
                with suppress(Exception):  # the app may have written anything there
                    self._settle(Moves(self.root, stage, stage))
        self.mend()

    def mend(self) -> None:
        """The app can remove the folder, or put something else in its place."""
        mend_folder(self.root)
        if self._held is not None and not os.path.samestat(os.fstat(self._held), self.root.stat()):
            os.close(self._held)
            self._held, self.seal = None, 0
        if self._held is None:
            self.root.chmod(self.root.stat().st_mode | 0o700)
            self._held = os.open(self.root, os.O_RDONLY)
            self._save_seal()
        elif not self._seal_file.exists():
            self._save_seal()

    def become(self, filled: Path, seal: int) -> None:
        """Take the files of another folder. This one is empty."""
        with self._moves() as moves:
            self._move_in(filled)
            moves.commit({"seal": seal})

    def resolve(self, path: str) -> Path:
        """Where `path` leads once every link is followed."""
        found = Path(os.path.realpath(self.root / path))
        if not found.is_relative_to(self.root):
            raise Problem(Code.DENIED, f"{path} is outside the workspace. Give a path from the project's root.")
        return found

    def around(self, path: str) -> list[Path]:
        """The path and the folders above it, up to the root."""
        found = self.resolve(path)
        return [folder for folder in (found, *found.parents) if folder.is_relative_to(self.root)]

    def name(self, path: Path) -> str:
        return readable(str(path.relative_to(self.root)))

    def place(self, name: str) -> Path | None:
        """Where a project's own file goes. None if the way there runs through a link."""
        parts = PurePosixPath(name).parts
        if not parts or name.startswith("/") or ".." in parts:
            raise Problem(Code.INVALID, f"{name} is not a path inside the project.")
        path = self.root / name
        return path if os.path.realpath(path.parent) == str(path.parent) else None

    def _settle(self, moves: Moves) -> None:
        moves.settle()
        if seal := (moves.outcome() or {}).get("seal"):
            self.seal = int(seal)
            self._save_seal()
        shutil.rmtree(moves.stage, ignore_errors=True)

    def _save_seal(self) -> None:
        with suppress(OSError):  # on a full disk the seal falls behind, and so nothing is taken for deleted
            (draft := self._seal_file.with_suffix(".new")).write_text(str(self.seal))
            draft.replace(self._seal_file)


def mend_folder(folder: Path) -> None:
    if folder.is_symlink() or folder.is_file():
        folder.unlink()
    folder.mkdir(parents=True, exist_ok=True)
