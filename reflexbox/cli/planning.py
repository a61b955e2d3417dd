"""The plan on the user's own machine, where it is shown before anything is sent, built or installed."""

import subprocess
import sys
from collections.abc import Collection
from pathlib import Path
from typing import Any

import click

from reflexbox.files.trees import folders_of
from reflexbox.plan.files import Files
from reflexbox.plan.making import make
from reflexbox.plan.model import Launch, Plan
from reflexbox.plan.showing import one_line


def plan_of(root: Path, names: Collection[str], launch: dict[str, Any]) -> Plan:
    """`names` are the files that the sandbox gets."""
    parents = {name.rpartition("/")[0] for name in names}
    folders = parents.union(*map(folders_of, parents))
    return make(Files(root, lambda name: name in names or name in folders), Launch.of(launch))


def settle(root: Path, names: Collection[str], launch: dict[str, Any], known: dict[str, Any]) -> Plan:
    """The plan, and the launch completed with what only this machine knows: a person's choice, and git's version.

    `known` is what else of the session the plan depends on.
    """
    plan = plan_of(root, names, launch | known)
    if plan.undecided and sys.stdin.isatty() and sys.stderr.isatty():
        launch["command"] = _choose(plan)
        plan = plan_of(root, names, launch | known)
    if any(install.asks_git for install in plan.installs):
        launch["revision"] = _described(root)
    return plan


def _choose(plan: Plan) -> str:
    click.echo("Several starts are likely:", err=True)
    for number, start in enumerate(plan.other_starts, 1):
        click.echo(one_line(f"  {number}. {start.line}  ({start.source})"), err=True)
    chosen: int = click.prompt("Which one", type=click.IntRange(1, len(plan.other_starts)), default=1, err=True)
    return plan.other_starts[chosen - 1].line


def _described(root: Path) -> str | None:
    """Without --dirty, for which git would run what the repository's configuration names."""
    argv = ["git", "describe", "--tags", "--long", "--always", "--abbrev=40", "--match=*[0-9]*"]
    try:
        return subprocess.run(argv, cwd=root, capture_output=True, text=True, errors="replace").stdout.strip() or None
    except OSError:
        return None
