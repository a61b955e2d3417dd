"""What the detectors have found, before any of it is chosen."""

import tomllib
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cache
from pathlib import Path

from reflexbox.plan.files import Files, Table
from reflexbox.plan.model import Fact, Service, Start, Step

PORT = "8000"
"""For a start that leaves its port to the platform."""


class Rank(IntEnum):
    """Of two starts or test commands, the earlier wins."""

    USUAL = 0
    COMPOSE = 1
    DEVCONTAINER = 2
    PROCFILE = 3
    DOCKERFILE = 4
    SCRIPT = 5
    MAKEFILE = 6
    WORKFLOW = 7
    TOX = 8
    CONVENTION = 9
    PRODUCTION = 10
    README = 11
    GUESS = 12
    WORKER = 13
    NEVER = 14
    """Only listed."""


@dataclass(frozen=True)
class Declared:
    """A command as a file has it, which may be meant for a container or for another machine."""

    rank: Rank
    line: str
    source: str
    folder: str
    env: dict[str, Fact] = field(default_factory=dict)
    before: list[Fact] = field(default_factory=list)
    serves: bool = False
    name: str = ""
    """Of its container or its process type."""


@dataclass(frozen=True)
class Told:
    """Code in a guide for people, which may be a command."""

    line: str
    source: str
    folder: str
    serves: bool = False
    """Whether a local address is named beside it."""


@dataclass(frozen=True)
class Candidate:
    rank: Rank
    start: Start
    prepare: list[Step] = field(default_factory=list)
    env: dict[str, Fact] = field(default_factory=dict)
    name: str = ""


@dataclass
class Findings:
    files: Files
    given: list[str] = field(default_factory=list)
    """The names of the session's own variables."""
    starts: list[Declared] = field(default_factory=list)
    tests: list[Declared] = field(default_factory=list)
    test_installs: list[Fact] = field(default_factory=list)
    """The commands with which a job that tests installs its packages."""
    told: list[Told] = field(default_factory=list)
    versions: dict[str, Fact] = field(default_factory=dict)
    """By language, the first that a file hints at."""
    packages: list[Fact] = field(default_factory=list)
    services: list[Service] = field(default_factory=list)
    """Every container of one that a file declares."""
    running: list[Service] = field(default_factory=list)
    """Those that run, and that the app has the means to reach."""
    hosts: set[str] = field(default_factory=set)
    """The names of the other containers in a compose file."""
    env: dict[str, Fact] = field(default_factory=dict)
    """For whichever start the plan infers."""
    unused: list[Fact] = field(default_factory=list)

    def leave(self, source: str, why: str) -> None:
        self.unused.append(Fact(why, source))


@cache
def known(name: str = "known") -> Table:
    return tomllib.loads(Path(__file__).with_name(f"{name}.toml").read_text(encoding="utf-8"))
