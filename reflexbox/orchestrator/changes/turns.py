"""What became of the files between the agent's last answer and the next question."""

import asyncio
from contextlib import suppress

from reflexbox.errors import Problem
from reflexbox.files.trees import readable
from reflexbox.orchestrator.changes import snapshots
from reflexbox.orchestrator.changes.merging import differing
from reflexbox.orchestrator.sessions.session import Session
from reflexbox.orchestrator.store.vault import SYNCED

ANSWERED = "refs/marks/answered"
"""The workspace as a chat's run left it. A question takes it, so after a run that broke off there is none."""


async def mark_answer(session: Session) -> None:
    vault = session.vault
    if vault.mark(SYNCED):
        with suppress(Problem, TimeoutError):  # the answer must not wait on a sandbox that is gone or slow
            async with asyncio.timeout(snapshots.LAST_COUNT_SECONDS), vault.lock:
                state = (await snapshots.take(session, wake=False)).state
                await vault.move(ANSWERED, vault.latest or state)


async def changed_since_answer(session: Session) -> list[str]:
    """As far as the newest snapshot shows."""
    vault = session.vault
    async with vault.lock:
        if (answered := vault.mark(ANSWERED)) in (None, vault.latest):
            names = []
        else:
            names = differing(await vault.tree(answered), await vault.tree(vault.latest))
        vault.drop(ANSWERED)
    return list(map(readable, names))
