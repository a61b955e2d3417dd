"""A crash: one failure of the app with all its repeats."""

from pydantic import BaseModel, ConfigDict, Field


class Variable(BaseModel):
    name: str
    value: str
    children: list["Variable"] = []


class SourceLine(BaseModel):
    number: int
    text: str


class Frame(BaseModel):
    file: str
    """From the project's root, if it is in the project."""
    line: int
    function: str
    library: bool
    source: list[SourceLine]
    """The lines around `line`, as they were when it crashed."""
    locals: list[Variable]
    skipped: int
    """How many frames were left out after this one."""


class Error(BaseModel):
    type: str
    message: str
    frames: list[Frame]
    """Innermost first."""
    cause: "Error | None"
    members: list["Error"]
    """Those of an exception group."""


class CrashSummary(BaseModel):
    """Also the data of a `crash` event, which is sent again as the count grows."""

    model_config = ConfigDict(allow_inf_nan=False)
    id: int = Field(ge=0, lt=2**31)
    title: str = Field(max_length=500)
    place: str | None = Field(max_length=400)
    """The project's innermost frame, as `file:line`."""
    language: str = Field(max_length=100)
    origin: str = Field(max_length=100)
    """`uncaught`, `logged`, `task` or `rejection`."""
    thread: str = Field(max_length=100)
    pid: int | None
    count: int
    first_at: float
    last_at: float
    start: int
    """In which of the app's `starts` it last happened."""


class Crash(CrashSummary):
    error: Error
    """From a recent occurrence."""


class Crashes(BaseModel):
    crash: Crash | None
    crashes: list[CrashSummary]
    """Newest first."""
