"""Making, changing, stopping and removing sessions."""

from typing import Annotated

from fastapi import APIRouter, Path, Query, Request

from reflexbox.models.sessions import (
    Input,
    NewSession,
    SeenSession,
    SessionChange,
    SessionInfo,
    StartOutcome,
    SyncReport,
    Unicode,
)
from reflexbox.orchestrator.changes import history, snapshots
from reflexbox.orchestrator.http.access import (
    ControlledSession,
    ManagedSession,
    OwnSession,
    Person,
    TheParts,
    VisibleSession,
)
from reflexbox.orchestrator.launching import removed
from reflexbox.orchestrator.policy import terms
from reflexbox.orchestrator.runs.tables import RunRow
from reflexbox.orchestrator.sessions import calls
from reflexbox.orchestrator.sessions.guests import seen
from reflexbox.orchestrator.store.audit import terms_of
from reflexbox.orchestrator.store.cache import UPLOAD_NAME
from reflexbox.orchestrator.store.tables import SessionRow
from reflexbox.orchestrator.text.masking import retired

router = APIRouter(prefix="/sessions", tags=["sessions"])


class Stdin(Input):
    text: Unicode = ""
    end: bool = False
    """Close the app's stdin after the text."""


@router.get("")
async def list_sessions(parts: TheParts, caller: Person, project: str | None = None) -> list[SeenSession]:
    """Newest first."""
    narrowed = [] if project is None else [SessionRow.project == project]
    return [seen(parts.auth, caller, session) for session in parts.sessions.listed(caller, *narrowed)]


@router.post("", status_code=201)
async def create_session(parts: TheParts, caller: Person, wanted: NewSession) -> SessionInfo:
    """Make an empty session. Upload its workspace next."""
    return parts.sessions.create(caller, wanted).info()


@router.get("/{session_id}")
async def get_session(parts: TheParts, session: VisibleSession, caller: Person) -> SeenSession:
    return seen(parts.auth, caller, session)


@router.patch("/{session_id}")
async def change_session(
    parts: TheParts, session: ManagedSession, caller: Person, change: SessionChange
) -> SessionInfo:
    """Grants apply at once; the launch and env apply from the app's next start."""
    row, values = session.row, {name: value for name, value in change.model_dump().items() if value is not None}
    if not row.owner.admin:
        image = change.launch.image if change.launch else None
        terms.check(parts.policy, grants=change.grants or (), image=image, allow_hosts=change.allow_hosts or ())
    if change.env is not None:
        values["former_env"] = retired(row.env, change.env, row.former_env)
    session.update(**values)
    session.audit(caller.user_id, "session.change", **terms_of(row))
    return session.info()


@router.put("/{session_id}/workspace")
async def upload_workspace(
    parts: TheParts,
    session: ManagedSession,
    request: Request,
    start: bool = False,
    prepare: bool = True,
    keep_as: Annotated[str | None, Query(pattern=UPLOAD_NAME)] = None,
) -> SyncReport:
    """Add the files of a tar archive, plain or compressed, and with `start`, start the app.

    An image build or an install reports as `progress` events meanwhile. Files that will only be read need neither,
    and `prepare=false` puts both off until an app starts. With `keep_as`, a new random name of 32 hex digits, the
    server may keep a session's first archive, for the project's next sessions to send only their edits.
    """
    report = await parts.launcher.receive(session, request.stream(), prepare=prepare, keep_as=keep_as)
    await _go_on(parts, session, start, prepare)
    return report


@router.put("/{session_id}/workspace/over/{upload}")
async def upload_edits(
    parts: TheParts,
    session: ManagedSession,
    upload: Annotated[str, Path(pattern=UPLOAD_NAME)],
    request: Request,
    start: bool = False,
    prepare: bool = True,
) -> SyncReport:
    """Give a new session the archive that was kept under this name, with edits to it. After a 404, send it whole.

    The body is a line of JSON that lists the deleted paths, then an archive as `reflexbox` itself writes them.
    """
    report = await parts.launcher.receive(session, request.stream(), prepare=prepare, over=upload)
    await _go_on(parts, session, start, prepare)
    return report


async def _go_on(parts: TheParts, session: ManagedSession, start: bool, prepared: bool) -> None:
    if start:
        await parts.launcher.start_app(session, synced=True, prepared=prepared)
    session.expect_link()


@router.put("/{session_id}/history", status_code=204)
async def upload_history(session: ManagedSession, request: Request) -> None:
    """Give the workspace a repository: a line of JSON with `head`, `refs`, `shallow` and `hash`, then a git pack."""
    await history.keep(session, request.stream())


@router.post("/{session_id}/sync")
async def sync_session(parts: TheParts, session: OwnSession) -> SyncReport:
    """Bring in what was edited on the user's machine, through the link. The app is not restarted."""
    return await parts.launcher.sync(session)


@router.get("/{session_id}/start")
async def await_start(parts: TheParts, session: VisibleSession) -> StartOutcome:
    """Wait until the app has come up, or has failed to. A server that the plan chose is up once it has a port."""
    return await parts.launcher.settled(session)


@router.post("/{session_id}/stdin", status_code=204)
async def write_stdin(session: ControlledSession, stdin: Stdin) -> None:
    await session.wake_and_ask(calls.app_write(text=stdin.text, end=stdin.end, wait=3600))


@router.post("/{session_id}/stop")
async def stop_session(parts: TheParts, session: ControlledSession, caller: Person) -> SessionInfo:
    """End the app, the agent's runs and the sandbox. The files and logs are kept."""
    parts.runs.cancel_all(RunRow.session_id == session.id)
    if session.sandbox.connected:
        await snapshots.recount(session)
    await session.sandbox.stop()
    session.audit(caller.user_id, "session.stop")
    return session.info()


@router.delete("/{session_id}", status_code=204)
async def remove_session(parts: TheParts, session: ManagedSession, caller: Person, keep: bool = True) -> None:
    """If it has unapplied changes, its owner can restore it for `keep_days`, unless `keep` is false."""
    await removed.remove(parts.sessions, session, parts.settings.keep_days if keep else 0)
    session.audit(caller.user_id, "session.remove", unapplied_files=session.row.pending_changes)
