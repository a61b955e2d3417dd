"""What waits for a person's yes. A feature asks; only the API's route for people decides.

A yes is for one `subject`, a digest of exactly what was shown, and holds in all the owner's sessions of that project.
Each change is published as an `approval` event.
"""

from typing import Any

from sqlalchemy import String, select
from sqlalchemy.orm import Mapped, mapped_column

from reflexbox.errors import Code, Problem
from reflexbox.models.approvals import Approval, ApprovalState
from reflexbox.orchestrator.sessions.session import Session
from reflexbox.orchestrator.store.database import Database
from reflexbox.orchestrator.store.tables import OfSession, SessionRow


class ApprovalRow(OfSession):
    __tablename__ = "approvals"
    kind: Mapped[str]
    subject: Mapped[str]
    question: Mapped[str]
    detail: Mapped[str]
    state: Mapped[ApprovalState] = mapped_column(String)
    decided_by: Mapped[str | None]


def listed(db: Database, session: Session, **where: str) -> list[Approval]:
    """Oldest first."""
    query = select(ApprovalRow).filter_by(session_id=session.id, **where).order_by(ApprovalRow.created_at)
    return [Approval.model_validate(row, from_attributes=True) for row in db.scalars(query)]


def answer(db: Database, session: Session, kind: str, subject: str) -> ApprovalState | None:
    """How the question stands, or None if it has to be asked."""
    agreed = select(ApprovalRow.id).filter_by(kind=kind, subject=subject, state="approved").join(SessionRow)
    if db.scalar(agreed.filter_by(owner_id=session.row.owner_id, project=session.row.project)):
        return "approved"
    asked = listed(db, session, kind=kind, subject=subject)
    return next((item.state for item in asked if item.state != "withdrawn"), None)


def ask(db: Database, session: Session, kind: str, subject: str, question: str, detail: str) -> ApprovalState:
    """Put the question unless it has been put already. This never waits."""
    if state := answer(db, session, kind, subject):
        return state
    return _save(db, session, kind=kind, subject=subject, question=question, detail=detail, state="pending").state


def withdraw(db: Database, session: Session, kind: str) -> None:
    """Take back the open questions of a kind, which no longer matter."""
    for approval in listed(db, session, kind=kind, state="pending"):
        _save(db, session, id=approval.id, state="withdrawn")


def decide(db: Database, session: Session, approval_id: str, user_id: str, *, approve: bool) -> Approval:
    """A no may be changed to a yes. A yes is final, since it is acted on at once."""
    if not (found := listed(db, session, id=approval_id)):
        raise Problem(Code.NOT_FOUND, f"There is no approval {approval_id}. `reflexbox approve --list` lists them.")
    if found[0].state in ("approved", "withdrawn"):
        raise Problem(Code.CONFLICT, f"Approval {approval_id} is already {found[0].state}.")
    approval = _save(db, session, id=approval_id, state="approved" if approve else "denied", decided_by=user_id)
    asked = approval.model_dump(include={"question", "detail"})
    session.audit(user_id, "approval.yes" if approve else "approval.no", approval.kind, **asked)
    return approval


def _save(db: Database, session: Session, **values: Any) -> Approval:
    with db.transaction() as sql:
        row = sql.merge(ApprovalRow(session_id=session.id, **values))
    approval = Approval.model_validate(row, from_attributes=True)
    session.publish("approval", approval.model_dump())
    return approval
