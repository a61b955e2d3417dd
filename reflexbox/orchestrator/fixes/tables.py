"""A change here needs a revision in `store/migrations/versions`."""

from typing import Any

from sqlalchemy import ForeignKey, String
from sqlalchemy.orm import Mapped, mapped_column

from reflexbox.models.fixes import FixStage, FixState
from reflexbox.orchestrator.runs.pipelines import PipelineRow, PipelineStepRow
from reflexbox.orchestrator.store.tables import new_id


class FixRow(PipelineRow):
    __tablename__ = "fixes"
    state: Mapped[FixState] = mapped_column(String, default="reproducing")
    reason: Mapped[str | None]
    """Once it is set, no further step starts."""
    attempts: Mapped[int]
    suite: Mapped[str | None]
    report: Mapped[dict[str, Any]]
    base: Mapped[str]
    """The state of the files, in the session's vault."""
    proof_id: Mapped[str | None]


class FixStepRow(PipelineStepRow):
    """One task for a model."""

    __tablename__ = "fix_steps"
    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    fix_id: Mapped[str] = mapped_column(ForeignKey("fixes.id", ondelete="CASCADE"), index=True)
    stage: Mapped[FixStage] = mapped_column(String)
    number: Mapped[int]
    tried: Mapped[list[Any]] = mapped_column(default=list)
    result: Mapped[dict[str, Any] | None]
    """A `Reproduction`; or a `Repair`, with the `judgement` that proved it."""
    conversation_id: Mapped[str | None]
