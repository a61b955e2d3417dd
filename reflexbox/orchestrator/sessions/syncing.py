"""Brings the user's files into a session's workspace: uploaded whole, or as edits through the link."""

import asyncio
import time
from collections.abc import AsyncIterable, AsyncIterator

from reflexbox.errors import Code, Problem
from reflexbox.models.sessions import SyncReport
from reflexbox.orchestrator.sessions.session import Session
from reflexbox.orchestrator.sessions.supervisor import validated

TRANSFER_SECONDS = 900
TAR_OVERHEAD = 3072
"""The most that a tar archive adds to one file."""


async def receive(session: Session, archive: AsyncIterable[bytes], deleted: list[str]) -> SyncReport:
    """Stream a tar archive into the workspace, where it is merged with the sandbox's own edits."""
    settings = session.hub.settings
    max_bytes, max_files = settings.max_project_mb << 20, settings.max_project_files
    room = max_bytes + max_files * TAR_OVERHEAD
    peer = (await session.supervisor()).peer
    try:
        async with asyncio.timeout(TRANSFER_SECONDS):
            with peer.open("workspace.receive", deleted=deleted, max_bytes=max_bytes, max_files=max_files) as sink:
                async for data in archive:
                    room -= len(data)
                    if room < 0:
                        raise Problem(Code.TOO_LARGE, f"The upload is over {settings.max_project_mb} MB.")
                    await sink.send(data)
                sink.end()
                return validated(SyncReport, await sink.result())
    except TimeoutError:
        raise Problem(Code.TIMEOUT, f"Copying the project took over {TRANSFER_SECONDS} s.") from None


async def sync(session: Session) -> SyncReport:
    """Fetch what was edited on the user's machine since the last sync, and say so in the log."""
    if not session.row.linked:
        return SyncReport()
    while not session.link and time.monotonic() < session.link_due:
        await asyncio.sleep(0.02)
    if not (link := session.link):
        await session.note("The link to your machine is down, so edits made there were not synced.", "error")
        return SyncReport()

    host: dict[str, str] = await link.call("files.list")
    wanted, deleted = await session.ask(tuple[list[str], list[str]], "workspace.compare", host=host)
    if not (wanted or deleted):
        return SyncReport()

    async def archive() -> AsyncIterator[bytes]:
        with link.open("files.send", paths=wanted) as source:
            async for data in source:
                yield data

    report = await receive(session, archive(), deleted)
    if report.changed:
        await session.note(f"Synced from your machine: {_some(report.changed)}")
    if report.conflicts:
        await session.note(
            f"Edited both here and on your machine, so not synced: {_some(report.conflicts)}. "
            "Undo one side's edit, or make them alike.",
            "error",
        )
    return report


def _some(paths: list[str], shown: int = 10) -> str:
    return ", ".join(paths[:shown]) + (f" and {len(paths) - shown} more" if len(paths) > shown else "")
