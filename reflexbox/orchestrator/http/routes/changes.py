"""A session's changes and checkpoints, and applying them."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import Field

from reflexbox.errors import Code, Problem
from reflexbox.models.changes import (
    Applied,
    Apply,
    Changes,
    Checkpoint,
    Committed,
    Discard,
    Discarded,
    Edits,
    NewCommit,
    Span,
    State,
)
from reflexbox.models.sessions import Input, ProjectPath, Text
from reflexbox.models.tools import Reply
from reflexbox.orchestrator.changes import applying, checkpoints, diffs
from reflexbox.orchestrator.http.access import ControlledSession, ManagedSession, OwnSession, TheParts, VisibleSession

router = APIRouter(prefix="/sessions/{session_id}", tags=["changes"])
Only = Annotated[list[ProjectPath] | None, Query(description="Only the changes to these files or folders.")]


class Named(Input):
    name: Text | None = Field(None, min_length=1, max_length=100)


def download(patch: bytes, name: str) -> Response:
    disposition = {"Content-Disposition": f'attachment; filename="{name}.patch"'}
    return Response(patch, media_type="text/x-diff", headers=disposition)


@router.get("/changes")
async def get_changes(session: VisibleSession, since: diffs.Since = "sync", checkpoint: Text | None = None) -> Changes:
    """Those in the workspace, or those that a checkpoint holds."""
    return await (diffs.held_by(session, checkpoint) if checkpoint else diffs.changes(session, since))


@router.get("/changes/patch")
async def get_patch(
    session: VisibleSession,
    since: diffs.Since = "sync",
    base: State | None = None,
    state: State | None = None,
    only: Only = None,
) -> Response:
    """All of the changes, for `git apply`; or the difference between two states that an earlier reply named."""
    if not (base and state):
        start, now = await diffs.span(session, since)
        base, state = base or start, state or now.state
    state = await applying.narrowed(session.vault, base, state, only)
    return download(await diffs.patch_between(session.vault, base, state), session.id)


@router.post("/changes/apply")
async def apply_changes(session: OwnSession, wanted: Apply | None = None) -> Applied:
    """Write the changes into the user's project through its link, all or nothing. A conflict is a 409."""
    return await applying.apply(session, *((wanted.state, wanted.only) if wanted else ()))


@router.post("/changes/commit")
async def commit_changes(session: OwnSession, wanted: NewCommit) -> Committed:
    """Have the link commit the changes on a new branch of the user's repository, as `apply --branch` does."""
    return await applying.commit(session, wanted)


@router.post("/changes/discard")
async def discard_changes(session: ControlledSession, wanted: Discard) -> Discarded:
    """Drop the changes to some files, after making a checkpoint."""
    return await applying.discard(session, wanted.paths)


@router.get("/changes/edits")
async def get_edits(
    session: OwnSession, base: State | None = None, state: State | None = None, only: Only = None
) -> Edits:
    """For a client that writes the files itself. It checks every `old` first, and reports to `changes/applied`.

    Between two states that an earlier reply named, each file comes with its original, as a merge needs.
    """
    if not (base and state):
        if base or state or only:
            raise Problem(Code.INVALID, "Give both base and state.")
        return await applying.edits(session)
    state = await applying.narrowed(session.vault, base, state, only)
    return await applying.edits_between(session.vault, base, state, originals=True)


@router.post("/changes/applied", status_code=204)
async def note_applied(session: OwnSession, span: Span) -> None:
    """Move the sync mark past the edits that the client has written."""
    await applying.note_applied(session, span.base, span.state)


@router.get("/checkpoints")
async def list_checkpoints(session: VisibleSession) -> list[Checkpoint]:
    """Newest first."""
    return await checkpoints.listing(session)


@router.post("/checkpoints", status_code=201)
async def create_checkpoint(session: ControlledSession, wanted: Named | None = None) -> Checkpoint:
    return await checkpoints.create(session, wanted.name if wanted else None)


@router.post("/rollback")
async def roll_back(session: ControlledSession, wanted: Named | None = None) -> Reply:
    """As the `rollback` tool, but a person needs no grant."""
    done = await checkpoints.roll_back(session, wanted.name if wanted else None)
    return Reply(text=await checkpoints.tell(session, done), data=done)


@router.post("/baseline", status_code=204)
async def move_baseline(parts: TheParts, session: ManagedSession) -> None:
    """Make the workspace as it is now, with the user's edits synced in, what proofs compare with."""
    await parts.launcher.sync(session)
    await checkpoints.move_baseline(session)
