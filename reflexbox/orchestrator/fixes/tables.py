"""A change here needs a revision in `store/migrations/versions`."""

from typing import Any, Literal

from sqlalchemy import ForeignKey, String
from sqlalchemy.orm import Mapped, mapped_column

from reflexbox.models.fixes import FixStage, FixState
from reflexbox.models.reviews import Agent
from reflexbox.orchestrator.store.tables import OfSession, Table, new_id


class FixRow(OfSession):
    __tablename__ = "fixes"
    user_id: Mapped[str]
    state: Mapped[FixState] = mapped_column(String, default="reproducing")
    reason: Mapped[str | None]
    """Once it is set, no further step starts."""
    agent: Mapped[Agent] = mapped_column(String)
    budget: Mapped[float | None]
    attempts: Mapped[int]
    suite: Mapped[str | None]
    report: Mapped[dict[str, Any]]
    base: Mapped[str]
    """The state of the files, in the session's vault."""
    proof_id: Mapped[str | None]


class FixStepRow(Table):
    """One task for a model."""

    __tablename__ = "fix_steps"
    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    fix_id: Mapped[str] = mapped_column(ForeignKey("fixes.id", ondelete="CASCADE"), index=True)
    stage: Mapped[FixStage] = mapped_column(String)
    number: Mapped[int]
    state: Mapped[Literal["waiting", "running", "done", "missed"]] = mapped_column(String, default="waiting")
    tried: Mapped[list[Any]] = mapped_column(default=list)
    result: Mapped[dict[str, Any] | None]
    """A `Reproduction`; or a `Repair`, with the `judgement` that proved it."""
    settled: Mapped[bool] = mapped_column(default=False)
    """Whether nothing more may be handed in."""
    error: Mapped[str | None]
    run_id: Mapped[str | None] = mapped_column(index=True)
    fork_id: Mapped[str | None]
    conversation_id: Mapped[str | None]
    cost_usd: Mapped[float] = mapped_column(default=0)
