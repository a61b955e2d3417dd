"""A project's files for the detectors, where they are not in a folder."""

import os
import posixpath
from collections.abc import Callable, Collection, Iterable
from pathlib import Path

from reflexbox.files.trees import SYMLINK, Content, folders_of
from reflexbox.plan.files import Files, parent

Read = Callable[[list[str]], Iterable[tuple[str, Content]]]
"""The contents of the named files, one at a time."""


class Stored(Files):
    def __init__(self, names: Collection[str], read: Read) -> None:
        super().__init__(Path(os.devnull))
        self._fetch, self._contents = read, dict[str, bytes]()
        kinds = dict.fromkeys(names, False) | {folder: True for name in names for folder in folders_of(name)}
        for name in sorted(kinds):
            self._listings.setdefault(parent(name), {})[posixpath.basename(name)] = kinds[name]

    def listing(self, folder: str) -> dict[str, bool]:
        return self._listings.get(folder, {})

    def fetch(self, names: list[str]) -> None:
        """Many at once cost no more than one."""
        self._contents |= {name: b"" if each.mode == SYMLINK else each.data for name, each in self._fetch(names)}

    def _bytes(self, name: str, most: int) -> bytes:
        if name not in self._contents:
            self.fetch([posixpath.normpath(name)])
        return self._contents.pop(posixpath.normpath(name))[:most]
