"""Reads off a workspace what it needs installed, by the table in `installers.toml`."""

import os
import re
import shutil
import sys
import tomllib
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from fnmatch import translate
from functools import cache
from pathlib import Path
from typing import Any

from reflexbox.sandbox import scanning
from reflexbox.sandbox.workspace import Workspace
from reflexbox.wire.files import Tree, read_content

INCLUDED = re.compile(r"^[ \t]*(?:-[rc]|--requirement|--constraint)[ \t=]*(\S+)", re.MULTILINE)


@dataclass(frozen=True)
class Step:
    name: str
    folder: str
    script: str


@cache
def table() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("installers.toml").read_text(encoding="utf-8"))


def text_of(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else ""


def choose(workspace: Workspace, place: str, language: str, setup: str | None, ours: Collection[str]) -> Step | None:
    """The nearest manifest that has a lock file or heads a monorepo; else the nearest manifest.

    `ours` are the paths that an earlier install made, which say nothing about the project.
    """

    def is_theirs(path: Path) -> bool:
        return path.exists() and workspace.name(path) not in ours

    if setup is not None:
        return Step("the setup command", ".", setup) if setup.strip() else None
    fitting = [
        ("lock" not in installer and not installer.get("top"), folder, installer)
        for folder in workspace.around(place)
        for installer in table().get(language, {}).get("installers", ())
        if any(
            re.search(installer.get("wants", ""), text_of(path), re.M) for path in folder.glob(installer["manifest"])
        )
        and ("lock" not in installer or is_theirs(folder / installer["lock"]))
    ]
    if not fitting:
        return None
    _, folder, installer = min(fitting, key=lambda found: found[0])
    if (
        "vendored" in installer
        and is_theirs(vendored := folder / installer["vendored"])
        and any(vendored.glob("[!.]*"))
    ):
        return None
    return Step(installer["name"], workspace.name(folder), installer["run"])


def among_inputs(names: Iterable[str], language: str) -> list[str]:
    patterns = table().get(language, {}).get("inputs", ())
    wanted = re.compile("|".join(translate(f"*/{pattern}") for pattern in patterns) or "$^")
    return [name for name in names if wanted.match(f"/{name}")]


async def inputs(workspace: Workspace, place: str, language: str, setup: str | None, ours: Collection[str]) -> Tree:
    """The files that decide what is installed. Those near the entry count even if they are ignored."""
    root = workspace.root
    project, _ = await scanning.scan(root, [], sys.maxsize, sys.maxsize, ours)
    near = [str(path.relative_to(root)) for folder in workspace.around(place) for path in folder.glob("*")]
    named = [*among_inputs({*project, *near}, language), *re.findall(r"[\w./-]{1,200}", setup or "")]
    paths, found = [root / name for name in named], {}
    while paths:
        path = Path(os.path.realpath(paths.pop()))
        if path.is_relative_to(root) and (name := str(path.relative_to(root))) not in found and name not in ours:
            if content := read_content(path):
                found[name] = content.fingerprint
            if path.suffix in (".txt", ".in"):
                paths += [path.parent / included for included in INCLUDED.findall(text_of(path))]
    return found


def toolchain_stamp(language: str) -> str:
    """Tells one build of a toolchain from another, whether it is ours, an image's or the machine's."""
    program = shutil.which(table().get(language, {}).get("program", "bash"))
    if not program:
        return ""
    facts = os.stat(program)
    return f"{os.uname().machine} {os.path.realpath(program)} {facts.st_size} {facts.st_mtime:.0f}"
