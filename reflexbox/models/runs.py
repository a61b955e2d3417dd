"""Conversations and runs, as the orchestrator, its workers and its clients exchange them."""

import hashlib
from enum import StrEnum
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from reflexbox.models.sessions import Input, Text
from reflexbox.models.tools import Reply
from reflexbox.settings import model_access

Block = dict[str, Any]
"""A content block of the Messages API."""

MAX_QUESTION = 100_000
JOB = "reflexbox.worker.job.work"
"""What a Redis queue runs, by name, since the orchestrator never imports the worker."""


class RunKind(StrEnum):
    CHAT = "chat"
    TRIGGERED = "triggered"
    REVIEW = "review"
    APP = "app"  # the app's own chat()

    @property
    def queue(self) -> str:
        return f"reflexbox-{self}"


class RunState(StrEnum):
    WAITING = "waiting"  # for an earlier run of its conversation
    QUEUED = "queued"
    RUNNING = "running"
    CANCELLING = "cancelling"
    DONE = "done"
    CAPPED = "capped"
    CANCELLED = "cancelled"
    FAILED = "failed"

    @property
    def ended(self) -> bool:
        return self in (RunState.DONE, RunState.CAPPED, RunState.CANCELLED, RunState.FAILED)


class Usage(BaseModel):
    input_tokens: int = Field(0, ge=0)
    cache_write_tokens: int = Field(0, ge=0)
    cache_read_tokens: int = Field(0, ge=0)
    output_tokens: int = Field(0, ge=0)

    @property
    def total(self) -> int:
        return self.input_tokens + self.cache_write_tokens + self.cache_read_tokens + self.output_tokens

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(**{name: count + getattr(other, name) for name, count in self})


class Price(BaseModel):
    """US dollars for a million tokens."""

    input: float = Field(gt=0)
    output: float = Field(gt=0)
    cache_write: float = Field(gt=0)
    cache_read: float = Field(ge=0)

    def cost(self, usage: Usage) -> float:
        return (
            usage.input_tokens * self.input
            + usage.cache_write_tokens * self.cache_write
            + usage.cache_read_tokens * self.cache_read
            + usage.output_tokens * self.output
        ) / 1e6


class Caps(BaseModel):
    turns: int = Field(gt=0)
    seconds: float = Field(gt=0)
    usd: float = Field(gt=0)


class ModelAccess(BaseModel):
    """A key and the address that it is meant for. They travel together, and are held only in memory."""

    key: str = Field(repr=False)
    base_url: str
    workspace: str = ""
    """For a key that is not bound to one."""

    @classmethod
    def from_environment(cls) -> Self:
        return cls(**model_access())


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("the question is empty")
    return text


Message = Annotated[Text, Field(max_length=MAX_QUESTION), AfterValidator(_not_blank)]


class Question(Input):
    message: Message
    conversation_id: Text | None = None
    """By default, the session's newest chat."""


class Run(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: str
    session_id: str
    conversation_id: str
    kind: RunKind
    state: RunState
    model: str
    question: str
    answer: str
    error: str | None
    """Why a run that has ended is not `done`."""
    caps: Caps
    turns: int
    usage: Usage
    cost_usd: float
    first_event: int
    """Follow the session's events after this number to see the whole run."""
    created_at: float
    ended_at: float | None

    @property
    def bill(self) -> str:
        usage = self.usage
        sent = usage.total - usage.output_tokens
        return (
            f"{self.model}: {sent:,} tokens in ({usage.cache_read_tokens:,} cached), "
            f"{usage.output_tokens:,} out, ${self.cost_usd:.4f}"
        )


class Conversation(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: str
    session_id: str
    kind: RunKind
    title: str
    model: str
    previous_id: str | None
    """The conversation that this one continues from a summary, because the grants or the model changed."""
    created_at: float


class Item(BaseModel):
    """One thing that a person sees in a run."""

    run_id: str
    kind: Literal["text", "call", "result", "summary"]
    text: str = ""
    html: str | None = None
    """`text` as safe HTML, where it is Markdown."""
    call_id: str | None = None
    name: str | None = None
    arguments: dict[str, Any] | None = None
    is_error: bool = False


class Exchange(BaseModel):
    run: Run
    items: list[Item]


class Transcript(BaseModel):
    conversation: Conversation
    exchanges: list[Exchange]


class Delta(BaseModel):
    """A reply on its way. `discard` takes back what was streamed since the last item."""

    kind: Literal["text", "thinking", "discard"]
    text: str = ""


class Entry(BaseModel):
    """One step of a conversation. Entries are only ever added."""

    kind: Literal["question", "reply", "discarded", "call", "result", "note", "summary"]
    """`discarded` is a reply that is paid for but not kept. `call` says that a tool is about to run.
    A `summary` stands in for everything before it."""
    run_id: str
    content: list[Block] = []
    """Exactly what the model is sent, so that no later version of ours can change a history."""
    text: str = ""
    call: Block | None = None
    """The `tool_use` block that a call or a result belongs to."""
    is_error: bool = False
    final: bool = False
    """As in a `Result`."""
    stop_reason: str | None = None
    usage: Usage = Usage()


class Assignment(BaseModel):
    """All that a worker needs to start a run, or to go on with one."""

    run: Run
    context: list[str]
    system: str
    tools: list[Block]
    entries: list[Entry]
    """From the newest summary on."""
    position: int
    """The number that the next entry gets."""
    inherited: list[Entry]
    """The previous conversation, until it has been summarised."""
    asked: bool
    seconds_left: float
    window_tokens: int
    price: Price
    usd_left: float | None = None
    """What remains of its user's daily quota, if there is one."""


class Progress(BaseModel):
    """A worker's heartbeat, with whatever it has to add. Sending one twice stores its entry once."""

    deltas: list[Delta] = []
    entry: Entry | None = None
    position: int = Field(0, ge=0)


class ToolUse(BaseModel):
    name: str
    input: dict[str, Any]


class Result(Reply):
    """A tool's reply, as a run gets it."""

    final: bool = False
    """The run's task is done, so it ends with no further word from the model."""


class Orders(BaseModel):
    cancel: bool
    usd_left: float | None = None
    """As in an `Assignment`, after an entry that was paid for."""
    stored: Entry | None = None
    """The entry as it was stored, if masking changed it. The history goes on from this one."""


class Outcome(BaseModel):
    state: Literal[RunState.DONE, RunState.CAPPED, RunState.CANCELLED, RunState.FAILED]
    answer: str = ""
    error: str | None = None


CANCELLED = Outcome(state=RunState.CANCELLED, error="The run was cancelled.")


def as_data(source: str, text: str) -> str:
    """Mark words from the sandbox as data. The tag holds their digest, so they cannot close it themselves."""
    tag = f"data-{hashlib.sha256(text.encode(errors='replace')).hexdigest()[:16]}"
    return f'<{tag} source="{source}">\n{text}\n</{tag}>'
