"""The debugger's stops, breakpoints and traces, as tools and events carry them."""

from typing import Literal

from pydantic import BaseModel, Field

from reflexbox.models.diagnosis import Diagnosis
from reflexbox.models.sessions import AppState, Input, Text


class NewBreakpoint(Input):
    file: Text
    line: int = Field(ge=1)
    condition: Text | None = Field(None, max_length=2000)
    hit_count: int | None = Field(None, ge=1)


class Breakpoint(BaseModel):
    id: str
    file: str
    line: int
    asked_line: int
    status: Literal["bound", "pending", "moved"]
    """`moved` is bound at another line than was asked for; `pending` is not yet in any process."""
    message: str | None
    condition: str | None
    hit_count: int | None
    log_message: str | None
    prompt: str | None
    hits: int


class Frame(BaseModel):
    id: int
    name: str
    file: str | None
    line: int
    library: bool


class Variable(BaseModel):
    name: str
    value: str
    type: str | None
    reference: int
    """Give it to debug_get_scope_variables for the children, until the app moves on. 0 if there are none."""
    changed: bool
    returned: bool
    """It is the result of the call that a step has just left."""


class Variables(BaseModel):
    variables: list[Variable]
    start: int
    total: int


class Thread(BaseModel):
    id: int
    name: str
    place: str | None = None
    """Its newest frame in the project, as `file:line`."""


class Stack(BaseModel):
    thread: int
    frames: list[Frame]
    threads: list[Thread]


class SourceLine(BaseModel):
    line: int
    text: str


class Stop(BaseModel):
    number: int
    reason: str
    """`breakpoint`, `step`, `pause`, `exception`, or another word of the adapter's."""
    exception: str | None
    breakpoint: str | None
    prompt: str | None
    pid: int | None
    of_command: bool = False
    """Whether the process is a debugged command's, and not the app's."""
    thread: int
    frame: int
    """The id of the frame that `source` and `locals` are of: the newest that is the project's own."""
    frames: list[Frame]
    depth: int
    source: list[SourceLine]
    locals: list[Variable] = []
    more_locals: int = 0
    tasks: list[str] = []
    """At a pause of Python: where its asyncio tasks and greenlets wait."""
    trouble: str | None = None


class TraceStep(BaseModel):
    line: int
    text: str = ""
    changes: dict[str, str] = {}
    folded: int = 0
    """If not 0, this row stands for that many lines of a loop."""
    seconds: float = 0
    """Less the debugger's own time, and so rough."""


class TracedCall(BaseModel):
    arguments: list[Variable]
    steps: list[TraceStep]
    cut: bool
    outcome: Literal["returned", "raised", "unfinished"]
    value: str | None
    seconds: float = 0


class Trace(BaseModel):
    file: str
    function: str
    condition: str | None
    wanted: int
    calls: list[TracedCall]
    over: bool
    earlier: int = 0
    """How many calls came before these, and are left out since another reply had them."""
    repeated: int = 0
    """How many of the first of these another reply had."""
    trouble: str | None = None


class Debugger(BaseModel):
    stop: Stop | None
    waiting: int
    """Other processes that are stopped too. Each is shown in its turn."""
    breakpoints: list[Breakpoint]
    trouble: str | None
    """Why the running app cannot be debugged."""


class DebugEvent(Debugger):
    """The data of a session's `debug` event."""

    change: Literal["stopped", "resumed", "breakpoints"]


class DebugState(Debugger):
    app: AppState
    trace: Trace | None = None
    command: str | None = None
    """One of the shell's that is being debugged."""
    evidence: Diagnosis | None = None
    """Why such a command failed, if this move has ended it."""
    of_command: bool = Field(False, exclude=True)
    """It was such a command that moved."""
    after: int | None = Field(exclude=True)
    newest: int = Field(exclude=True)
    """With `after`, the lines of output that are new."""
