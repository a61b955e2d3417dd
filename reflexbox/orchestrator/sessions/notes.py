"""What the agent remembers about a project from one session to the next, for one user."""

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from reflexbox.orchestrator.sessions.session import Session
from reflexbox.orchestrator.store.database import Database
from reflexbox.orchestrator.store.tables import Table

MAX_NOTE = 4000


class NoteRow(Table):
    __tablename__ = "notes"
    user_id: Mapped[str] = mapped_column(ForeignKey("users.id", ondelete="CASCADE"), primary_key=True)
    project: Mapped[str] = mapped_column(primary_key=True)
    text: Mapped[str]


def _key(session: Session) -> dict[str, str]:
    return {"user_id": session.row.owner_id, "project": session.row.project or session.row.name}


def read_note(db: Database, session: Session) -> str:
    row = db.get(NoteRow, _key(session))
    return row.text if row else ""


def write_note(db: Database, session: Session, text: str) -> None:
    with db.transaction() as sql:
        sql.merge(NoteRow(**_key(session), text=text))
