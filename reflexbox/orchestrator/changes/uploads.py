"""A session's first upload, which is its baseline. It is on the server's disk before the sandbox has it.

It is a whole archive, or edits over one that the cache has kept: a JSON line of the deleted paths, then an archive.
"""

import json
import logging
import os
from collections.abc import AsyncIterable, AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from pathlib import Path
from typing import IO

from reflexbox.errors import Code, Problem
from reflexbox.files.tar import unpack, unpack_ours
from reflexbox.files.trees import check_name
from reflexbox.orchestrator.changes import history
from reflexbox.orchestrator.changes.transfer import Side, in_time, spooled
from reflexbox.orchestrator.sessions import calls, stocking
from reflexbox.orchestrator.sessions.session import Session
from reflexbox.orchestrator.sessions.supervisor import Supervisor
from reflexbox.orchestrator.store.cache import Cache, pieces_of
from reflexbox.orchestrator.store.vault import SEAL, SYNCED, UPLOADS, Vault, vaults

PART, WHOLE = "upload.part", "upload.tar"
UNDER, NAME = "upload.under", "upload.name"
"""The archive that the upload holds edits over, and the name that the cache knows the whole archive by."""
MAX_DELETED_BYTES = 2**23

log = logging.getLogger(__name__)


def is_waiting(vault: Vault) -> bool:
    return (vault.folder / WHOLE).exists()


def unfinished() -> list[str]:
    """The sessions whose upload is under way, or was when their server died."""
    return [part.parent.name for part in vaults().glob(f"*/{PART}")]


def is_abandoned(vault: Vault) -> bool:
    return (vault.folder / PART).exists() and not vault.lock.locked()


async def receive(
    session: Session, archive: AsyncIterable[bytes], held: AsyncExitStack, cache: Cache, keep_as: str | None
) -> list[str]:
    """The baseline is stored while the app starts, so this takes over what is `held`: the vault's lock."""
    vault = session.vault
    async with _arriving(session, held) as (supervisor, part):
        seal = int(supervisor.knows(calls.workspace_identify))
        written = await Side(session, supervisor.peer).deliver(_saved(session, archive, part), [], {}, seal)
        if keep_as and (name := await cache.keep_upload(session.row, keep_as, vault.folder / WHOLE)):
            await vault.move(NAME, name)
    return written


async def receive_over(
    session: Session, under: Path | None, edits: AsyncIterable[bytes], held: AsyncExitStack
) -> list[str]:
    """As `receive`. A spare may hold the archive `under` them already."""
    vault = session.vault
    unknown = Problem(Code.NOT_FOUND, "This session cannot start from that upload. Send the whole project.")
    if not under or vault.mark(SYNCED):
        raise unknown
    async with _arriving(session, held) as (supervisor, part):
        try:
            os.link(under, vault.folder / UNDER)
        except OSError:
            raise unknown from None
        if not supervisor.knows(calls.workspace_hold):
            raise unknown
        await vault.move(NAME, under.stem)
        async with in_time():
            if await supervisor.ask(calls.workspace_holding()) != under.stem:
                await stocking.hold(supervisor, under, vault.limits)
            async for _ in _saved(session, edits, part):
                pass
        with (vault.folder / WHOLE).open("rb") as file:
            deleted, start = _deleted(file), file.tell()
        side = Side(session, supervisor.peer, over=under.stem)
        return await side.deliver(pieces_of(vault.folder / WHOLE, start), deleted, {}, 1)


async def keep_baseline(session: Session) -> bool:
    """If an upload waits. The caller holds `settling`."""
    vault = session.vault
    if not is_waiting(vault):
        return False
    try:
        is_edits = (vault.folder / UNDER).exists()
        with (vault.folder / (UNDER if is_edits else WHOLE)).open("rb") as archive:
            state = await vault.save(files := await vault.keep(unpack(archive, *vault.limits)))
        if name := vault.mark(NAME):
            await vault.move(f"{UPLOADS}/{name}", state)
        if is_edits:
            with (vault.folder / WHOLE).open("rb") as edits:
                gone = dict.fromkeys(files.keys() & _deleted(edits))
                state = await vault.amend(state, gone | await vault.keep(unpack_ours(edits, *vault.limits)))
        await vault.begin(state)
        await vault.move(SEAL, "1")
    except Problem as problem:
        if problem.code in (Code.INTERNAL, Code.UNAVAILABLE):
            raise
        log.info("Session %s: %s", session.id, problem)  # the sandbox has refused it too
    vault.drop(WHOLE, UNDER, NAME)
    return True


@asynccontextmanager
async def _arriving(session: Session, held: AsyncExitStack) -> AsyncIterator[tuple[Supervisor, IO[bytes]]]:
    vault = session.vault

    async def keep(still_held: AsyncExitStack) -> None:
        async with still_held, vault.settling:
            with session.tolerating("baseline yet", warn=True):
                await keep_baseline(session)

    with vault.create(PART) as part:
        vault.drop(UNDER, NAME)  # of one that a crash cut short
        try:
            yield (supervisor := await session.sandbox.wake()), part
        except BaseException:
            vault.drop(PART, WHOLE, UNDER, NAME)
            raise
    session.start_chore("baseline", partial(keep, held.pop_all()))
    await history.deliver(session, supervisor)


async def _saved(session: Session, archive: AsyncIterable[bytes], part: IO[bytes]) -> AsyncIterator[bytes]:
    with part:
        async for data in spooled(session, archive, part):
            yield data
    (session.vault.folder / PART).replace(session.vault.folder / WHOLE)


def _deleted(edits: IO[bytes]) -> list[str]:
    try:
        names = json.loads(edits.readline(MAX_DELETED_BYTES))
    except (ValueError, RecursionError):
        names = None
    if not (isinstance(names, list) and all(isinstance(name, str) for name in names)):
        raise Problem(Code.INVALID, "Edits start with a line of JSON, of at most 8 MiB: the list of deleted paths.")
    return list(map(check_name, names))
