"""A session's databases, kept in its vault as a tree of chunks. A chunk that has not changed is not stored again."""

import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from itertools import chain

from reflexbox.errors import Code, Problem
from reflexbox.files.tar import unpack_ours
from reflexbox.files.trees import SQLITE, TABLES, Tree
from reflexbox.models.services import TableChange
from reflexbox.orchestrator.changes.transfer import checked, in_time
from reflexbox.orchestrator.sessions import calls, stocking
from reflexbox.orchestrator.sessions.calls import Tables
from reflexbox.orchestrator.sessions.requests import parsed
from reflexbox.orchestrator.sessions.session import Session
from reflexbox.orchestrator.sessions.supervisor import Supervisor
from reflexbox.orchestrator.store.vault import BASELINE, DATA, FIRST_DATA, SYNCED, UNMIGRATED, Vault, blob
from reflexbox.wire.blocking import as_file

SHAPE = r"(?i)\(schema\)$|migrat|alembic_version|schema_(version|history)|goose_db_version|SequelizeMeta|changelog$"
"""The tables that change when a migration runs."""
MAX_CHUNKS, MAX_TABLES_BYTES = 200_000, 2**22
START_SECONDS, TABLE_SECONDS = 4000, 30
LARGE_MB = 32


async def capture(session: Session, supervisor: Supervisor, files: str | None = None) -> str | None:
    """Store the data as it is now. None if it could not be, which the log then says. The caller holds the vault's lock.

    `files` is the workspace's state, if that is known.
    """
    vault = session.vault
    if not supervisor.knows(calls.data_send) or session.row.runtime == "attached":
        return None
    try:
        await _bring_back(session, supervisor)
        state = await vault.save(tree := await _fetch(vault, supervisor))
    except Problem as problem:
        if supervisor.peer.closed:
            raise
        await session.note(f"The data was not saved, so it is in no new checkpoint or fork. {problem.message}", "error")
        return None
    if (tree or vault.mark(DATA)) and state != vault.mark(DATA):
        unmigrated = vault.mark(UNMIGRATED)
        if not unmigrated or files == vault.mark(BASELINE) or await _has_shape_of(vault, unmigrated, state):
            await vault.move(UNMIGRATED, state)
        await vault.move(DATA, state)
    return state


async def mark_first(session: Session, supervisor: Supervisor) -> None:
    """The data as it is now is what changes are told from, and what the baseline's code runs on."""
    if state := await capture(session, supervisor):
        await session.vault.move(FIRST_DATA, state)
        if session.vault.mark(DATA):
            await session.vault.move(UNMIGRATED, state)


async def restore(session: Session, supervisor: Supervisor, state: str) -> None:
    """The services restart on it. If this is cut short, the next wake or capture finishes it."""
    vault = session.vault
    await vault.move(DATA, state)
    if (unmigrated := vault.mark(UNMIGRATED)) and await _has_shape_of(vault, unmigrated, state):
        await vault.move(UNMIGRATED, state)  # or else a proof would start from the data that is being replaced
    async with in_time():
        await stocking.give_data(supervisor, vault, await vault.tree(state), await _own(vault))


@asynccontextmanager
async def staging(session: Session, supervisor: Supervisor, state: str | None) -> AsyncIterator[None]:
    """Meanwhile the files of that state which are gone are written aside, so that a `restore` has less to do."""
    if not (supervisor.knows(calls.data_stage) and _is_large(wanted := await session.vault.tree(state))):
        yield
        return

    async def stage() -> None:
        with suppress(Problem):  # a restore then writes all, or says why it cannot
            async with in_time():
                await stocking.send_chunks(supervisor, session.vault, wanted, calls.data_stage(wanted=wanted))

    ahead = asyncio.create_task(stage())
    try:
        yield
    finally:
        await ahead
        await supervisor.ask(calls.data_unstage())


async def is_large(vault: Vault) -> bool:
    """Whether writing the services' files takes longer than the rest of a fork."""
    return _is_large(await vault.tree(vault.mark(DATA)))


def _is_large(chunks: Tree) -> bool:
    return sum(name.startswith("services/") and not name.endswith(("#", "#0.zst")) for name in chunks) > LARGE_MB


async def on_wake(session: Session, supervisor: Supervisor) -> None:
    """A fork gets its data here, and a lost volume gets it back."""
    if supervisor.knows(calls.data_send):
        await _bring_back(session, supervisor)
        if session.toolchain.services:
            await supervisor.ask(calls.services_resume(wait=START_SECONDS))


async def changed_tables(session: Session, supervisor: Supervisor, since: str | None) -> list[TableChange]:
    """`since` is a state of the data."""
    if not supervisor.knows(calls.data_tables) or session.row.runtime == "attached":
        return []
    with session.vault.unpruned():
        before = await _tables(session.vault, since)
    after, changes = await supervisor.ask(calls.data_tables(wait=TABLE_SECONDS)), []
    for service in sorted({*before, *after}):
        old, new = before.get(service, {}), after.get(service, {})
        if old is not None and new is not None:
            names = sorted({name for name, _ in old.items() ^ new.items()})
            if any(name not in old or name not in new for name in names):  # which says more than that the shape differs
                names = [name for name in names if not name.endswith("(schema)")]
            rows = [[side[name][0] if name in side else None for side in (old, new)] for name in names]
            changes += [
                TableChange(service=service, name=name, before=was, after=now)
                for name, (was, now) in zip(names, rows, strict=True)
            ]
    return changes


async def _bring_back(session: Session, supervisor: Supervisor) -> None:
    if (state := session.vault.mark(DATA)) and not await supervisor.ask(calls.data_is_whole()):
        await restore(session, supervisor, state)


async def _own(vault: Vault) -> Tree:
    """The files of the user's own project that may be databases."""
    return {name: file for name, file in (await vault.tree(vault.mark(SYNCED))).items() if SQLITE.fullmatch(name)}


async def _fetch(vault: Vault, supervisor: Supervisor) -> Tree:
    last = await vault.tree(vault.mark(DATA))
    request = calls.data_send(last=last, own=await _own(vault), max_bytes=vault.max_data_bytes)
    async with in_time():
        with supervisor.open(request) as channel:
            archive = as_file(channel)
            chunks = unpack_ours(archive, vault.max_data_bytes + MAX_TABLES_BYTES, MAX_CHUNKS)
            first = await asyncio.to_thread(next, chunks, None)
            stored = await vault.keep(chain([first], chunks), compress=False) if first else {}
            tree = checked(request.checked(await channel.result()), last)
    if len(tree) > MAX_CHUNKS or not {*tree.values()} <= {*last.values(), *stored.values()}:
        raise Problem(Code.INTERNAL, "The sandbox listed data that it did not send.")
    return tree


async def _tables(vault: Vault, state: str | None) -> Tables:
    if listing := (await vault.tree(state)).get(TABLES):
        with suppress(Problem):
            return parsed(Tables, (await vault.git("cat-file", "blob", blob(listing)))[:MAX_TABLES_BYTES])
    return {}


async def _has_shape_of(vault: Vault, old: str, new: str) -> bool:
    """Whether no migration has run on any database that the old one has. A new database is none."""
    before, after = await _tables(vault, old), await _tables(vault, new)
    return all(
        (after.get(service) or {}).get(name) == facts
        for service, tables in before.items()
        for name, facts in (tables or {}).items()
        if re.search(SHAPE, name)
    )
