"""Files that may be read and debugged: the workspace's, and the source of what is installed for it."""

import glob
import os
import shutil
from pathlib import Path

from reflexbox.errors import Problem
from reflexbox.files.trees import readable
from reflexbox.sandbox.dependencies.installed import Installed
from reflexbox.sandbox.workspace import Workspace

INSTALLED = ("python/lib/*/site-packages", "go", "cargo/registry/src/*", "cargo/git/checkouts")
STANDARD = {"python3": ("lib/python3.*/site-packages", "lib/python3.*"), "go": ("src", "go/src")}
"""Below the folder above each program's own."""
DEEPEST_PACKAGE = 4


class Sources:
    def __init__(self, workspace: Workspace, installed: Installed) -> None:
        self._workspace, self._installed = workspace, installed

    def _libraries(self) -> list[Path]:
        found = [path for pattern in INSTALLED for path in self._installed.folder.glob(pattern)]
        # The app can put a link in the place of any of them.
        found = [path for path in found if path.resolve().is_relative_to(self._installed.folder.resolve())]
        for name, patterns in STANDARD.items():
            if program := shutil.which(name):
                found += [path for pattern in patterns for path in Path(program).resolve().parents[1].glob(pattern)]
        return [path.resolve() for path in found]

    def find(self, name: str) -> Path:
        """A library's file is named whole, or as a stack shows it: `flask/app.py`. The workspace's come first."""
        refusal = None
        try:
            if os.path.lexists(own := self._workspace.resolve(name)):
                return own
        except Problem as problem:
            refusal = problem
        for folder in self._libraries():
            for path in (Path(os.path.realpath(each)) for each in (folder / name, *_with_a_version(folder, name))):
                if path.is_relative_to(folder) and os.path.exists(path):
                    return path
        if refusal:
            raise refusal
        return own

    def name(self, path: Path) -> str:
        """From the project's root, or else whole."""
        return self._workspace.name(path) if path.is_relative_to(self._workspace.root) else readable(str(path))


def _with_a_version(folder: Path, name: str) -> list[Path]:
    """Cargo and Go add one to a package's folder. Of several, the last by name."""
    parts = name.split("/")
    for count in range(1, min(len(parts), DEEPEST_PACKAGE) + 1):
        start = glob.escape(f"{folder}/{'/'.join(parts[:count])}")
        if packages := [*glob.glob(f"{start}-[0-9]*.*.[0-9]*/"), *glob.glob(f"{start}@v*/")]:
            return [Path(max(packages), *parts[count:])]
    return []
