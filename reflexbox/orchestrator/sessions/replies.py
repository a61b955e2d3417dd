"""What a supervisor replies, where that is not one of the API's own models."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from reflexbox.models.diagnosis import Diagnosis
from reflexbox.models.logs import Line
from reflexbox.models.sessions import AppState, Said
from reflexbox.orchestrator.text import cargo, diagnosis, rendering
from reflexbox.plan.model import Install


class Greeting(AppState):
    version: int = 1


class FilePage(BaseModel):
    path: str
    offset: int
    total_lines: int
    lines: list[str]

    def numbered(self) -> list[str]:
        rows = (rendering.clip(line, rendering.LINE_BYTES) for line in self.lines)
        return rendering.fitting(f"{number}\t{row}" for number, row in enumerate(rows, self.offset))


class Entry(BaseModel):
    name: str
    kind: Literal["file", "folder", "link"]
    size: int


class Listing(BaseModel):
    total: int
    entries: list[Entry]


class Match(BaseModel):
    path: str
    line: int
    text: str


class Matches(BaseModel):
    total: int
    matches: list[Match]
    ignored: list[str] = []
    """If there are none, the ignored files that have some."""


class Verdict(BaseModel):
    decision: Literal["block", "advise", "raw", "allow"]
    tool: str | None = Field(None, pattern=r"^[\w-]{1,20}$")
    on_path: bool | None = None
    message: str = ""


class Finished(BaseModel):
    exit_code: int | None
    """None when the command timed out, or was left running."""
    reason: str
    stdout: str
    stderr: str
    output_bytes: int
    seconds: float
    evidence: Diagnosis | None = None
    """Why it failed, or where it stood when its time ran out."""

    def render(self, room: int = rendering.BODY_BYTES) -> str:
        evidence = diagnosis.evidence(self.evidence)
        room -= len(evidence.encode())
        stdout, stderr = (
            text.rstrip("\n") for text in cargo.quieter(*map(rendering.plain, (self.stdout, self.stderr)))
        )
        errors = rendering.clip(stderr, max(room // 2, room - len(stdout.encode())))
        output = rendering.clip(stdout, room - len(errors.encode()))
        parts = [output, errors and f"[stderr]\n{errors}", f"[The command {self.reason}.]"]
        if (output, errors) != (stdout, stderr):
            parts.append(f"[It printed {self.output_bytes} bytes. Filter them, or send them to a file.]")
        return "\n".join(filter(None, [*parts, evidence]))


class Waited(BaseModel):
    outcome: Literal["pattern", "port", "stop", "exit", "timeout"]
    """What ended the wait."""
    line: Line | None
    ports: list[int]
    app: AppState


class Sighting(BaseModel):
    cursor: int | float | tuple[float, int] | tuple[()]
    count: int
    first: float | None
    """The first line, crash, value or stop that was seen."""


class Needs(BaseModel):
    steps: Annotated[list[Install], Field(min_length=1, max_length=8)]
    inputs: dict[str, str]


class Survey(BaseModel):
    needs: Needs
    toolchains: list[str]
    installed: str | None


class Rebuilt(BaseModel):
    news: Said | None = None
    """Of a build that was made just now."""
    failure: Said | None = None
    """Why the modules are older than their source."""


class OutsideTool(BaseModel):
    name: str
    description: str | None = None
    input_schema: dict[str, Any] = {}


class OutsideServer(BaseModel):
    name: str
    enabled: bool
    source: str = ""
    summary: str = ""
    digest: str = ""
    tools: list[OutsideTool] = []
    error: str | None = None


class OutsideListing(BaseModel):
    servers: list[OutsideServer] = []
    faults: list[str] = []


class OutsideResult(BaseModel):
    text: str
    is_error: bool = False


class About(BaseModel):
    state: dict[str, Any]
    system_prompt: str | None
    tools: list[OutsideTool]
