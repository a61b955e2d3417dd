"""Making, changing, stopping and removing sessions."""

from fastapi import APIRouter, Request

from reflexbox.models.sessions import Input, NewSession, SeenSession, SessionChange, SessionInfo, SyncReport
from reflexbox.orchestrator.api.access import (
    ControlledSession,
    ManagedSession,
    Person,
    TheServices,
    VisibleSession,
)
from reflexbox.orchestrator.people.guests import seen
from reflexbox.orchestrator.sessions import launching, syncing
from reflexbox.orchestrator.store.tables import SessionRow

router = APIRouter(prefix="/sessions", tags=["sessions"])


class Stdin(Input):
    text: str = ""
    end: bool = False
    """Close the app's stdin after the text."""


@router.get("")
async def list_sessions(services: TheServices, caller: Person, project: str | None = None) -> list[SeenSession]:
    """Newest first."""
    narrowed = [] if project is None else [SessionRow.project == project]
    return [seen(services.auth, caller, session) for session in services.sessions.listed(caller, *narrowed)]


@router.post("", status_code=201)
async def create_session(services: TheServices, caller: Person, wanted: NewSession) -> SessionInfo:
    """Make an empty session. Upload its workspace next."""
    return services.sessions.create(caller, wanted).info()


@router.get("/{session_id}")
async def get_session(services: TheServices, session: VisibleSession, caller: Person) -> SeenSession:
    return seen(services.auth, caller, session)


@router.patch("/{session_id}")
async def change_session(session: ManagedSession, change: SessionChange) -> SessionInfo:
    """Grants apply at once; the launch and env apply from the app's next start."""
    session.update(**{name: value for name, value in change.model_dump().items() if value is not None})
    return session.info()


@router.put("/{session_id}/workspace")
async def upload_workspace(
    session: ManagedSession, request: Request, start: bool = False, prepare: bool = True
) -> SyncReport:
    """Add the files of a tar archive, plain or compressed, and with `start`, start the app.

    An image build or an install reports as `progress` events meanwhile. Files that will only be read need neither,
    and `prepare=false` puts both off until an app starts.
    """
    async with session.launching:
        report = await syncing.receive(session, request.stream())
        if prepare:
            await launching.prepare(session, session.launch)
    if start:
        await launching.start_app(session, synced=True, prepared=prepare)
    session.expect_link()
    return report


@router.post("/{session_id}/stdin", status_code=204)
async def write_stdin(session: ControlledSession, stdin: Stdin) -> None:
    await session.ask(int, "app.write", text=stdin.text, end=stdin.end, wait=3600)


@router.post("/{session_id}/stop")
async def stop_session(services: TheServices, session: ControlledSession) -> SessionInfo:
    """End the app, the agent's runs and the sandbox. The files and logs are kept."""
    services.runs.cancel_all(session)
    await session.stop()
    return session.info()


@router.delete("/{session_id}", status_code=204)
async def remove_session(services: TheServices, session: ManagedSession) -> None:
    await services.sessions.remove(session)
