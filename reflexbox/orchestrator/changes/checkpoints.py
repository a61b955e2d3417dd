"""Checkpoints and rollback. A checkpoint is a commit whose parents are the workspace and the sync mark of its time."""

import json
import logging
import time

from reflexbox.errors import Code, Problem
from reflexbox.models.changes import Checkpoint, CheckpointKind, Rollback
from reflexbox.orchestrator.changes import snapshots
from reflexbox.orchestrator.changes.merging import differing, merge, overlaid
from reflexbox.orchestrator.changes.snapshots import Snapshot
from reflexbox.orchestrator.changes.transfer import Side
from reflexbox.orchestrator.changes.vault import BASELINE, SYNCED, SYNCS, Vault
from reflexbox.orchestrator.rendering import some
from reflexbox.orchestrator.sessions.session import Session
from reflexbox.wire.files import Tree, readable

REFS = "refs/checkpoints"

log = logging.getLogger(__name__)


async def listing(session: Session) -> list[Checkpoint]:
    """Newest first."""
    rows = await session.vault.git("for-each-ref", "--sort=-version:refname", "--format=%(subject)", REFS)
    return [Checkpoint.model_validate_json(row) for row in rows.splitlines()]


async def create(session: Session, name: str | None = None) -> Checkpoint:
    if name and (name == "baseline" or name.isdecimal()):
        raise Problem(Code.INVALID, f"{name} already means something to rollback. Choose another name.")
    async with session.vault.lock:
        return await _record(session, await snapshots.take(session), "manual", name)


async def before_run(session: Session, title: str) -> None:
    if session.row.runtime == "attached":  # it has no files
        return
    try:
        async with session.vault.lock:
            await _record(session, await snapshots.take(session), "run", title)
    except Problem as problem:  # a broken sandbox is a fair thing to ask about
        log.warning("Session %s has no checkpoint for its run: %s", session.id, problem)


async def roll_back(session: Session, name: str | None) -> Rollback:
    """What has reached the sync mark since the checkpoint is the user's own, so it is carried over."""
    vault = session.vault
    async with vault.lock:
        target = _find(await listing(session), name)
        wanted = await vault.tree(target.state if target else None)
        restored = await _carried_over(vault, target) if target else {}
        now = await snapshots.take(session, also=restored)
        if not target:  # all that has been synced since the baseline is the user's own
            wanted = restored = await vault.tree(now.synced)
        undo = await _record(session, now, "undo", None) if restored != now.files else None
        # A tracked file that has outgrown the limits is in the snapshot as the sync mark has it.
        present = overlaid(now.files, {}, now.left_out)
        changed = await (await Side.sandbox(session)).write(present, restored, unless_changed=False)
        await snapshots.observe(session, restored)
    report = Rollback(
        checkpoint=target,
        undo=undo,
        changed=list(map(readable, changed)),
        kept=list(map(readable, differing(wanted, restored))),
        left_out=[readable(name) for name in now.left_out if name not in restored],
    )
    session.publish("rollback", {"checkpoint": target and target.number, "changed": len(changed)})
    return report


async def tell(session: Session, done: Rollback) -> str:
    where = f"checkpoint {done.checkpoint.label}" if done.checkpoint else "the baseline"
    if done.changed:
        rows = [f"Rolled back to {where}: {some(done.changed)}. A running app needs a restart."]
    else:
        rows = [f"Nothing to roll back to {where}. There are: {_choices(await listing(session))}."]
    if done.kept:
        rows.append(f"Kept as the user's own copy now has them: {some(done.kept)}.")
    if done.left_out:
        rows.append(f"Too large to track, so left alone: {some(done.left_out)}.")
    if done.undo:
        rows.append(f"To undo this, roll back to {done.undo.number}.")
    return "\n".join(rows)


async def move_baseline(session: Session) -> None:
    async with session.vault.lock:
        state = (await snapshots.take(session)).state
        await session.vault.move(BASELINE, state)
    session.publish("baseline", {"state": state})


async def _carried_over(vault: Vault, target: Checkpoint) -> Tree:
    """The checkpoint's files, with each later move of the sync mark merged in. Those win a clash.

    One merge with the newest mark would bring back a change that the user applied and then undid.
    """
    files, synced = await vault.tree(target.state), await vault.tree(target.synced)
    for number in range(target.syncs + 1, vault.count(SYNCS) + 1):
        if files == synced:
            return await vault.tree(vault.mark(SYNCED))
        earlier, synced = synced, await vault.tree(vault.mark(f"{SYNCS}/{number}"))
        files, _ = await merge(vault, earlier, synced, files)
    return files


def _choices(known: list[Checkpoint]) -> str:
    return ", ".join([*(item.label for item in known[:20]), "baseline"])


def _find(known: list[Checkpoint], name: str | None) -> Checkpoint | None:
    """None stands for the baseline."""
    if not name:
        return next((item for item in known if item.kind != "undo"), None)
    found = next((item for item in known if name in (str(item.number), item.kind == "manual" and item.name)), None)
    if not found and name != "baseline":
        raise Problem(Code.NOT_FOUND, f"There is no checkpoint {name}. There are: {_choices(known)}.")
    return found


async def _record(session: Session, now: Snapshot, kind: CheckpointKind, name: str | None) -> Checkpoint:
    vault = session.vault
    number = vault.count(REFS) + 1
    made = Checkpoint(
        number=number,
        kind=kind,
        name=name,
        state=now.state,
        synced=now.synced,
        syncs=vault.count(SYNCS),
        changes=session.row.pending_changes,
        created_at=time.time(),
    )
    parents = [word for state in {now.state, now.synced} for word in ("-p", state)]
    commit = await vault.git("commit-tree", *parents, f"{now.state}^{{tree}}", stdin=json.dumps(dict(made)).encode())
    await vault.move(f"{REFS}/{number}", commit.decode().strip())
    session.publish("checkpoint", made.model_dump())
    return made
