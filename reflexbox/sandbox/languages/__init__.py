"""How a launch becomes a command. Each language is one module here, named as in `wire/languages.py`."""

import importlib
import os
import shlex
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol, cast

from reflexbox.errors import Code, Problem
from reflexbox.sandbox.building import Build
from reflexbox.sandbox.workspace import Workspace
from reflexbox.wire.languages import language_of_entry, language_of_file, language_of_manifest

COMMANDS = {
    "node": ("node", "npm", "npx", "pnpm", "yarn"),
    "python": ("python", "python3", "uv", "pytest"),
    "go": ("go",),
    "rust": ("cargo", "rustc"),
    "dotnet": ("dotnet",),
}


@dataclass(frozen=True)
class Launch:
    entry: str | None
    command: str | None
    args: list[str]
    node_args: list[str]
    cwd: str
    interactive: bool
    setup: str | None = None
    image: str | None = None


@dataclass(frozen=True)
class Plan:
    title: str
    argv: list[str]
    cwd: Path
    env: dict[str, str] = field(default_factory=dict)
    build: Callable[[Build], Awaitable[list[str]]] | None = None
    """A compiled language's `build`. It gives the command that takes the place of `argv`, arguments aside."""


class Language(Protocol):
    def command(self, entry: Path, cwd: Path, launch: Launch) -> list[str]:
        """How to run `entry`, a file or a folder, from `cwd`. The app's arguments are added after it."""


def recognise(workspace: Workspace, launch: Launch) -> str:
    """The entry's language, else the command's, else that of the nearest manifest, else of the files at hand."""
    place = workspace.resolve(launch.entry or launch.cwd)
    if place.is_file() and not launch.command:
        return language_of_entry(place.name)
    words = [*(launch.command or "").split(), place.name]
    named = (name for word in words for name, commands in COMMANDS.items() if word in commands)
    clues = (
        *named,
        *map(language_of_file, words),
        *map(language_of_manifest, workspace.around(launch.entry or launch.cwd)),
        *(language_of_file(path.name) for path in sorted(place.glob("*"))),
    )
    return next((clue for clue in clues if clue not in (None, "base")), None) or "base"


def plan(workspace: Workspace, launch: Launch) -> Plan:
    entry, cwd = workspace.resolve(launch.entry or launch.cwd), workspace.resolve(launch.cwd)
    if not entry.exists():
        raise Problem(Code.NOT_FOUND, f"{launch.entry or launch.cwd} is not in the workspace.")
    if entry.is_dir():
        cwd = entry
    if launch.command:
        line = " ".join([launch.command, *map(shlex.quote, launch.args)])
        return Plan(line, ["bash", "-c", line], cwd)
    language = cast(Language, importlib.import_module(f"{__name__}.{recognise(workspace, launch)}"))
    command = language.command(entry, cwd, launch)
    # A language with a `builder` compiles only some of its commands.
    build = language.builder(command, cwd) if hasattr(language, "builder") else getattr(language, "build", None)
    argv = [*command, *launch.args]
    return Plan(shlex.join(argv), argv, cwd, build=build)


def relative(path: Path, cwd: Path) -> str:
    """A path as a person would type it, which no program can take for an option."""
    name = os.path.relpath(path, cwd)
    return f"./{name}" if name.startswith("-") else name


def usual_entry(folder: Path, names: tuple[str, ...]) -> Path:
    for name in names:
        if (folder / name).is_file():
            return folder / name
    raise Problem(Code.INVALID, "Cannot tell how to start this folder. Name a file in it, or use --command.")
