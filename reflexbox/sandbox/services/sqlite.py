"""The app's SQLite databases, which are data though no server holds them."""

import glob
import os
from collections.abc import Collection, Iterable
from pathlib import Path

from reflexbox.files.trees import SQLITE, SQLITE_SIDES, in_git, is_database
from reflexbox.sandbox.scanning import BY_PRODUCT

USUAL = {"$HOME": ("*", ".*/*", ".config/*/*", ".local/share/*/*"), "$TMP": ("*",)}
"""Where apps keep one outside the workspace. Its name starts with that of the place."""
Tables = dict[str, tuple[int, str]]
"""Each one's rows, and a digest that changes with them."""


def find(root: Path, installed: Collection[str]) -> list[str]:
    found = []
    for folder, folders, files in os.walk(root):
        prefix = f"{folder}/"[len(str(root)) + 1 :]
        others = (name for name in folders if not (BY_PRODUCT.fullmatch(name) or in_git(name)))
        folders[:] = [] if "pyvenv.cfg" in files else [name for name in others if prefix + name not in installed]
        found += _among(root, (prefix + name for name in files))
    return sorted(found)


def find_in(place: str, folder: Path) -> list[str]:
    names = (name for pattern in USUAL[place] for name in glob.glob(pattern, root_dir=folder))
    return [f"{place}/{name}" for name in sorted(_among(folder, names))]


def _among(folder: Path, names: Iterable[str]) -> list[str]:
    return [name for name in names if (match := SQLITE.fullmatch(name)) and not match[2] and is_database(folder / name)]


def remove_sides(path: Path) -> None:
    for side in SQLITE_SIDES:
        Path(f"{path}{side}").unlink(missing_ok=True)
