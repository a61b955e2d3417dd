"""Shows a session's changes in a terminal."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from reflexbox.cli.starting import say
from reflexbox.client import Client
from reflexbox.errors import Code, Problem
from reflexbox.link.orders import Orders, revive_link

COLOURS = {"+": "green", "-": "red", "@": "cyan"}
UNSEEN = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
"""With these, a change could hide itself from the person who approves it."""
BINARY = re.compile(rb"(?m)^GIT binary patch\n(?:(?!diff --git ).*\n)*")


def visible(text: str) -> str:
    return UNSEEN.sub(lambda found: ascii(found[0])[1:-1], text)


def fetch_patch(client: Client, session: str, changes: dict[str, Any], only: list[str] | None = None) -> bytes:
    span = {"base": changes["base"], "state": changes["state"], "only": only}
    with client.open("GET", f"/sessions/{session}/changes/patch", params=span) as response:
        return response.read()


def from_root(session: str, paths: Iterable[str]) -> list[str]:
    """As git takes them: from the present folder, if that is in the project."""
    orders, here = Orders.load(session), Path.cwd()
    root = orders.project.root.resolve() if orders else here
    start = here if here.is_relative_to(root) else root
    whole = {path: Path(os.path.normpath(start / path)) for path in paths}
    if outside := [path for path, place in whole.items() if not (path and place.is_relative_to(root))]:
        raise Problem(Code.INVALID, f"{outside[0]!r} is not a path in the project.")
    return [place.relative_to(root).as_posix() for place in whole.values()]


def show(patch: bytes) -> None:
    text = BINARY.sub(b"Binary file\n", patch).decode(errors="replace").replace("\r\n", "\n")
    for line in visible(text).splitlines():
        click.secho(line, fg=COLOURS.get(line[:1]), bold=line.startswith("diff --git ") or None)


def catch_up(client: Client, session: str) -> None:
    """Take back an apply that was cut short, and tell the session of one that was undone."""
    with suppress(Problem):  # what needs the project's folder says so itself
        if (orders := Orders.load(session)) and orders.project.folder.undos(session):
            revive_link(client, session)
            client.post(f"/sessions/{session}/sync")


def warn_left_out(changes: dict[str, Any]) -> None:
    for note in changes.get("notes", ()):
        say(visible(note))
    if changes["left_out"]:
        say(visible(f"Too large to track, so left out: {', '.join(changes['left_out'][:10])}"))
