"""Which of the workspace's files are the project: not what is ignored, cached or installed."""

import asyncio
import os
import re
import stat
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from reflexbox.files.trees import folders_of, in_git, nearby
from reflexbox.sandbox import git

BY_PRODUCT = re.compile(
    r"__pycache__|node_modules|\.(venv|tox|nox|hypothesis|next|nuxt|turbo|pnpm-store|coverage|eslintcache)"
    r"|\.\w+[-_]cache|.*\.(pyc|egg-info|tsbuildinfo)|\.reflexbox-\w+"
)
SIGNS = {"pyvenv.cfg", "CACHEDIR.TAG", "project.assets.json"}
"""A folder that holds one of these was made by a tool."""
MAX_NEW_FILE_BYTES = 50 << 20
Found = dict[str, os.stat_result]


async def scan(
    root: Path, tracked: list[str], max_bytes: int, max_files: int, installed: Collection[str]
) -> tuple[Found, list[str]]:
    """The project's files, and the names of those past the limits. As in git, a tracked file is never ignored."""
    found = await asyncio.to_thread(_present, root, tracked)
    known, left_out, folders, has_rules = set(found), [], [""], False
    absent = set(tracked) - known
    needed = {folder for name in absent for folder in folders_of(name)}
    while folders and len(found) <= max_files:
        level = await asyncio.to_thread(_entries, root, folders, known | {*installed})
        has_rules = has_rules or any(os.path.isfile(root / folder / ".gitignore") for folder in folders)
        for name in await git.ignored(root, list(level)) if has_rules and level else ():
            # What stands in a tracked file's way would be lost when that file comes back.
            if name in level and not (name in needed and _is_file(level[name])) and absent.isdisjoint(_path_to(name)):
                del level[name]
        folders = [f"{name}/" for name, facts in level.items() if stat.S_ISDIR(facts.st_mode)]
        found |= {name: facts for name, facts in level.items() if _is_file(facts)}
    for name, facts in list(found.items()):
        if max_files and facts.st_size <= (max_bytes if name in known else min(max_bytes, MAX_NEW_FILE_BYTES)):
            max_bytes, max_files = max_bytes - facts.st_size, max_files - 1
        else:
            left_out.append(name)
            del found[name]
    return found, left_out + folders


def _path_to(name: str) -> list[str]:
    return [name, *folders_of(name)]


def _is_file(facts: os.stat_result) -> bool:
    return stat.S_ISREG(facts.st_mode) or stat.S_ISLNK(facts.st_mode)


def _open_up(path: str, facts: os.stat_result) -> os.stat_result:
    """An app may take away our right to read a file, or to change a folder. As their owner we can take it back."""
    needed = stat.S_IRWXU if stat.S_ISDIR(facts.st_mode) else stat.S_IRUSR
    if facts.st_mode & needed != needed:
        os.chmod(path, stat.S_IMODE(facts.st_mode) | needed)
    return facts


def _present(root: Path, names: list[str]) -> Found:
    reachable: dict[str, bool] = {}
    top = nearby(root)

    def reach(folder: str) -> bool:
        if folder not in reachable:
            path = os.path.join(top, folder)
            reachable[folder] = False
            if not folder or reach(os.path.dirname(folder)):
                with suppress(OSError):
                    reachable[folder] = stat.S_ISDIR(_open_up(path, os.lstat(path)).st_mode)
        return reachable[folder]

    reach("")
    found = {}
    for name in names:
        with suppress(OSError):
            if reach(os.path.dirname(name)) and _is_file(facts := os.lstat(path := os.path.join(top, name))):
                found[name] = _open_up(path, facts)
    return found


def _entries(root: Path, folders: list[str], known: set[str]) -> Found:
    level, top = {}, nearby(root)
    for folder in folders:
        with suppress(OSError):  # the app goes on while we look
            entries = sorted(os.scandir(f"{top}/{folder}"), key=lambda entry: entry.name)
            if folder and any(entry.name in SIGNS for entry in entries):
                continue
            for entry in entries:
                name = folder + entry.name
                if name not in known and not (BY_PRODUCT.fullmatch(entry.name) or in_git(entry.name)):
                    with suppress(OSError):
                        level[name] = _open_up(entry.path, entry.stat(follow_symlinks=False))
    return level
