"""What `images/toolkit.toml` says, for prompts, docs and checks."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

from reflexbox.settings import read_toml


class Entry(NamedTuple):
    command: str
    package: str
    source: str
    replaces: str
    example: str
    shows: str
    brew: str | None = None


@cache
def entries() -> list[Entry]:
    return [Entry(**facts) for facts in read_toml(Path(__file__).parents[1] / "images/toolkit.toml")["tool"]]


def short_table() -> str:
    rows = (f"| {entry.replaces} | `{entry.command}` |" for entry in entries())
    return "\n".join(["| Instead of | Use |", "|---|---|", *rows])


def guide() -> str:
    return "\n".join(
        f"## {entry.command}\n\nInstead of {entry.replaces}.\n\n```sh\n{entry.example}\n```\n" for entry in entries()
    )
