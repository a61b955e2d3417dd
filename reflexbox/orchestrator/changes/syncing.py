"""Brings the user's files into a session's workspace: uploaded whole, or as edits through the link."""

import asyncio
from collections.abc import AsyncIterable, Callable, Collection
from contextlib import AsyncExitStack
from typing import Any

from reflexbox.errors import Code, Problem
from reflexbox.files.trees import SQLITE, SQLITE_SIDES, Tree, readable
from reflexbox.models.sessions import SyncReport
from reflexbox.orchestrator.changes import custody, snapshots, transfer, uploads
from reflexbox.orchestrator.changes.merging import differing, merge, overlaid
from reflexbox.orchestrator.changes.transfer import Side
from reflexbox.orchestrator.sessions.requests import validated
from reflexbox.orchestrator.sessions.session import Session
from reflexbox.orchestrator.store.cache import Cache
from reflexbox.orchestrator.store.vault import SYNCED
from reflexbox.orchestrator.text.rendering import some

STAMP_SECONDS = 5
Undos = dict[str, dict[str, tuple[str | None, str | None]]]
"""For each undo of an apply, its files with their fingerprints before and after."""


async def receive(
    session: Session, archive: AsyncIterable[bytes], cache: Cache, keep_as: str | None, over: str | None
) -> SyncReport:
    """Add the files of a tar archive. The first one is the baseline, which is stored while the app starts."""
    vault = session.vault
    async with AsyncExitStack() as held:
        await held.enter_async_context(vault.lock)
        await custody.settle_if_cut_short(session)
        if over:
            written = await uploads.receive_over(session, cache.upload(over), archive, held)
        elif synced := vault.mark(SYNCED):
            return (await take_in(session, await vault.tree(synced) | await transfer.store(session, archive)))[0]
        else:
            written = await uploads.receive(session, archive, held, cache, keep_as)
        return SyncReport(changed=list(map(readable, written)))


async def take_in(session: Session, host: Tree, now: snapshots.Snapshot | None = None) -> tuple[SyncReport, Tree]:
    """Merge the host's files into the workspace, and move the sync mark past those that fit.

    An edit on both sides is merged or reported, never overwritten. Returns the workspace's files too.
    """
    vault = session.vault
    now = now or await snapshots.take(session, also=host)
    synced = await vault.tree(now.synced)
    data = kept_data(host, synced, now)
    unseen = [*data, *(name for name in now.unseen if name in host or name not in now.moved)]
    merged, conflicts = await merge(vault, synced, now.files, overlaid(host, synced, unseen))
    conflicts = sorted({*conflicts, *(name for name in unseen if host.get(name) != synced.get(name))})
    taken = overlaid(host, synced, conflicts)
    await custody.write(session, now.present, overlaid(merged, {}, now.unseen), synced=taken)
    await snapshots.observe(session, merged, now.moved.keys() & host.keys())
    changed = differing(synced, taken)
    report = SyncReport(
        changed=list(map(readable, changed)),
        conflicts=[readable(name) for name in conflicts if name not in data],
        databases=[readable(name) for name in data if not name.endswith(SQLITE_SIDES)],
    )
    return report, merged


def kept_data(host: Tree, synced: Tree, now: snapshots.Snapshot) -> list[str]:
    """The host's changed SQLite files that stay out of the sandbox. A log beside another database would ruin that."""
    files = filter(None, map(SQLITE.fullmatch, differing(host, synced)))
    return [each[0] for each in files if {*each.group(0, 1)} & {*now.databases} or (each[2] and each[1] not in host)]


async def _replay(session: Session, synced: Tree, host: Tree) -> SyncReport | None:
    """Edits to files that the sandbox has left alone need no merge, and so no scan. None if these are not such."""
    if not host.keys() <= synced.keys():  # what is in a new file's way shows only in a scan
        return None
    if any(map(SQLITE.fullmatch, differing(host, synced))):  # and so does a database's log
        return None
    try:
        changed = await custody.write(session, synced, host, synced=host)
    except Problem as problem:
        if problem.code != Code.CONFLICT:
            raise
        return None
    snapshots.recount_soon(session)
    return SyncReport(changed=list(map(readable, changed)))


async def find_link(session: Session) -> Side | None:
    link = await session.wait_for_link()
    return Side(session, link, "files") if link and session.row.linked else None


