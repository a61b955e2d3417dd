"""From an error report to a proven fix."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, model_validator

from reflexbox.models.changes import Outcome, Proof, State
from reflexbox.models.crashes import Error
from reflexbox.models.reviews import Agent, Budget
from reflexbox.models.sessions import Input, Text, Unicode

MAX_REPORT = 4 << 20
MAX_ATTEMPTS = 8
FixState = Literal["reproducing", "fixing", "proving", "proven", "not reproduced", "not fixed", "unfinished"]
AT_WORK: tuple[FixState, ...] = ("reproducing", "fixing", "proving")
FixStage = Literal["reproduce", "repair"]


class ReportedRequest(BaseModel):
    method: str
    url: str
    headers: dict[str, str]
    """Without those that carry credentials."""
    body: str


class Report(BaseModel):
    kind: Literal["log", "junit", "sentry", "words", "crash"]
    """A traceback alone is a `log`."""
    title: str
    errors: list[Error] = []
    """A frame that is not `library` has the project's own path."""
    tests: list[str] = []
    """Those that failed."""
    request: ReportedRequest | None = None
    text: str = ""
    """The rest that it says, as far as that fits."""


class NewFix(Input):
    report: Annotated[Unicode, Field(max_length=MAX_REPORT)] | None = None
    """A traceback, a log, JUnit XML, a Sentry event's JSON, or plain words."""
    crash: int | None = Field(None, ge=0, lt=2**31)
    """Or one of the session's crashes. 0 is the newest."""
    attempts: int = Field(1, ge=1, le=MAX_ATTEMPTS)
    budget: Budget | None = None
    suite: Annotated[Text, Field(max_length=30_000)] | None = None
    """The command that runs the project's tests, in place of the plan's. Empty runs none."""
    agent: Agent = "builtin"

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.report is None) == (self.crash is None):
            raise ValueError("give either a report or a crash")
        return self


class Reproduction(BaseModel):
    command: str
    expect: str
    runs: int | None
    with_app: bool
    files: list[str]
    state: State
    """The project with those files."""
    outcome: Outcome


class Repair(BaseModel):
    title: str
    cause: str
    files: list[str]
    lines: int
    """Added and removed."""
    state: State


class Tried(BaseModel):
    what: str
    why_not: str


class FixStep(BaseModel):
    id: str
    stage: FixStage
    number: int
    state: Literal["waiting", "running", "done", "missed"]
    """A step is `missed` if its model could not finish."""
    tried: list[Tried]
    """What was handed in and turned down."""
    repair: Repair | None
    """If it is proven."""
    error: str | None
    conversation_id: str | None
    """Its transcript, once it has ended."""
    cost_usd: float


class FixSummary(BaseModel):
    """Also the data of a `fix` event."""

    id: str
    session_id: str
    title: str
    state: FixState
    reason: str | None
    """Why it ended as it did."""
    agent: Agent
    budget: float | None
    cost_usd: float
    created_at: float

    @property
    def active(self) -> bool:
        return self.state in AT_WORK


class FixDetails(FixSummary):
    report: Report
    base: State
    """The files that it began with. From there to the `repair`'s state is the test and the fix."""
    steps: list[FixStep]
    reproduction: Reproduction | None
    repair: Repair | None
    """The smallest that is proven."""
    proof: Proof | None
