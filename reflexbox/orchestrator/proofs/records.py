"""The record of a session's proofs. Each new one, and each change of staleness, is a `proof` event."""

from typing import Any

from sqlalchemy import select, update

from reflexbox.errors import Code, Problem
from reflexbox.files.trees import Tree
from reflexbox.models.changes import Proof
from reflexbox.orchestrator.proofs.tables import ProofRow
from reflexbox.orchestrator.sessions.session import Session
from reflexbox.orchestrator.store.database import Database

WORDS = {"command", "expect", "reason", "before", "after", "checks"}
"""The fields that can hold the value of a variable."""


def listing(db: Database, session: Session) -> list[Proof]:
    """Newest first."""
    query = select(ProofRow).filter_by(session_id=session.id).order_by(ProofRow.created_at.desc())
    return [Proof.model_validate(row, from_attributes=True) for row in db.scalars(query)]


def patch(db: Database, session: Session, proof_id: str) -> bytes:
    found = db.scalar(select(ProofRow.patch).filter_by(session_id=session.id, id=proof_id))
    if found is None:
        raise Problem(Code.NOT_FOUND, f"There is no proof {proof_id}.")
    return found


def record(db: Database, session: Session, **values: Any) -> Proof:
    shown = {name: session.masked(values[name], {"status", "quantity"}) for name in values.keys() & WORDS}
    row = ProofRow(session_id=session.id, **values | shown)
    db.add(row)
    return _announce(session, row)


async def check_staleness(db: Database, session: Session, files: Tree) -> None:
    """A proof holds for exactly the files that it ran on, so a rollback to those makes it fresh again."""
    ours = ProofRow.session_id == session.id
    if not db.scalar(select(ProofRow.id).where(ours).limit(1)):
        return
    stale = ProofRow.state != await session.vault.identify(files)
    change = update(ProofRow).where(ours, ProofRow.stale != stale).values(stale=stale)
    turned = db.scalars(change.returning(ProofRow))
    for row in turned:
        _announce(session, row)


def _announce(session: Session, row: ProofRow) -> Proof:
    proof = Proof.model_validate(row, from_attributes=True)
    session.publish("proof", proof.model_dump(exclude={"before", "after", "checks"}))
    return proof
