"""The plan on the user's own machine, where it is shown before anything is sent, built or installed."""

import sys
import time
from collections.abc import Collection
from pathlib import Path
from typing import Any

import click

from reflexbox.files.trees import folders_of
from reflexbox.link.repository import ask_git
from reflexbox.plan.files import Files
from reflexbox.plan.making import SETUP, make
from reflexbox.plan.model import Launch, Plan
from reflexbox.plan.showing import one_line

OLD_SECONDS = 365 * 24 * 3600
FIRST_PLAUSIBLE = 1_262_304_000
"""2010. Tools that make a repository reproducibly date its commits 1970 or 1980."""
PYTHONS_FILES = ("*.py", "*requirements*", "*pyproject.toml", "*Pipfile")


def plan_of(root: Path, names: Collection[str], launch: dict[str, Any], **known: Any) -> Plan:
    """`names` are the files that the sandbox gets. The launch of an old project gains its date."""
    parents = {name.rpartition("/")[0] for name in names}
    folders = parents.union(*map(folders_of, parents))
    files, wanted = Files(root, lambda name: name in names or name in folders), launch | known
    plan = make(files, Launch.of(wanted))
    if any(each.language == "python" and each.name != SETUP for each in plan.installs) and (day := _left_on(root)):
        launch["as_of"] = day
        return make(files, Launch.of(wanted | {"as_of": day}))
    return plan


def settle(root: Path, names: Collection[str], launch: dict[str, Any], known: dict[str, Any]) -> Plan:
    """The plan, and the launch completed with what only this machine knows: a person's choice, and git's version.

    `known` is what else of the session the plan depends on.
    """
    plan = plan_of(root, names, launch, **known)
    if plan.undecided and sys.stdin.isatty() and sys.stderr.isatty():
        launch["command"] = _choose(plan)
        plan = plan_of(root, names, launch, **known)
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
    return ask_git(root, "describe", "--tags", "--long", "--always", "--abbrev=40", "--match=*[0-9]*").strip() or None


def _left_on(root: Path) -> str | None:
    """The day of the last commit to Python's files, if that is over a year ago."""
    stamp = ask_git(root, "rev-list", "--max-count=1", "--timestamp", "HEAD", "--", *PYTHONS_FILES).partition(" ")[0]
    is_old = stamp.isdigit() and FIRST_PLAUSIBLE < int(stamp) < time.time() - OLD_SECONDS
    return time.strftime("%Y-%m-%d", time.gmtime(int(stamp))) if is_old else None
