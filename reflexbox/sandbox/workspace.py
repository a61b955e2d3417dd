"""The sandbox's copy of the project, and the rule that no path leads out of it."""

import os
from pathlib import Path, PurePosixPath

from reflexbox.errors import Code, Problem
from reflexbox.wire.files import Content, readable
from reflexbox.wire.folder import Folder

__all__ = ["Workspace", "readable"]


class Workspace(Folder):
    def __init__(self, root: Path) -> None:
        super().__init__(root, disposable=True)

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

    def put(self, path: Path, content: Content | None) -> None:
        """Replace or delete one file."""
        name = str(path.relative_to(self.root))
        self.change([(name, content)] if content else [], [] if content else [name], {})
