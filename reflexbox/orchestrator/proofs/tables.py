import time
from typing import Any

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from reflexbox.orchestrator.store.tables import Table, new_id


class ProofRow(Table):
    __tablename__ = "proofs"
    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    session_id: Mapped[str] = mapped_column(ForeignKey("sessions.id", ondelete="CASCADE"), index=True)
    verdict: Mapped[str]
    reason: Mapped[str]
    command: Mapped[str]
    keep: Mapped[list[Any]]
    expect: Mapped[str | None]
    before: Mapped[dict[str, Any] | None]
    after: Mapped[dict[str, Any] | None]
    checks: Mapped[dict[str, Any] | None]
    baseline: Mapped[str]
    state: Mapped[str]
    files: Mapped[list[Any]]
    patch: Mapped[bytes] = mapped_column(deferred=True)
    stale: Mapped[bool] = mapped_column(default=False)
    created_at: Mapped[float] = mapped_column(default=time.time)
