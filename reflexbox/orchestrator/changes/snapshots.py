"""Reads the workspace as it is now. Callers hold the vault's lock, except where said."""

import asyncio
from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import NamedTuple

from reflexbox.errors import Code, Problem
from reflexbox.files import likeness
from reflexbox.files.trees import SQLITE, SQLITE_SIDES, Tree
from reflexbox.orchestrator.changes import custody, data, pruning
from reflexbox.orchestrator.changes.merging import differing, file_and_folder, overlaid
from reflexbox.orchestrator.changes.transfer import SCAN_SECONDS, Side, scan
from reflexbox.orchestrator.sessions import calls
from reflexbox.orchestrator.sessions.session import Session
from reflexbox.orchestrator.sessions.supervisor import Supervisor
from reflexbox.orchestrator.store.vault import LATEST, SYNCED, blob

SETTLE_SECONDS = 0.5
LAST_COUNT_SECONDS = 5
TRIES = 3


class Snapshot(NamedTuple):
    state: str
    files: Tree
    """The project. A file that is out of sight is here as the sync mark has it, so it never reads as deleted."""
    synced: str
    """The sync mark's state at that moment."""
    left_out: list[str]
    moved: dict[str, str] = {}
    """The files that went to an ignored place, with that place."""
    databases: list[str] = []
    """The SQLite files that differ from the sync mark's, or have a log. They are data, and never a change."""

    @property
    def unseen(self) -> list[str]:
        return [*self.left_out, *self.moved, *self.databases]

    @property
    def present(self) -> Tree:
        """Those of the files that the workspace has just so."""
        return overlaid(self.files, {}, self.unseen)


class _Sighting(NamedTuple):
    found: Tree
    """With the places of the `moved` files."""
    left_out: list[str]
    moved: dict[str, str]
    databases: list[str]


async def take(session: Session, also: Iterable[str] = (), *, wake: bool = True, refill: bool = True) -> Snapshot:
    """Store the workspace in the vault. Files named in `also` count even if they are ignored."""
    vault, also = session.vault, list(also)
    for _ in range(TRIES):
        supervisor = await session.wake() if wake else session.sandbox.running()
        synced = await vault.tree(vault.mark(SYNCED))
        found, left_out, moved, databases = await _look(session, supervisor, synced, also)
        if not await custody.settle(session, supervisor, refill=refill):  # afterwards: the folder can go at any time
            break
    else:
        raise Problem(Code.CONFLICT, "The workspace's folder keeps being removed. Stop what removes it.")
    state = await vault.save(found := overlaid(found, synced, [*left_out, *databases]))
    if vault.mark(SYNCED):
        await vault.move(LATEST, state)
    elif found:  # they came by no upload, so this is the first that we see of them
        await vault.begin(state)
    if moved:
        project = overlaid(found, synced, [*moved, *moved.values()])
        state = await vault.save(overlaid(project, found, [*file_and_folder(project)]))
    files = await vault.tree(state)
    await observe(session, files, moved)
    return Snapshot(state, files, vault.mark(SYNCED) or state, left_out, moved, databases)


async def _look(session: Session, supervisor: Supervisor, synced: Tree, also: list[str]) -> _Sighting:
    listed, left_out = await scan(session, supervisor, synced, also)
    moved = await _find(session, supervisor, overlaid(synced, {}, [*listed, *left_out]), listed)
    if moved:
        too_large = {*left_out}  # to be new, but a file that was only renamed is not
        listed, left_out = await scan(session, supervisor, synced, [*also, *moved.values()])
        moved = {name: place for name, place in moved.items() if place not in too_large or place not in listed}
    named = [name for name in (*dict(listed.items() - synced.items()), *left_out) if SQLITE.fullmatch(name)]
    logs = {f"{name}-wal": name for name in synced if (parts := SQLITE.fullmatch(name)) and not parts[2]}
    named += logs  # the newest rows may be only there
    answer = await supervisor.ask(calls.data_among(names=named)) if named and supervisor.knows(calls.data_among) else []
    closed = (name for name in synced.keys() - listed.keys() if name.endswith(SQLITE_SIDES) and SQLITE.fullmatch(name))
    databases = sorted({*closed, *(each for name in {*answer} & {*named} for each in (name, logs.get(name, name)))})
    found = await Side(session, supervisor.peer).fetch(overlaid(listed, {}, databases), synced)
    return _Sighting(found, [name for name in left_out if name not in databases], moved, databases)


async def _find(session: Session, supervisor: Supervisor, missing: Tree, listed: Tree) -> dict[str, str]:
    """Where those files went that are neither here under a new name, nor deleted."""
    if not missing or not supervisor.knows(calls.workspace_find):
        return {}
    vault = session.vault
    renamed = {blob(file) for _, file in listed.items() - (await vault.tree(vault.mark(SYNCED))).items()}
    sizes = await vault.sizes({name: file for name, file in missing.items() if blob(file) not in renamed})
    small = {name: missing[name] for name, size in sizes.items() if size <= likeness.MAX_BYTES}
    samples = await asyncio.to_thread(lambda: {name: likeness.sample(old.data) for name, old in vault.contents(small)})
    wanted = {name: (blob(missing[name]), size, samples.get(name, [])) for name, size in sizes.items()}
    found = await supervisor.ask(calls.workspace_find(missing=wanted, wait=SCAN_SECONDS)) if wanted else {}
    return {name: place for name, place in found.items() if name in wanted}


async def observe(session: Session, files: Tree, moved: Collection[str] = ()) -> None:
    """Bring what depends on the workspace's files in line with these."""
    pending = len({*differing(await session.vault.tree(session.vault.mark(SYNCED)), files), *moved})
    if pending != session.row.pending_changes:
        session.update(pending_changes=pending)
    await session.files_seen(files)
    pruning.prune_soon(session)


def recount_soon(session: Session) -> None:
    """Save the workspace in the background, once for a burst of edits. It takes the lock itself."""
    vault = session.vault

    async def later() -> None:
        await asyncio.sleep(SETTLE_SECONDS)
        async with vault.lock:
            del session.chores["recount"]
            await _save(session, refill=False)  # whoever removed the folder may be making a new one

    if "recount" not in session.chores:
        session.chores["recount"] = asyncio.create_task(later())


async def recount(session: Session, seconds: float = LAST_COUNT_SECONDS, *, wake: bool = False) -> None:
    """Save the workspace before its sandbox ends. It takes the lock itself, and gives up on a slow sandbox."""
    session.vault.drop(custody.ASLEEP)
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds), session.vault.lock:
            if await _save(session, wake=wake):
                await session.vault.move(custody.ASLEEP, "yes")
                with suppress(Problem):
                    await data.capture(session, session.sandbox.running())


async def _save(session: Session, *, wake: bool = False, refill: bool = True) -> bool:
    with session.tolerating():
        return bool(session.vault.mark(SYNCED) and await take(session, wake=wake, refill=refill))
    return False
