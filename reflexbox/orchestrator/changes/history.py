"""A project's commits, for `--history`. The vault keeps them as they came, and only the sandbox reads them."""

from collections.abc import AsyncIterable

from reflexbox.errors import Code, Problem
from reflexbox.orchestrator.changes.transfer import TRANSFER_SECONDS, at_most, in_time
from reflexbox.orchestrator.sessions import calls
from reflexbox.orchestrator.sessions.session import Session
from reflexbox.orchestrator.sessions.supervisor import Supervisor
from reflexbox.orchestrator.store.cache import pieces_of

HISTORY = "history"


async def keep(session: Session, stream: AsyncIterable[bytes]) -> None:
    """It goes in with the files, or at once if those are there."""
    vault, most = session.vault, session.vault.limits[0]
    advice = "Use a shallow clone, or raise REFLEXBOX_MAX_PROJECT_MB."
    too_large = Problem(Code.TOO_LARGE, f"The history is over {most >> 20} MB. {advice}")
    async with vault.lock:
        try:
            with vault.create(f"{HISTORY}.part") as part:
                async with in_time():
                    async for data in at_most(stream, most, too_large):
                        part.write(data)
            (vault.folder / f"{HISTORY}.part").replace(vault.folder / HISTORY)
        finally:
            vault.drop(f"{HISTORY}.part")
        if vault.latest:
            await deliver(session, await session.wake())


async def deliver(session: Session, supervisor: Supervisor) -> None:
    """If there is one. One that the sandbox refuses is forgotten."""
    if not (path := session.vault.folder / HISTORY).exists():
        return
    try:
        async with in_time():
            await supervisor.upload(calls.history_receive(wait=TRANSFER_SECONDS), pieces_of(path))
    except Problem as problem:
        if problem.code == Code.INVALID:
            session.vault.drop(HISTORY)
        raise
