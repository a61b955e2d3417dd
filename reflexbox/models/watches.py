"""Watches, and the samples of an app's use of the machine."""

from typing import Literal

from pydantic import BaseModel

Metric = Literal["cpu", "memory", "threads", "files"]
WatchKind = Literal["pattern", "crash", "metric", "breakpoint"]
UNITS: dict[Metric, str] = {"cpu": "%", "memory": " MB", "threads": " threads", "files": " open files"}


class Sample(BaseModel):
    """Summed over the app's processes."""

    time: float
    cpu: float
    """Percent of one core."""
    memory: float
    """Resident MB."""
    threads: int
    files: int


class Samples(BaseModel):
    session_id: str
    samples: list[Sample]


class Watch(BaseModel):
    id: str
    kind: WatchKind
    pattern: str | None
    """The text or regular expression; for a breakpoint's prompt, the breakpoint's id; for crashes, `new` or None."""
    regex: bool
    metric: Metric | None
    threshold: float | None
    stay: bool
    prompt: str
    cooldown: float
    max_usd: float
    spent_usd: float
    fired: int
    busy: bool
    """Whether its run or its cooldown is under way."""
    error: str | None
    """Why it has stopped firing."""

    @property
    def subject(self) -> str:
        if self.metric:
            return f"{self.metric} over {self.threshold:g}{UNITS[self.metric]}"
        return {"pattern": f"lines with {self.pattern!r}", "crash": "new crashes" if self.pattern else "crashes"}.get(
            self.kind, f"hits of {self.pattern}"
        )
