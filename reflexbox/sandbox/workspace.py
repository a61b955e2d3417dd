"""The sandbox's copy of the project, and the rule that no path leads out of it."""

import os
from contextlib import suppress
from pathlib import Path, PurePosixPath

from reflexbox.errors import Code, Problem
from reflexbox.wire.files import EXECUTABLE, SYMLINK, Content


def readable(name: str | bytes) -> str:
    """A file name as text, even when it is not UTF-8."""
    return os.fsencode(name).decode(errors="replace")


class Workspace:
    def __init__(self, root: Path) -> None:
        self.root = root

    def resolve(self, path: str) -> Path:
        """Where `path` leads once every link is followed."""
        found = Path(os.path.realpath(self.root / path))
        if not found.is_relative_to(self.root):
            raise Problem(Code.DENIED, f"{path} is outside the workspace. Give a path from the project's root.")
        return found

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
        """Replace what is at `path`, or delete it along with the folders that this leaves empty."""
        path.unlink(missing_ok=True)
        if content is None:
            with suppress(OSError):
                for folder in path.relative_to(self.root).parents[:-1]:
                    (self.root / folder).rmdir()
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        if content.mode == SYMLINK:
            os.symlink(content.data, path)
        else:
            path.write_bytes(content.data)
            if content.mode == EXECUTABLE:
                path.chmod(0o755)
