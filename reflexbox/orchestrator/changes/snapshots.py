"""Reads the workspace as it is now. Callers hold the vault's lock, except where said."""

import asyncio
import logging
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple

from reflexbox.errors import Problem
from reflexbox.orchestrator.changes import proofs
from reflexbox.orchestrator.changes.merging import differing, overlaid
from reflexbox.orchestrator.changes.transfer import Side, checked, limits
from reflexbox.orchestrator.changes.vault import BASELINE, SYNCED
from reflexbox.orchestrator.sessions.session import Hub, Session
from reflexbox.wire.files import Tree

SCAN_SECONDS = 120
SETTLE_SECONDS = 0.5
LAST_COUNT_SECONDS = 5

log = logging.getLogger(__name__)


class Snapshot(NamedTuple):
    state: str
    files: Tree
    synced: str
    """The sync mark's state at that moment."""
    left_out: list[str]


async def take(session: Session, also: Iterable[str] = ()) -> Snapshot:
    """Store the workspace in the vault. Files named in `also` count even if they are ignored."""
    vault = session.vault
    synced = await vault.tree(vault.mark(SYNCED))
    listed, left_out = await _scan(session, synced, also)
    state = await vault.save(await (await Side.sandbox(session)).fetch(listed, synced))
    files = await vault.tree(state)
    if files and not vault.mark(SYNCED):  # they came by no upload, so this is the first that we see of them
        await begin(session, state)
    await observe(session, files)
    return Snapshot(state, files, vault.mark(SYNCED) or state, left_out)


async def begin(session: Session, state: str) -> None:
    for mark in (BASELINE, SYNCED):
        await session.vault.move(mark, state)


async def observe(session: Session, files: Tree) -> None:
    """Bring what depends on the workspace's files in line with these."""
    pending = len(differing(await session.vault.tree(session.vault.mark(SYNCED)), files))
    if pending != session.row.pending_changes:
        session.update(pending_changes=pending)
    await proofs.check_staleness(session, files)


def recount_soon(session: Session) -> None:
    """Bring `pending_changes` up to date in the background, once for a burst of edits. It takes the lock itself."""
    vault = session.vault

    async def later() -> None:
        await asyncio.sleep(SETTLE_SECONDS)
        async with vault.lock:
            del vault.chores["recount"]
            await _count(session)

    if "recount" not in vault.chores:
        vault.chores["recount"] = asyncio.create_task(later())


async def recount(session: Session) -> None:
    """Before a stop, after which nothing can be counted. It takes the lock itself, and gives up on a slow sandbox."""
    with suppress(TimeoutError):
        async with asyncio.timeout(LAST_COUNT_SECONDS), session.vault.lock:
            await _count(session)


async def _count(session: Session) -> None:
    try:
        if synced := session.vault.mark(SYNCED):
            await observe(session, (await _scan(session, await session.vault.tree(synced), wake=False))[0])
    except Problem as problem:
        log.info("Session %s: %s", session.id, problem)


def recount_when_apps_exit(hub: Hub) -> None:
    note_app = hub.listeners["app"]

    def listen(session: Session, data: dict[str, Any]) -> None:
        note_app(session, data)
        if not session.app.alive:
            recount_soon(session)

    hub.listeners["app"] = listen


async def _scan(
    session: Session, synced: Tree, also: Iterable[str] = (), *, wake: bool = True
) -> tuple[Tree, list[str]]:
    ask = session.ask if wake else session.ask_if_awake
    listing, left_out = await ask(
        tuple[Any, list[str]], "workspace.scan", tracked=[*{*synced, *also}], limits=limits(session), wait=SCAN_SECONDS
    )
    return overlaid(checked(listing, synced), synced, left_out), left_out
