"""Forks, and the proofs that were run in throwaway ones."""

from contextlib import suppress

from fastapi import APIRouter, Response

from reflexbox.errors import Problem
from reflexbox.models.changes import NewFork, Proof
from reflexbox.models.sessions import SessionInfo
from reflexbox.orchestrator.changes import states, syncing
from reflexbox.orchestrator.http.access import ManagedSession, Person, TheParts, VisibleSession
from reflexbox.orchestrator.http.routes.changes import download
from reflexbox.orchestrator.proofs import records
from reflexbox.orchestrator.store.audit import terms_of

router = APIRouter(prefix="/sessions/{session_id}", tags=["changes"])


@router.post("/fork", status_code=201)
async def fork_session(
    parts: TheParts, session: ManagedSession, caller: Person, wanted: NewFork | None = None
) -> SessionInfo:
    """A new session from the workspace as it is now, with the same baseline and checkpoints."""
    made = await parts.forks.fork(session, **dict(wanted or {}))
    made.update()
    made.audit(caller.user_id, "session.fork", of=session.id, **terms_of(made.row))
    return made.info()


@router.get("/proofs")
async def list_proofs(parts: TheParts, session: VisibleSession) -> list[Proof]:
    """Newest first. An edit on the user's machine makes a proof stale too, even before it is synced."""
    edited = False
    if session.sandbox.connected and records.listing(parts.db, session):
        with suppress(Problem):  # the record outlives a broken sandbox
            await states.capture(session)
            edited = bool(await syncing.not_synced(session))
    return [proof.model_copy(update={"stale": proof.stale or edited}) for proof in records.listing(parts.db, session)]


@router.get("/proofs/{proof_id}/patch")
async def get_proof_patch(parts: TheParts, session: VisibleSession, proof_id: str) -> Response:
    """The exact difference between the baseline and the files that the proof passed or failed on."""
    return download(records.patch(parts.db, session, proof_id), f"proof-{proof_id}")
