from typing import Any

from sqlalchemy.orm import Mapped, mapped_column

from reflexbox.orchestrator.store.tables import OfSession


class ProofRow(OfSession):
    __tablename__ = "proofs"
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
