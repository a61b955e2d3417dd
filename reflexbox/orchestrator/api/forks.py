"""Forks, and the proofs that were run in throwaway ones."""

from contextlib import suppress

from fastapi import APIRouter, Response

from reflexbox.errors import Problem
from reflexbox.models.changes import NewFork, Proof
from reflexbox.models.sessions import SessionInfo
from reflexbox.orchestrator.api.access import ManagedSession, Person, TheServices, VisibleSession
from reflexbox.orchestrator.api.changes import download
from reflexbox.orchestrator.audit import audit, terms_of
from reflexbox.orchestrator.changes import forks, proofs, snapshots
from reflexbox.orchestrator.sessions import syncing

router = APIRouter(prefix="/sessions/{session_id}", tags=["changes"])


@router.post("/fork", status_code=201)
async def fork_session(
    services: TheServices, session: ManagedSession, caller: Person, wanted: NewFork | None = None
) -> SessionInfo:
    """A new session from the workspace as it is now, with the same baseline and checkpoints."""
    made = await forks.fork(services.sessions, session, **dict(wanted or {}))
    made.update()
    audit(services.db, caller.user_id, "session.fork", session=made.row, of=session.id, **terms_of(made.row))
    return made.info()


@router.get("/proofs")
async def list_proofs(session: VisibleSession) -> list[Proof]:
    """Newest first. An edit on the user's machine makes a proof stale too, even before it is synced."""
    edited = False
    if session.connected and proofs.listing(session):
        with suppress(Problem):  # the record outlives a broken sandbox
            async with session.vault.lock:
                await snapshots.take(session)
                edited = await syncing.host_has_edits(session)
    return [proof.model_copy(update={"stale": proof.stale or edited}) for proof in proofs.listing(session)]


@router.get("/proofs/{proof_id}/patch")
async def get_proof_patch(session: VisibleSession, proof_id: str) -> Response:
    """The exact difference between the baseline and the files that the proof passed or failed on."""
    return download(proofs.patch(session, proof_id), f"proof-{proof_id}")
