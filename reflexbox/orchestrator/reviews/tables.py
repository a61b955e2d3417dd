"""A change here needs a revision in `store/migrations/versions`."""

from typing import Any, Literal

from sqlalchemy import ForeignKey, String
from sqlalchemy.orm import Mapped, mapped_column

from reflexbox.models.reviews import Stage
from reflexbox.orchestrator.runs.pipelines import PipelineRow, PipelineStepRow


class ReviewRow(PipelineRow):
    __tablename__ = "reviews"
    work: Mapped[Literal["running", "fixing"] | None] = mapped_column(String)
    error: Mapped[str | None]
    """Once it is set, no further step starts."""
    options: Mapped[dict[str, Any]]
    reviewed: Mapped[str]
    """The state of the files, in the session's vault."""
    plan: Mapped[dict[str, Any]] = mapped_column(deferred=True)
    fixes: Mapped[dict[str, Any] | None]
    """The newest order for fixes."""


class StepRow(PipelineStepRow):
    """One task for a model. Its id is the same each time that its stage is laid out."""

    __tablename__ = "review_steps"
    id: Mapped[str] = mapped_column(primary_key=True)
    review_id: Mapped[str] = mapped_column(ForeignKey("reviews.id", ondelete="CASCADE"), index=True)
    stage: Mapped[Stage] = mapped_column(String)
    position: Mapped[int]
    subject: Mapped[str]
    given: Mapped[dict[str, Any]]
    result: Mapped[dict[str, Any] | None]
    rounds: Mapped[int] = mapped_column(default=0)
    reserved_usd: Mapped[float] = mapped_column(default=0)
