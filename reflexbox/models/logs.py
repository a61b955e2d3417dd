"""An app's output, by numbered line."""

from collections.abc import Iterator
from typing import Literal

from pydantic import BaseModel

from reflexbox.models.sessions import AppState

Stream = Literal["stdout", "stderr", "system", "error"]
LogType = Literal["stdout", "stderr", "system", "error", "all"]


class Line(BaseModel):
    number: int
    time: float
    stream: Stream
    text: str


class Batch(BaseModel):
    """Consecutive lines of one stream, printed at about the same time."""

    first: int
    time: float
    stream: Stream
    lines: list[str]


class LogPage(BaseModel):
    batches: list[Batch]
    cursor: int
    """Pass this as `after` to get what follows."""
    oldest: int
    """The oldest line still kept; above 1 once the log has rotated."""
    newest: int
    unfinished: dict[Stream, str]
    """Text that has no newline yet, such as a prompt."""
    app: AppState

    def lines(self) -> Iterator[Line]:
        for batch in self.batches:
            for number, text in enumerate(batch.lines, batch.first):
                yield Line(number=number, time=batch.time, stream=batch.stream, text=text)


class LogMatches(BaseModel):
    total: int
    matched: list[int]
    """The numbers of the newest matching lines."""
    lines: list[Line]
    """Those lines with their context."""
    oldest: int
