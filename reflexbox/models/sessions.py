"""A session, its app, and the events that say they changed."""

from pathlib import PurePosixPath
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints

from reflexbox.errors import Problem
from reflexbox.images.catalog import PACKAGE
from reflexbox.images.services import Server
from reflexbox.models.network import Addresses, HostRules, OpenPort
from reflexbox.settings import RuntimeName

Grant = Literal["write", "shell", "debug", "inject", "eval"]
SessionState = Literal["new", "starting", "ready", "stopped", "failed"]
Placement = Literal[RuntimeName, "attached"]
"""Where a session is. An `attached` one has an app that runs by itself, and no sandbox."""
Access = Literal["view", "control", "manage", "own"]
"""What someone may do with a session; each takes in those before it. An administrator manages others' sessions."""

Text = Annotated[str, StringConstraints(pattern=r"^[^\x00]*$")]
"""Text that can be stored, and passed to a process."""
Unicode = Annotated[str, StringConstraints(min_length=0)]
"""Any text that UTF-8 can hold. JSON can carry half a surrogate pair, which only a constrained string refuses."""
MAX_ENV = 2**18
LANGUAGE = r"[a-z]{1,16}@[\w.,|<>=!~*+ ]{0,64}"


def _modest(env: dict[str, str]) -> dict[str, str]:
    if sum(map(len, [*env, *env.values()])) > MAX_ENV:
        raise ValueError(f"the variables may have {MAX_ENV:,} characters in all")
    return env


def storable(text: str) -> str:
    """Without what PostgreSQL or a JSON reply would choke on."""
    return text.encode(errors="replace").decode().replace("\0", "\ufffd")


Env = Annotated[dict[Annotated[str, StringConstraints(pattern=r"^[^=\x00]+$")], Text], AfterValidator(_modest)]
Said = Annotated[str, AfterValidator(lambda text: storable(text[:10_000]))]
"""A sandbox's words, where everyone's list of sessions shows them."""


def _inside(path: str) -> str:
    if path.startswith("/") or ".." in PurePosixPath(path).parts:
        raise ValueError("must be a path inside the project")
    return PurePosixPath(path).as_posix()


def _service(name: str) -> str:
    try:
        Server.named(name)
    except Problem as problem:
        raise ValueError(problem.message.rstrip(".")) from None
    return name


def _complete(grants: list[Grant]) -> list[Grant]:
    return sorted({*grants, "inject"} if "eval" in grants else {*grants})


ProjectPath = Annotated[Text, AfterValidator(_inside)]
Grants = Annotated[list[Grant], AfterValidator(_complete)]


class Input(BaseModel):
    """What a client sends. A misspelt field is an error, not a silent default."""

    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)


ServiceNames = Annotated[list[Annotated[Text, Field(max_length=80), AfterValidator(_service)]], Field(max_length=10)]


class Replaced(Input):
    entry: ProjectPath | None
    command: Text | None
    services: ServiceNames


