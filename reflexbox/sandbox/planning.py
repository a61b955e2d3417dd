"""The plan of the workspace as it is now."""

from pathlib import Path
from typing import Any

from reflexbox.plan.files import Files
from reflexbox.plan.making import make
from reflexbox.plan.model import Launch, Plan
from reflexbox.sandbox.dependencies.installed import Installed
from reflexbox.sandbox.workspace import Workspace


def plan_of(workspace: Workspace, installed: Installed, launch: dict[str, Any]) -> Plan:
    """What an install or a preparing step made says nothing about the project."""
    wanted, made = Launch.of(launch), installed.made
    workspace.resolve(wanted.entry or wanted.cwd)  # refuses a link that leads out
    return make(Files(workspace.root, lambda name: name not in made), wanted)


def rehearse() -> None:
    """A first plan takes several times as long as the next, since it reads the tables and compiles the patterns."""
    here = Path(__file__)
    make(Files(here.parent), Launch(entry=here.name))
