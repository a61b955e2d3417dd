"""Tells a sandbox which of its files have uncommitted edits: the user's, and the session's own."""

import asyncio
from contextlib import suppress

from reflexbox.errors import Problem
from reflexbox.files import edits
from reflexbox.orchestrator.changes import snapshots
from reflexbox.orchestrator.changes.merging import differing
from reflexbox.orchestrator.sessions import calls
from reflexbox.orchestrator.sessions.requests import validated
from reflexbox.orchestrator.sessions.session import Session

LINK_SECONDS = 5


async def tell(session: Session) -> None:
    supervisor = await session.wake()
    if supervisor.knows(calls.diagnosis_note_edits):
        ours, theirs = await asyncio.gather(_of_session(session), _of_user(session))
        both = ours | theirs
        await supervisor.ask(calls.diagnosis_note_edits(originals={name: both[name] for name in edits.sources(both)}))


async def _of_session(session: Session) -> edits.Originals:
    vault = session.vault
    with suppress(Problem):  # files that cannot be saved can still be diagnosed
        async with vault.lock:
            now = await snapshots.take(session)
            synced = await vault.tree(now.synced)
            names = edits.sources(differing(synced, now.files))
            contents = vault.contents_of(synced, [name for name in names if name in synced])
            found = await asyncio.to_thread(lambda: {name: edits.checksums(old.data) for name, old in contents})
        return {name: found.get(name, []) for name in names}
    return {}


async def _of_user(session: Session) -> edits.Originals:
    with suppress(Problem, TimeoutError):  # as from an older link, or a laptop that sleeps
        async with asyncio.timeout(LINK_SECONDS):
            if link := await session.wait_for_link():
                return validated(edits.Originals, await link.call("files.originals"))
    return {}