async def read_host(link: Side) -> Tree:
    """A file that is still on the user's disk, but is now ignored there, counts as unchanged."""
    vault = link.session.vault
    await custody.settle_if_cut_short(link.session)
    synced = await vault.tree(vault.mark(SYNCED))
    async with transfer.in_time():
        try:
            listing, undos = validated(tuple[Any, Undos], await link.peer.call("files.look"))
        except Problem as problem:
            if problem.code != Code.DENIED:
                raise
            return await link.fetch(transfer.checked(await link.peer.call("files.list"), synced), synced)  # an old link
        host = await link.fetch(transfer.checked(listing, synced), synced, by_hand=True)
        if undos:
            synced = await _take_back(link, synced, undos)
        if missing := sorted(synced.keys() - host.keys()):
            present = validated(list[str], await link.peer.call("files.present", paths=missing))
            return overlaid(host, synced, [*{*present} & {*missing}])
    return host


async def _take_back(link: Side, synced: Tree, undos: Undos) -> Tree:
    """An undone apply is no edit of the user's. Only the sync mark moves back, so its changes are pending again."""
    session, vault = link.session, link.session.vault
    for edits in undos.values():
        undone = {name: new for name, (old, new) in edits.items() if synced.get(name) == old}
        originals = transfer.checked({name: new for name, new in undone.items() if new})
        names = [*undone.keys() - await vault.lacking(originals)]
        await vault.move_sync(state := await vault.save(overlaid(synced, originals, names)), undo=True)
        synced = await vault.tree(state)
    await link.peer.call("files.told", undos=list(undos))
    await snapshots.observe(session, await vault.tree(vault.latest))
    return synced


async def not_synced(session: Session) -> list[str]:
    """What was edited on the user's machine, and has yet to reach the workspace, as far as can be told at once."""
    if not (session.link and session.row.linked):
        return []
    vault = session.vault
    async with vault.lock:
        host = await read_host(Side(session, session.link, "files"))
        return list(map(readable, differing(await vault.tree(vault.mark(SYNCED)), host)))


async def sync(session: Session, told: Collection[str] = ()) -> SyncReport:
    """Fetch what was edited on the user's machine since the last sync, and log that, but for the clashes `told`."""
    vault = session.vault
    if session.sandbox.connected and "baseline" not in session.chores:
        async with vault.lock:
            await custody.settle(session, await session.sandbox.wake())
    if not session.row.linked:
        return SyncReport()
    if not (link := await find_link(session)):
        await session.note("The link to your machine is down, so edits made there were not synced.", "error")
        return SyncReport()
    async with vault.lock:
        host, synced = await read_host(link), await vault.tree(vault.mark(SYNCED))
        if host == synced:
            return SyncReport()
        report = await _replay(session, synced, host) or (await take_in(session, host))[0]
    for stream, text in _news(report, told).items():
        await session.note(text, stream)
    return report


async def catch_up(session: Session, meanwhile: Callable[[], object]) -> list[str]:
    """A sync that costs little while nothing was edited. Returns what the caller should know of it.

    `meanwhile` is called once the link has been asked, if there is one.
    """
    if not (link := await find_link(session)):
        return []
    try:
        async with asyncio.timeout(STAMP_SECONDS):
            with link.peer.open("files.stamp") as asked:
                await asyncio.sleep(0)  # in which it is sent
                meanwhile()
                stamp = await asked.result()
        is_edited = stamp != session.host_stamp
        told = [] if is_edited else session.clashes  # one of which the sandbox's side may have ended
        report = await sync(session, told) if is_edited or told else SyncReport()
    except TimeoutError:
        return ["Your machine does not answer, so edits made there were not synced."]
    except Problem as problem:  # an old link denies it, and syncs at starts as it always did
        return [] if problem.code == Code.DENIED else [f"Edits on your machine were not synced. {problem}"]
    session.host_stamp, session.clashes = stamp, report.conflicts
    return list(_news(report, told).values())


def _news(report: SyncReport, told: Collection[str]) -> dict[str, str]:
    """By the log's stream."""
    news = {"system": f"Synced from your machine: {some(report.changed)}"} if report.changed else {}
    if any(map(SQLITE.fullmatch, report.changed)):
        news["system"] += ". An app that has the old database open needs a restart"
    if report.databases and not told:
        kept = f"The sandbox keeps its own data in {some(report.databases)}, which has changed on your machine too"
        news["system"] = ". ".join(filter(None, [news.get("system"), kept]))
    if {*report.conflicts} - {*told}:
        news["error"] = (
            f"Edited both here and on your machine, so not synced: {some(report.conflicts)}. "
            "Undo one side's edit, or make them alike."
        )
    return news
