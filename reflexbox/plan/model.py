"""The plan, and what a person may ask of it. A `source` is the evidence: `file:line`, a flag, or a rule's name."""

import re
import shlex
from dataclasses import dataclass, field, fields
from typing import Any, Self

ON_DATA = (
    r"migrat|upgrade|(init|create|setup)[-_ ]?(db|database|tables)|\b(db|database) (init|create)"
    r"|create(_all|cachetable)"
)
"""In a command that sets up a database."""


def filled(text: str, given: dict[str, str]) -> str:
    """With the values of the session's own variables in their places."""
    return re.sub(r"«(\w+)»", lambda found: given.get(found[1], ""), text) if "«" in text else text


@dataclass(frozen=True)
class Launch:
    """What the plan takes of `models.sessions.Launch`, which says what each means."""

    entry: str | None = None
    command: str | None = None
    args: list[str] = field(default_factory=list)
    node_args: list[str] = field(default_factory=list)
    cwd: str = "."
    setup: str | None = None
    image: str | None = None
    toolchains: list[str] = field(default_factory=list)
    packages: list[str] = field(default_factory=list)
    prepare: list[str] | None = None
    test: str | None = None
    variables: dict[str, str] = field(default_factory=dict)
    services: list[str] = field(default_factory=list)
    no_services: bool = False
    as_of: str | None = None
    in_place_of: dict[str, Any] | None = None
    given: list[str] = field(default_factory=list)
    """The names of the session's own variables. A plan holds `«NAME»` in place of the value of one."""
    reached: list[int] = field(default_factory=list)
    """The ports that lead to the user's machine."""
    runnable: list[str] | None = None
    """The kinds of service that the sandbox has, once that is known."""

    @classmethod
    def of(cls, launch: dict[str, Any]) -> Self:
        return cls(**{each.name: launch[each.name] for each in fields(cls) if each.name in launch})


@dataclass(frozen=True)
class Fact:
    value: str
    source: str

    @property
    def private(self) -> bool:
        """A `.env` may hold secrets, so its values are neither printed nor saved."""
        return bool(re.search(r"(^|/)(\.env(\.dev(elopment)?)?|dev(elopment)?\.env):\d+$", self.source))


@dataclass(frozen=True)
class Lead:
    """One way in which the project expects to reach a service. What is empty is the service's default."""

    host: str = ""
    port: int = 0
    role: str = ""
    password: str = ""
    database: str = ""


@dataclass(frozen=True)
class Service(Fact):
    """Its value is a name such as `postgresql@16+pgvector`."""

    leads: list[Lead] = field(default_factory=list)
    init: list[str] = field(default_factory=list)
    """The project's scripts that fill it when it is new."""
    env: dict[str, str] = field(default_factory=dict)
    """Its container's, for those scripts."""
    stands_for: str = ""
    """What the project names, where that is another."""


@dataclass(frozen=True)
class Tool:
    language: str
    version: str | None
    source: str
    firm: bool = True
    """Otherwise the version is only a hint, and the default serves where its image cannot be had."""
    choices: list[str] = field(default_factory=list)
    """With no version stated: those that would do, newest first. The wheels of the pinned packages decide."""


@dataclass(frozen=True)
class Install:
    name: str
    language: str
    folder: str
    script: str
    source: str
    pins: list[str] = field(default_factory=list)
    asks_git: bool = False
    """Whether the project's build takes its version from git."""


@dataclass(frozen=True)
class Step:
    command: str
    source: str
    folder: str = "."
    optional: bool = False
    """The app starts even if this fails."""
    once: bool = False
    """A restart does not repeat it."""
    asked: bool = False
    """Whether a person named it."""
    is_job: bool = False
    """A container of its own runs it, which is nearly always to migrate or to seed."""

    @property
    def writes_data(self) -> bool:
        return self.is_job or bool(re.search(ON_DATA, self.command))

    @property
    def line(self) -> str:
        """As one would type it at the project's root."""
        return self.command if self.folder == "." else f"cd {shlex.quote(self.folder)} && {self.command}"


@dataclass(frozen=True)
class Start(Step):
    entry: str | None = None
    """A file or folder that its language builds and runs. `command` then only shows how."""
    serves: bool = False
    """Whether it is expected to open a port."""
    inferred: bool = True
    """False for what a person named, and for a folder's usual entry."""


@dataclass(frozen=True)
class Process(Step):
    """It runs beside the app, as a queue's worker does."""

    name: str = ""


@dataclass(frozen=True)
class Plan:
    tools: list[Tool]
    """The first is the app's language."""
    packages: list[Fact]
    """Debian's. A name that ends with `?` is left out if Debian has none such."""
    installs: list[Install]
    limits: list[Fact]
    """Upper bounds on packages that the project leaves open, and whose newest releases would break it."""
    services: list[Service]
    env: dict[str, Fact]
    prepare: list[Step]
    start: Start | None
    other_starts: list[Start]
    test: Step | None
    trouble: str | None
    """Why there is no start, unless the project is a library."""
    undecided: bool
    """Whether the other starts are equally likely."""
    unused: list[Fact]
    """What was seen and left out, and why."""
    unreadable: list[Fact]
    processes: list[Process] = field(default_factory=list)
