"""Makes sure that a sandbox's workspace is the one that we filled, and that the marks agree with what it holds.

Each write of ours has a number, its seal, which the sandbox commits with the files. What the write means for the marks
is noted in the vault first. So after any crash the two seals tell whether it happened, and a workspace whose seal is
too low has been lost or swapped: it is filled again from the vault, and never read as a list of deletions.
"""

import json
import re
import time
from contextlib import suppress
from typing import NamedTuple

from reflexbox.errors import Code, Problem
from reflexbox.files.trees import Tree
from reflexbox.orchestrator.changes import data, history, uploads
from reflexbox.orchestrator.changes.merging import differing, file_and_folder, overlaid
from reflexbox.orchestrator.changes.transfer import TRANSFER_SECONDS, Side, scan
from reflexbox.orchestrator.sessions import calls
from reflexbox.orchestrator.sessions.session import Session
from reflexbox.orchestrator.sessions.supervisor import Supervisor
from reflexbox.orchestrator.store.cache import UPLOAD_NAME
from reflexbox.orchestrator.store.vault import LATEST, SEAL, SYNCED, UPLOADS, Vault

INTENT, UNFILLED, NOTICE, ASLEEP = "write", "unfilled", "notice", "asleep"
"""Notes in the vault: a write under way, that the sandbox is new, what a person should know, and that the latest mark
was taken as the sandbox stopped."""
LOST = (
    "The sandbox's files were lost, as when its volume is removed. They were brought back from the vault, as last "
    "saved at {when}. Ignored files are not kept there, and dependencies are installed again when the app starts."
)


class Intent(NamedTuple):
    seal: int
    latest: str
    synced: str | None


async def write(
    session: Session, old: Tree, new: Tree, *, synced: Tree | None = None, unless_changed: bool = True
) -> list[str]:
    """Turn the workspace's files `old` into `new` and move the sync mark to `synced`: all of that, or none.

    The caller holds the vault's lock. Returns the paths that this touched.
    """
    vault = session.vault
    if not (names := differing(old, new)):
        if synced is not None:
            await vault.move_sync(await vault.save(synced))
        return []
    supervisor = await session.sandbox.wake()
    await settle_if_cut_short(session)
    async with vault.settling:
        latest = await vault.save(files := overlaid(await vault.tree(vault.latest), new, names))
        mark = None if synced is None else latest if synced == files else await vault.save(synced)
        await _write(session, supervisor, old, new, Intent(vault.seal + 1, latest, mark), unless_changed)
    return names


async def settle_if_cut_short(session: Session) -> None:
    """For a caller that relies on the marks without a look at the workspace."""
    if session.vault.mark(INTENT) or uploads.is_waiting(session.vault):
        await settle(session, await session.sandbox.wake())


async def settle_on_wake(session: Session, supervisor: Supervisor) -> None:
    """Before anything runs in the sandbox."""
    vault = session.vault
    vault.drop(ASLEEP)
    with session.tolerating(warn=True):  # a shell may be just what is needed, and every snapshot tries again
        if (vault.latest or uploads.is_waiting(vault)) and "baseline" not in session.chores:
            await settle(session, supervisor)
        await data.on_wake(session, supervisor)


async def settle(session: Session, supervisor: Supervisor, *, refill: bool = True) -> bool:
    """Conclude what a crash cut short, and bring back a lost workspace. True if the files or the marks changed."""
    vault = session.vault
    async with vault.settling:
        changed = await uploads.keep_baseline(session)
        if not supervisor.knows(calls.workspace_identify):
            vault.drop(INTENT)
            return changed
        seal, empty = await supervisor.ask(calls.workspace_identify(wait=TRANSFER_SECONDS))
        if noted := vault.mark(INTENT):
            if vault.seal < (intent := Intent(*json.loads(noted))).seal <= seal:
                await _finish(vault, intent)
                changed = True
            vault.drop(INTENT)
        if vault.latest and (seal < vault.seal or empty):
            if not refill:
                raise Problem(Code.CONFLICT, "The workspace is not the one that was filled.")
            return await _refill(session, supervisor, vault.latest) or changed
        if seal > vault.seal:  # as after a backup, which saves the vault first
            await vault.move(SEAL, str(seal))
        return changed


async def _refill(session: Session, supervisor: Supervisor, state: str) -> bool:
    """A file whose content the vault has never seen is newer work, so it stays."""
    vault = session.vault
    seen_at = (vault.folder / (LATEST if vault.mark(LATEST) else SYNCED)).stat().st_mtime
    latest = await vault.tree(state)
    present, left_out = await scan(session, supervisor, latest)
    wanted = overlaid(present | latest, present, [*await vault.lacking(present), *left_out])
    wanted = overlaid(wanted, present, [*file_and_folder(wanted)])
    if wanted != present and not vault.mark(UNFILLED):
        await vault.move(NOTICE, LOST.format(when=time.strftime("%Y-%m-%d %H:%M:%S UTC", time.gmtime(seen_at))))
    over, old = (None, present) if present else await _head_start(vault, supervisor, wanted)
    await _write(session, supervisor, old, wanted, Intent(vault.seal + 1, state, None), unless_changed=False, over=over)
    await history.deliver(session, supervisor)
    if wanted != present and (notice := vault.mark(NOTICE)):
        session.progress(notice)
        with suppress(Problem):
            await supervisor.note(notice, "error")
    return wanted != present


async def _head_start(vault: Vault, supervisor: Supervisor, wanted: Tree) -> tuple[str | None, Tree]:
    """The name and the files of the upload that a fork's spare holds, if that is the quicker way to the `wanted`."""
    name = await supervisor.ask(calls.workspace_holding()) if supervisor.knows(calls.workspace_holding) else None
    files = await vault.tree(vault.mark(f"{UPLOADS}/{name}")) if re.fullmatch(UPLOAD_NAME, name or "") else {}
    return (name, files) if files and len(differing(files, wanted)) < len(wanted) // 10 else (None, {})


async def _write(
    session: Session,
    supervisor: Supervisor,
    old: Tree,
    new: Tree,
    intent: Intent,
    unless_changed: bool,
    over: str | None = None,
) -> None:
    """If this fails, the intent stays until the sandbox has told its seal."""
    side, sealed = Side(session, supervisor.peer, over=over), supervisor.knows(calls.workspace_identify)
    await session.vault.move(INTENT, json.dumps(intent))
    await side.write(old, new, unless_changed=unless_changed, seal=intent.seal if sealed else 0)
    await _finish(session.vault, intent if sealed else intent._replace(seal=session.vault.seal))


async def _finish(vault: Vault, intent: Intent) -> None:
    await vault.move(LATEST, intent.latest)
    if intent.synced:
        await vault.move_sync(intent.synced)
    await vault.move(SEAL, str(intent.seal))
    vault.drop(INTENT, UNFILLED)
