"""Changes, checkpoints, forks and proofs."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field, StringConstraints

from reflexbox.models.services import TableChange
from reflexbox.models.sessions import Grants, Input, NewSession, ProjectPath, Text

State = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{40}$")]
"""Names the project's files at one moment. Equal files have equal states."""
Paths = Annotated[list[ProjectPath], Field(min_length=1, max_length=1000)]
CheckpointKind = Literal["manual", "run", "undo"]
Verdict = Literal["PROVEN", "NOT REPRODUCED", "NOT FIXED"]
Quantity = Literal["time", "memory"]
IF_ANY = Field(exclude_if=lambda value: value is None)


class FileChange(BaseModel):
    path: str
    status: Literal["added", "modified", "deleted", "renamed"]
    old_path: str | None
    old_mode: str | None
    mode: str | None
    """As in git: 100644, 100755 for an executable, 120000 for a link."""
    binary: bool
    added: int
    removed: int
    diff: str
    cut: bool
    """Whether `diff` was shortened. The patch always has all of it."""

    @property
    def summary(self) -> str:
        size = "binary" if self.binary else f"+{self.added} -{self.removed}"
        return f"{self.status} {f'{self.old_path} -> ' if self.old_path else ''}{self.path} ({size})"


class Changes(BaseModel):
    base: State
    state: State
    files: list[FileChange]
    left_out: list[str]
    """Files that are too large, or too many, to be tracked."""
    moved: dict[str, str] = {}
    """Files that went to an ignored place, and that place. They do not count as deleted."""
    notes: list[str] = []
    """What a person should know before applying."""
    tables: list[TableChange] = []
    """How the data differs from what it was when the app had first started. It is never applied."""


class Checkpoint(BaseModel):
    number: int
    kind: CheckpointKind
    """Asked for, made before an agent run, or made before a rollback."""
    name: str | None
    """For a run, the start of its question."""
    state: State
    synced: State
    data: State | None = None
    """The databases at that instant. None if they could not be kept, or if an older release made it."""
    syncs: int = 0
    """How often the sync mark had moved."""
    changes: int
    """How many files had changes that were not applied."""
    created_at: float

    @property
    def label(self) -> str:
        what = {"manual": self.name, "run": f"before: {self.name}", "undo": "before a rollback"}[self.kind]
        return f"{self.number} ({what})" if what else str(self.number)


class Rollback(BaseModel):
    checkpoint: Checkpoint | None
    """None for the baseline."""
    undo: Checkpoint | None
    changed: list[str]
    kept: list[str]
    """Files that differ from the checkpoint because the user's own copy has changed since."""
    left_out: list[str]
    data: bool = False
    """Whether the databases differed, and were put back."""
    data_left: bool = False
    """Whether they were left as they are, because they could not be saved for an undo."""


class Apply(Input):
    state: State | None = None
    """The `state` of the changes that the person saw. If the workspace has moved on, nothing is applied."""
    only: Paths | None = None
    """Files or folders. The other changes stay pending."""


class NewCommit(Input):
    state: State
    """The `state` of the changes that the person saw."""
    branch: Annotated[Text, Field(min_length=1, max_length=200)]
    message: Annotated[Text, Field(min_length=1, max_length=20_000)]
    pr: bool = False
    """Push it and open a pull request, if the link was started with --allow-pr."""


class Committed(BaseModel):
    branch: str
    commit: str
    files: list[str]
    uncommitted: list[str]
    """Edits that the changes were run beside, and that the branch lacks."""
    url: str | None


class Discard(Input):
    paths: Paths
    """Files or folders."""


class Discarded(BaseModel):
    files: list[str]
    undo: int
    """The checkpoint that has them as they were."""


class Applied(BaseModel):
    files: list[str]
    merged: list[str]
    """Those of the files that the user had edited too."""


