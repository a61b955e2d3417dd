"""A change here needs a revision in `store/migrations/versions`."""

from typing import Any, Literal

from sqlalchemy import ForeignKey, String
from sqlalchemy.orm import Mapped, mapped_column

from reflexbox.models.reviews import Agent, Stage
from reflexbox.orchestrator.store.tables import OfSession, Table


class ReviewRow(OfSession):
    __tablename__ = "reviews"
    user_id: Mapped[str]
    work: Mapped[Literal["running", "fixing"] | None] = mapped_column(String)
    error: Mapped[str | None]
    """Once it is set, no further step starts."""
    agent: Mapped[Agent] = mapped_column(String)
    budget: Mapped[float | None]
    options: Mapped[dict[str, Any]]
    reviewed: Mapped[str]
    """The state of the files, in the session's vault."""
    plan: Mapped[dict[str, Any]] = mapped_column(deferred=True)
    fixes: Mapped[dict[str, Any] | None]
    """The newest order for fixes."""


class StepRow(Table):
    """One task for a model. Its id is the same each time that its stage is laid out."""

    __tablename__ = "review_steps"
    id: Mapped[str] = mapped_column(primary_key=True)
    review_id: Mapped[str] = mapped_column(ForeignKey("reviews.id", ondelete="CASCADE"), index=True)
    stage: Mapped[Stage] = mapped_column(String)
    position: Mapped[int]
    subject: Mapped[str]
    given: Mapped[dict[str, Any]]
    state: Mapped[Literal["waiting", "running", "done", "missed"]] = mapped_column(String, default="waiting")
    result: Mapped[dict[str, Any] | None]
    rounds: Mapped[int] = mapped_column(default=0)
    settled: Mapped[bool] = mapped_column(default=False)
    """Whether the result is final."""
    error: Mapped[str | None]
    run_id: Mapped[str | None] = mapped_column(index=True)
    fork_id: Mapped[str | None]
    reserved_usd: Mapped[float] = mapped_column(default=0)
    cost_usd: Mapped[float] = mapped_column(default=0)
