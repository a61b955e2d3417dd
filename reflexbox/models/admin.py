"""What an administrator sees of the whole server."""

from pydantic import BaseModel

from reflexbox.models.runs import RunKind


class AuditEntry(BaseModel):
    id: int
    time: float
    user: str | None
    """None for what the server did by itself."""
    session_id: str | None
    run_id: str | None
    """Set when the built-in agent did it, for that user."""
    action: str
    """Such as `tool`, `apply` or `session.change`."""
    subject: str
    """The tool, session or user that it is about."""
    detail: str
    """JSON, with its middle cut out if it is long."""
    outcome: str | None
    """`ok` or an error's code. None for a tool call that is under way, or whose end is unknown."""


class AuditPage(BaseModel):
    entries: list[AuditEntry]
    """Newest first."""
    before: int | None
    """Pass it as `before` for the next page. None on the last."""


class UserUsage(BaseModel):
    user: str
    admin: bool
    sessions: int
    sandboxes: int
    """Those that run now, a proof's or a review's included."""
    memory_mb: int
    """The sum of their limits."""
    day_usd: float
    """Model spend in the last 24 hours."""
    month_usd: float
    """Model spend in the last 30 days."""


class Quotas(BaseModel):
    """None is no limit."""

    member_sessions: int
    member_memory_mb: int | None
    host_memory_mb: int | None
    daily_usd: float | None


class ServerUsage(BaseModel):
    users: list[UserUsage]
    quotas: Quotas


class QueueState(BaseModel):
    kind: RunKind
    waiting: int
    """Behind an earlier run of their conversation."""
    queued: int
    """For a worker."""
    running: int
    oldest_seconds: float | None
    """The age of the oldest queued run."""


class WorkerState(BaseModel):
    """The slots that one machine has for one kind of run."""

    host: str
    kind: RunKind
    slots: int
    busy: int
