"""A project's own reflexbox.toml. Whoever wrote the project wrote this, so it can grant nothing."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from reflexbox.errors import Code, Problem
from reflexbox.images.catalog import BASE, PACKAGE, Toolchain
from reflexbox.images.services import Server
from reflexbox.plan.environment import NAME as VARIABLE
from reflexbox.plan.files import Files, Table, strings
from reflexbox.plan.model import Fact, Launch

NAME = "reflexbox.toml"
TEXT, LIST, EITHER, TABLE = "a string", "a list of strings", "a string or a list of strings", "a table of strings"
KEYS = {
    "entry": TEXT,
    "command": TEXT,
    "setup": TEXT,
    "include": LIST,
    "toolchain": EITHER,
    "packages": LIST,
    "services": LIST,
    "prepare": EITHER,
    "test": TEXT,
    "env": TABLE,
}
FLAGS = {"toolchain": "--toolchain", "packages": "--package", "command": "--command", "setup": "--setup"}


def checked(own: Table, path: str) -> Table:
    for key, value in own.items():
        if key not in KEYS:
            raise Problem(Code.INVALID, f"{path} cannot set {key}, only {', '.join(KEYS)}.")
        if not _is(value, KEYS[key]):
            raise Problem(Code.INVALID, f"{path}: {key} must be {KEYS[key]}.")
    try:
        check(strings(own, "toolchain"), strings(own, "packages"), own.get("env", {}), strings(own, "services"))
    except Problem as problem:
        raise Problem(Code.INVALID, f"{path}: {problem.message}") from None
    return own


def check(toolchains: list[str], packages: list[str], env: dict[str, str], services: Iterable[str] = ()) -> None:
    for name in services:
        Server.named(name)
    for toolchain in map(Toolchain.named, toolchains):
        if toolchain.language != BASE:
            toolchain.constraint()
    for name in packages:
        if not re.fullmatch(PACKAGE, name):
            raise Problem(Code.INVALID, f"{name[:80]!r} is not the name of a Debian package, such as libxml2-dev.")
    for name in env:
        if not re.fullmatch(VARIABLE, name):
            raise Problem(Code.INVALID, f"{name[:80]!r} is not the name of a variable.")


class Own:
    """The launch, with what it leaves open taken from the file."""

    def __init__(self, files: Files, launch: Launch) -> None:
        self._files = files
        self._own = own = checked(files.toml(NAME), NAME)
        check(launch.toolchains, launch.packages, launch.variables, launch.services)
        self.services = (
            [Fact(name, self.source("services", name)) for name in own["services"]] if "services" in own else None
        )
        named = launch.command or launch.entry != "."
        self.launch = replace(
            launch,
            entry=launch.entry if named else own.get("entry", "."),
            command=launch.command if named else own.get("command"),
            setup=own.get("setup") if launch.setup is None else launch.setup,
            toolchains=launch.toolchains or strings(own, "toolchain"),
            packages=[*strings(own, "packages"), *launch.packages],
            prepare=strings(own, "prepare") if launch.prepare is None and "prepare" in own else launch.prepare,
            test=own.get("test") if launch.test is None else launch.test,
            variables=own.get("env", {}) | launch.variables,
        )

    def source(self, key: str, value: str) -> str:
        given = self._own.get(key, [])
        if value in (given.values() if isinstance(given, dict) else [given] if isinstance(given, str) else given):
            return self._files.cite(NAME, key, value[:40])
        return FLAGS.get(key, "the session")


def _is(value: Any, kind: str) -> bool:
    if isinstance(value, str):
        return kind in (TEXT, EITHER) and "\0" not in value
    items = value.values() if isinstance(value, dict) and kind == TABLE else value
    shaped = isinstance(value, dict) if kind == TABLE else isinstance(value, list) and kind in (LIST, EITHER)
    return shaped and all(_is(item, TEXT) for item in items)
