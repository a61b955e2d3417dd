"""Brings the user's files into a session's workspace: uploaded whole, or as edits through the link."""

import asyncio
import logging
from collections.abc import AsyncIterable
from contextlib import AsyncExitStack

from reflexbox.errors import Code, Problem
from reflexbox.models.sessions import SyncReport
from reflexbox.orchestrator.changes import snapshots, transfer
from reflexbox.orchestrator.changes.merging import differing, merge, overlaid
from reflexbox.orchestrator.changes.transfer import Side
from reflexbox.orchestrator.changes.vault import SYNCED
from reflexbox.orchestrator.rendering import some
from reflexbox.orchestrator.sessions.session import Session
from reflexbox.wire.files import Tree, readable, unpack

log = logging.getLogger(__name__)


async def receive(session: Session, archive: AsyncIterable[bytes]) -> SyncReport:
    """Add the files of a tar archive. The first one is the baseline, which is stored while the app starts."""
    vault = session.vault
    async with AsyncExitStack() as held:
        await held.enter_async_context(vault.lock)
        if synced := vault.mark(SYNCED):
            return (await take_in(session, await vault.tree(synced) | await transfer.store(session, archive)))[0]
        spool = held.enter_context(vault.spool())
        written = await (await Side.sandbox(session)).deliver(transfer.spooled(session, archive, spool))

        async def keep_baseline(still_held: AsyncExitStack) -> None:
            async with still_held:
                try:
                    files = await vault.keep(unpack(spool, *transfer.limits(session)))
                    await snapshots.begin(session, await vault.save(files))
                except Problem as problem:
                    log.warning("Session %s has no baseline: %s", session.id, problem)

        vault.chores["baseline"] = asyncio.create_task(keep_baseline(held.pop_all()))
    return SyncReport(changed=list(map(readable, written)))


async def take_in(session: Session, host: Tree, now: snapshots.Snapshot | None = None) -> tuple[SyncReport, Tree]:
    """Merge the host's files into the workspace, and move the sync mark past those that fit.

    An edit on both sides is merged or reported, never overwritten. Returns the workspace's files too.
    """
    vault = session.vault
    now = now or await snapshots.take(session, also=host)
    synced = await vault.tree(now.synced)
    merged, conflicts = await merge(vault, synced, now.files, host)
    await (await Side.sandbox(session)).write(now.files, merged)
    taken = overlaid(host, synced, conflicts)
    await vault.move_sync(await vault.save(taken))
    await snapshots.observe(session, merged)
    changed = differing(synced, taken)
    return SyncReport(changed=list(map(readable, changed)), conflicts=list(map(readable, conflicts))), merged


async def _replay(session: Session, synced: Tree, host: Tree) -> SyncReport | None:
    """Edits to files that the sandbox has left alone need no merge, and so no scan. None if these are not such."""
    if not host.keys() <= synced.keys():  # what is in a new file's way shows only in a scan
        return None
    try:
        changed = await (await Side.sandbox(session)).write(synced, host)
    except Problem as problem:
        if problem.code != Code.CONFLICT:
            raise
        return None
    edits = {name: host.get(name) for name in changed}
    await session.vault.move_sync(await session.vault.amend(SYNCED, edits))
    snapshots.recount_soon(session)
    return SyncReport(changed=list(map(readable, changed)))


async def find_link(session: Session) -> Side | None:
    link = await session.wait_for_link()
    return Side(session, link, "files") if link and session.row.linked else None


async def read_host(link: Side) -> Tree:
    vault = link.session.vault
    synced = await vault.tree(vault.mark(SYNCED))
    async with transfer.in_time():
        listed = transfer.checked(await link.peer.call("files.list"), synced)
    return await link.fetch(listed, synced)


async def host_has_edits(session: Session) -> bool:
    """As far as can be told at once. The caller holds the vault's lock."""
    if not (session.link and session.row.linked):
        return False
    synced = await session.vault.tree(session.vault.mark(SYNCED))
    return await read_host(Side(session, session.link, "files")) != synced


async def sync(session: Session) -> SyncReport:
    """Fetch what was edited on the user's machine since the last sync, and say so in the log."""
    if not session.row.linked:
        return SyncReport()
    if not (link := await find_link(session)):
        await session.note("The link to your machine is down, so edits made there were not synced.", "error")
        return SyncReport()
    vault = session.vault
    async with vault.lock:
        host, synced = await read_host(link), await vault.tree(vault.mark(SYNCED))
        if host == synced:
            return SyncReport()
        report = await _replay(session, synced, host) or (await take_in(session, host))[0]
    if report.changed:
        await session.note(f"Synced from your machine: {some(report.changed)}")
    if report.conflicts:
        await session.note(
            f"Edited both here and on your machine, so not synced: {some(report.conflicts)}. "
            "Undo one side's edit, or make them alike.",
            "error",
        )
    return report
