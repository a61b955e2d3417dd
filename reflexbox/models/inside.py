"""What an app says from the inside, and what is evaluated there."""

from typing import Any, Literal

from pydantic import BaseModel

Category = Literal["console", "http", "gc", "eventLoop", "error", "state", "span", "event", "log"]


class Record(BaseModel):
    category: Category
    level: str
    message: str
    time: float
    data: Any = None


class Total(BaseModel):
    count: int
    failed: int
    total_ms: float
    max_ms: float


class Delay(BaseModel):
    p50_ms: float
    p99_ms: float
    max_ms: float


class Records(BaseModel):
    records: list[Record]
    totals: dict[Literal["http_in", "http_out", "gc", "skipped"], Total]
    """Since the app started. They count every request and pause, also those that were `skipped` in a flood."""
    event_loop: Delay | None
    """Over the last two seconds."""


class Evaluation(BaseModel):
    pid: int
    language: str
    text: str
    """As the language prints it."""
    value: Any = None
    """As JSON, cut where it is large."""


class Global(BaseModel):
    name: str
    type: str
    value: str


class Globals(BaseModel):
    pid: int
    language: str
    globals: list[Global]
    pids: list[int]
    """All of the app's connected processes."""
