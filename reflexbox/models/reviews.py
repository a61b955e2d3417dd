"""Code reviews: what they cover, how far they are, what they found and what was fixed."""

from typing import Annotated, Literal, get_args

from pydantic import BaseModel, Field

from reflexbox.models.changes import Outcome, State
from reflexbox.models.sessions import Input, Launch, ProjectPath, Text

Severity = Literal["critical", "high", "medium", "low"]
Label = Literal["reproduced", "unreproduced", "refuted"]
Dimension = Literal[
    "CORRECTNESS", "SECURITY", "DATA_INTEGRITY", "CONCURRENCY", "ERROR_HANDLING", "PERFORMANCE", "UX", "ACCESSIBILITY"
]
ProjectType = Literal["backend", "frontend", "fullstack"]
Stage = Literal["ask", "screen", "investigate", "fix"]
SkipReason = Literal["ignored", "generated", "vendored", "binary", "too large", "not source"]
Agent = Literal["builtin", "client"]
"""Who does the model's part: our own agent, or an MCP client that takes the tasks."""
Budget = Annotated[float, Field(gt=0, allow_inf_nan=False)]
"""US dollars."""

SEVERITIES: tuple[Severity, ...] = get_args(Severity)
LABELS: tuple[Label, ...] = get_args(Label)


class Profile(BaseModel):
    languages: list[str]
    """The most files first."""
    frameworks: list[str]
    type: ProjectType
    dimensions: list[Dimension]
    aliases: dict[str, str]
    warnings: list[str]


class Scope(Input):
    """With no `files`, `globs` or `changed`, the whole project."""

    files: list[ProjectPath] = []
    """Files or folders."""
    globs: list[Text] = []
    changed: dict[str, list[tuple[int, int]]] | None = None
    """A diff: the first and last line of each change, by file. No ranges stands for a new file."""
    ignored: list[str] = []
    """What the client left out of its upload, so that it is counted. A folder ends with a slash."""


class Part(BaseModel):
    """Lines that are asked about together. Most files are one part."""

    file: str
    first: int
    last: int
    size: int


class Estimate(BaseModel):
    low_usd: float
    high_usd: float


class Plan(BaseModel):
    profile: Profile
    files: list[str]
    parts: list[Part]
    skipped: dict[SkipReason, int]
    too_large: list[str]
    estimate: Estimate


class NewReview(Input):
    scope: Scope = Scope()
    shell: bool = False
    """Give each investigation a throwaway fork, and run its reproduction."""
    budget: Budget | None = None
    agent: Agent = "builtin"
    fail_on: Severity | None = None
    launch: Launch | None = None
    """Where forks get their `setup` and `image`. By default, the session's."""


class Resume(Input):
    budget: Budget | None = None
    """A new cap on all that the review spends."""


class NewFixes(Input):
    findings: list[str] | None = None
    """By default, all that are neither refuted nor fixed."""
    proven_only: bool = False
    rounds: int = Field(3, ge=1, le=10)
    """How often one fix may be handed in and checked."""
    test_command: Text | None = None
    """By default, the usual one of the file's language."""
    budget: Budget | None = None
    """A cap on these fixes. By default, what is left of the review's."""
    agent: Agent | None = None
    """By default, the review's."""


class Question(Input):
    line: int = Field(ge=1)
    dimension: Dimension
    severity: Severity
    """If the suspicion is right."""
    text: Text = Field(min_length=1, max_length=2000)


class Asked(Question):
    file: str
    kept: bool | None = None
    """Whether it survived screening. None until it has been screened."""


class Reproduction(BaseModel):
    command: str
    expect: str
    files: dict[str, str]
    """The new files that the command needs."""


class Replay(BaseModel):
    reproduced: bool
    reason: str
    outcome: Outcome


class Fix(BaseModel):
    status: Literal["checking", "proven", "unproven", "dropped", "missed"]
    """`proven` and `unproven` ones are in the session's workspace, ready for `apply`."""
    reason: str
    summary: str = ""
    files: list[str] = []
    base: State | None = None
    state: State | None = None
    """With `base`, it names the fix's patch at the session's `changes/patch`."""

    @property
    def kept(self) -> bool:
        return self.status in ("proven", "unproven")


class Finding(BaseModel):
    id: str
    """From the file and the text of the line, so it outlasts edits elsewhere."""
    label: Label
    reason: str
    """Why it has that label."""
    severity: Severity
    dimension: Dimension
    title: str
    file: str
    line: int
    code: str
    explanation: str
    suggestion: str
    question: str
    duplicates: list[str] = []
    """The titles of the findings that were merged into it."""
    reproduction: Reproduction | None = None
    outcome: Outcome | None = None
    """Of the product's own run of the reproduction."""
    conversation_id: str | None = None
    fix: Fix | None = None


class Count(BaseModel):
    total: int = 0
    done: int = 0
    running: int = 0
    missed: int = 0


class Missed(BaseModel):
    stage: Stage
    subject: str
    reason: str


class ReviewSummary(BaseModel):
    """Also the data of a `review` event, which is sent whenever a step starts or ends."""

    id: str
    session_id: str
    project: str
    state: Literal["running", "fixing", "complete", "incomplete"]
    error: str | None
    """Why it stopped early."""
    agent: Agent
    shell: bool
    fail_on: Severity | None
    budget: float | None
    cost_usd: float
    progress: dict[Stage, Count]
    created_at: float

    @property
    def active(self) -> bool:
        return self.state in ("running", "fixing")


class Review(ReviewSummary):
    plan: Plan
    questions: list[Asked]
    findings: list[Finding]
    """Ranked by severity and then evidence, with the refuted ones last."""
    missed: list[Missed]

    @property
    def standing(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.label != "refuted"]