class Edit(BaseModel):
    path: str
    old: str | None
    """The fingerprint that the file must have: git's mode, a space, and its blob id. None where no file may be."""
    new: str | None
    """None deletes the file."""
    content: str | None
    """Base64. For a link, its target."""
    original: str | None = None
    """The same for `old`, if that was asked for."""


class Span(Input):
    base: State
    state: State


class Edits(Span):
    files: list[Edit]


class NewFork(Input):
    name: Text | None = Field(None, min_length=1, max_length=200)
    grants: Grants | None = None
    """By default, those of the original."""
    linked: bool = False
    """Whether a link of its own will connect."""


class RemovedSession(BaseModel):
    id: str
    settings: NewSession
    env_names: list[str]
    """Its variables, whose values are not kept."""
    changes: int
    removed_at: float
    kept_until: float


class Restore(Input):
    linked: bool = False
    """Whether a link will connect."""


OWN_STEP = "One of the project's own steps failed."
"""How `not_installed` starts if its code is at fault: a migration, or the build of an extension."""


class Outcome(BaseModel):
    exit_code: int | None
    """None when the command timed out."""
    output: str
    not_installed: str | None = None
    """Why the fork lacked its dependencies, if it did."""
    not_started: Annotated[str | None, IF_ANY] = None
    """Why the app did not come up, if it was to."""
    app_log: Annotated[str | None, IF_ANY] = None
    """What the app printed, if it ran."""
    evidence: Annotated[str | None, IF_ANY] = None
    """The locals of its failure, or where it stood when its time ran out."""
    seconds: float

    @property
    def failed_a_step(self) -> bool:
        return (self.not_installed or "").startswith(OWN_STEP)

    def shows(self, text: str) -> bool:
        return text in self.output or text in (self.app_log or "")


class Tally(BaseModel):
    """All are 0 if the runner's output was not understood."""

    passed: int
    failed: int
    skipped: int

    @property
    def total(self) -> int:
        return self.passed + self.failed + self.skipped


class SuiteCheck(BaseModel):
    """The baseline's tests, run before and after."""

    command: str
    before: Tally
    after: Tally
    passes: bool
    ran: bool
    """False if, with the change, it timed out, stopped at a failure, or failed with no sign of a test."""
    worse: str | None
    broken: list[str]
    rewritten: list[str]
    """Tests whose old version breaks, and whose new version is part of the reproduction."""
    unreached: Annotated[list[str] | None, IF_ANY] = None
    """Tests that fail with the change, and did not run on the baseline."""
    doubt: Annotated[str | None, IF_ANY] = None
    """Why the runs tell less than they seem to."""
    output: str
    """With the change, unless it passes."""


class Runs(BaseModel):
    before: int
    failed_before: int
    after: int
    failed_after: int


class Measurement(BaseModel):
    quantity: Quantity
    before: list[float]
    """Seconds or bytes, for each run."""
    after: list[float]
    noise: float
    beyond_noise: bool


class Hunk(BaseModel):
    path: str
    line: int | None
    """None for a whole file."""
    diff: str

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}" if self.line else self.path


class Checks(BaseModel):
    """What a proof found beyond its command's two runs."""

    with_app: bool = False
    suite: SuiteCheck | None = None
    runs: Runs | None = None
    measure: Measurement | None = None
    altered: list[FileChange] = []
    """Tests that the change alters, and their settings. These are for a person to judge."""
    hunks: int | None = None
    """How many were taken out in turn."""
    needless: list[Hunk] = []
    """Those that the command passes without."""


class Proof(BaseModel):
    id: str
    session_id: str
    verdict: Verdict
    reason: str
    command: str
    keep: list[str]
    expect: str | None
    before: Outcome | None
    after: Outcome | None
    checks: Annotated[Checks | None, IF_ANY] = None
    baseline: State
    state: State
    """With `baseline`, it names the exact diff."""
    files: list[str]
    stale: bool
    """Whether the workspace has been edited since."""
    created_at: float
