"""A change here needs a revision in `store/migrations/versions`."""

from typing import Any

from sqlalchemy import JSON, ForeignKey, String
from sqlalchemy.orm import Mapped, mapped_column

from reflexbox.models.runs import RunKind, RunState
from reflexbox.orchestrator.store.tables import COUNTER, OfSession, Table


def _belongs_to(table: str) -> Mapped[str]:
    return mapped_column(ForeignKey(f"{table}.id", ondelete="CASCADE"), index=True)


class ConversationRow(OfSession):
    """The model, the system prompt and the tools never change: the model's thinking is signed over them."""

    __tablename__ = "conversations"
    kind: Mapped[RunKind] = mapped_column(String)
    title: Mapped[str] = mapped_column(default="")
    model: Mapped[str]
    system: Mapped[str]
    grants: Mapped[list[Any]]
    tools: Mapped[list[Any]]
    only_tools: Mapped[list[str] | None] = mapped_column(JSON)
    """Narrows what the grants allow."""
    previous_id: Mapped[str | None]
    length: Mapped[int] = mapped_column(default=0)
    summary_at: Mapped[int | None]
    """The position of the newest summary, where what the model is sent begins."""


class RunRow(OfSession):
    __tablename__ = "runs"
    conversation_id: Mapped[str] = _belongs_to("conversations")
    user_id: Mapped[str] = _belongs_to("users")
    kind: Mapped[RunKind] = mapped_column(String)
    state: Mapped[RunState] = mapped_column(String, default=RunState.WAITING, index=True)
    model: Mapped[str]
    question: Mapped[str]
    context: Mapped[list[Any]]
    answer: Mapped[str] = mapped_column(default="")
    error: Mapped[str | None]
    caps: Mapped[dict[str, Any]]
    turns: Mapped[int] = mapped_column(default=0)
    usage: Mapped[dict[str, Any]] = mapped_column(default=dict)
    cost_usd: Mapped[float] = mapped_column(default=0)
    first_event: Mapped[int] = mapped_column(COUNTER)
    claims: Mapped[int] = mapped_column(default=0)
    lease_until: Mapped[float] = mapped_column(default=0)
    """Renewed by its worker's heartbeats, and before that by being found in the queue."""
    started_at: Mapped[float | None]
    ended_at: Mapped[float | None]


class EntryRow(Table):
    __tablename__ = "entries"
    conversation_id: Mapped[str] = mapped_column(ForeignKey("conversations.id", ondelete="CASCADE"), primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True)
    run_id: Mapped[str] = _belongs_to("runs")
    body: Mapped[dict[str, Any]]