class Launch(Input):
    """How to start the app. With neither an entry nor a command, the session has no app yet."""

    entry: ProjectPath | None = None
    """A file, or a folder whose manifest says how to start."""
    command: Text | None = None
    """A shell command to run in place of the entry."""
    args: list[Text] = []
    node_args: list[Text] = []
    cwd: ProjectPath = "."
    interactive: bool = False
    """Lets the built-in agent write to the app's stdin."""
    setup: Text | None = None
    """A shell command that installs the dependencies, in place of the one that the manifests call for."""
    image: Annotated[str, StringConstraints(pattern=r"^\w[\w./:@-]*$")] | None = None
    """The user's own image, which the toolkit is added to."""
    toolchains: list[Annotated[Text, Field(max_length=80)]] = Field([], max_length=5)
    """Languages, each with its version if that matters, as in `python@3.11`."""
    packages: list[Annotated[str, StringConstraints(pattern=f"^{PACKAGE}$")]] = Field([], max_length=100)
    """Debian packages, beside those that the plan finds."""
    prepare: list[Text] | None = None
    """Shell commands to run before each start, in place of the plan's."""
    test: Text | None = None
    """The shell command that runs the tests, in place of the plan's."""
    variables: Env = {}
    """Added to the plan's. Everyone who sees the session sees these, so a secret belongs in its `env`."""
    services: ServiceNames = []
    """To run in the sandbox, as in `postgresql@16`, beside those that the plan finds or in their place."""
    no_services: bool = False
    """Run none that the plan finds."""
    revision: Annotated[Text, Field(max_length=400)] | None = None
    """What `git describe --tags --long --always --abbrev=40` says, for a build that takes its version from git."""
    as_of: Annotated[str, StringConstraints(pattern=r"^[0-9]{4}-[0-9]{2}-[0-9]{2}$")] | None = None
    """The day of an old project's last commit. What it leaves unpinned gets the Python releases of that time."""
    additions: list[Annotated[str, StringConstraints(pattern=f"^({PACKAGE}|{LANGUAGE})$")]] = Field([], max_length=200)
    """What the sandbox's image holds beside its language. The server keeps this."""
    in_place_of: Replaced | None = None
    """What `run_app` replaced with a file or a command. Its install, services and variables stay."""

    @property
    def has_app(self) -> bool:
        return bool(self.entry or self.command)


class NewSession(Input):
    name: Text = Field("app", min_length=1, max_length=200)
    project: Text = Field("", max_length=4096)
    """Groups the sessions of one project; a link sends `machine:/its/root`. The server never opens it."""
    grants: Grants = []
    launch: Launch = Launch()
    env: Env = {}
    runtime: RuntimeName | None = None
    allow_hosts: HostRules = []
    """What the sandbox may reach over HTTP(S), as `--allow-host` takes it."""
    reach: Addresses = []
    """Addresses to offer in the sandbox. The link dials only those that its own flags name."""
    linked: bool = False
    """Whether a link will connect, to bring edits from the user's machine."""


class SessionChange(Input):
    name: Text | None = Field(None, min_length=1, max_length=200)
    grants: Grants | None = None
    launch: Launch | None = None
    env: Env | None = None
    allow_hosts: HostRules | None = None


class AppState(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)
    state: Literal["idle", "starting", "running", "paused", "exited"] = "idle"
    command: Said | None = None
    pid: int | None = None
    starts: int = 0
    started_at: float | None = None
    ended_at: float | None = None
    exit_code: int | None = None
    """As a shell reports it: 128 plus the signal's number when the app was killed."""
    reason: Said | None = None
    """Why the app ended, in words."""
    first_line: int = 1
    """The number of this start's first log line."""
    trouble: Said | None = None
    """Why it could not start, and what mends that."""

    @property
    def alive(self) -> bool:
        return self.state not in ("idle", "exited")


class StartOutcome(BaseModel):
    trouble: Said | None
    """Why the app could not start, if that is known."""
    warnings: list[Said] = []
    """The steps before it that failed, and that it starts without."""


class SessionInfo(BaseModel):
    id: str
    name: str
    project: str
    owner: str
    state: SessionState
    error: str | None
    grants: list[Grant]
    launch: Launch
    env_names: list[str]
    runtime: Placement
    language: str
    app: AppState
    allow_hosts: list[str]
    reach: list[str]
    ports: list[OpenPort]
    linked: bool
    """Whether a link is connected now."""
    forked_from: str | None
    pending_changes: int
    """How many files have changes that were not applied. Counted after tool calls and when the app exits."""
    expires_at: float | None = None
    """When the server will remove it, unless it is used before then."""
    created_at: float


class SeenSession(SessionInfo):
    access: Access
    """What the caller may do with it."""


class SyncReport(BaseModel):
    changed: list[str] = []
    conflicts: list[str] = []
    """Files edited on both sides in ways that do not merge. The sandbox keeps its own version."""
    databases: list[str] = []
    """SQLite files that have changed on both sides. Each side keeps its own, and they hold nothing up."""


class Event(BaseModel):
    id: int
    session_id: str
    time: float
    kind: str
    data: dict[str, Any]
