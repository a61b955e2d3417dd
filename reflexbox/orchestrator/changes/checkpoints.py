"""Checkpoints and rollback."""

import json
import time

from reflexbox.errors import Code, Problem
from reflexbox.files.trees import Tree, readable
from reflexbox.models.changes import Checkpoint, CheckpointKind, Rollback
from reflexbox.orchestrator.changes import custody, data, pruning, snapshots
from reflexbox.orchestrator.changes.merging import differing, merge, overlaid
from reflexbox.orchestrator.changes.snapshots import Snapshot
from reflexbox.orchestrator.sessions.session import Session
from reflexbox.orchestrator.store.vault import BASELINE, CHECKPOINTS, FIRST_DATA, SYNCED, SYNCS, UNDOS, Vault
from reflexbox.orchestrator.text.rendering import some


async def listing(session: Session) -> list[Checkpoint]:
    """Newest first."""
    async with session.vault.lock:
        return await session.vault.checkpoints()


async def find(session: Session, name: str | None) -> Checkpoint | None:
    """By its name or number, or the newest. None stands for the baseline."""
    known = await session.vault.checkpoints()
    if not name:
        return next((item for item in known if item.kind != "undo"), None)
    found = next((item for item in known if name in (str(item.number), item.kind == "manual" and item.name)), None)
    if not found and name != "baseline":
        raise Problem(Code.NOT_FOUND, f"There is no checkpoint {name}. There are: {_choices(known)}.")
    return found


async def create(session: Session, name: str | None = None) -> Checkpoint:
    if name and (name == "baseline" or name.isdecimal()):
        raise Problem(Code.INVALID, f"{name} already means something to rollback. Choose another name.")
    async with session.vault.lock:
        return await _take(session, "manual", name)


async def before_run(session: Session, title: str) -> None:
    if session.row.runtime == "attached":  # it has no files
        return
    with session.tolerating("checkpoint for its run", warn=True):  # a broken sandbox is a fair thing to ask about
        async with session.vault.lock:
            await _take(session, "run", title)
            await pruning.thin(session.vault)


async def roll_back(session: Session, name: str | None) -> Rollback:
    """What has reached the sync mark since the checkpoint is the user's own, so it is carried over."""
    vault = session.vault
    async with vault.lock:
        await custody.settle_if_cut_short(session)
        target = await find(session, name)
        wanted = await vault.tree(target.state if target else None)
        restored = await _carried_over(vault, target) if target else {}
        now = await snapshots.take(session, also=restored)
        if not target:  # all that has been synced since the baseline is the user's own
            wanted = restored = await vault.tree(now.synced)
        supervisor, wanted_data = await session.sandbox.wake(), target.data if target else vault.mark(FIRST_DATA)
        async with data.staging(session, supervisor, wanted_data):
            data_now = await data.capture(session, supervisor, now.state)
            data_left = bool(wanted_data and not data_now)  # what no undo would hold is not overwritten
            if wanted_data == data_now or data_left:
                wanted_data = None
            undo = await _record(session, now, data_now, "undo", None) if restored != now.files or wanted_data else None
            files = restored if wanted_data else overlaid(restored, {}, now.databases)
            changed = await custody.write(session, now.present, files, unless_changed=False)
            if wanted_data:
                await data.restore(session, supervisor, wanted_data)
        vault.drop(custody.NOTICE)
        await pruning.thin(vault)
        await snapshots.observe(session, restored)
    report = Rollback(
        checkpoint=target,
        undo=undo,
        changed=list(map(readable, changed)),
        kept=list(map(readable, differing(wanted, restored))),
        left_out=[readable(name) for name in now.left_out if name not in restored],
        data=bool(wanted_data),
        data_left=data_left,
    )
    session.publish("rollback", {"checkpoint": target and target.number, "changed": len(changed)})
    return report


async def tell(session: Session, done: Rollback) -> str:
    where = f"checkpoint {done.checkpoint.label}" if done.checkpoint else "the baseline"
    if done.changed or done.data:
        what = " and ".join(filter(None, [some(done.changed), "the databases" if done.data else ""]))
        rows = [f"Rolled back to {where}: {what}. A running app needs a restart."]
    else:
        rows = [f"Nothing differs from {where}. There are: {_choices(await listing(session))}."]
    if done.kept:
        rows.append(f"Kept as the user's own copy now has them: {some(done.kept)}.")
        if done.checkpoint:
            rows.append(f"`reflexbox diff --checkpoint {done.checkpoint.number}` prints all that the checkpoint held.")
    if done.left_out:
        rows.append(f"Too large to track, so left alone: {some(done.left_out)}.")
    if done.data_left:
        rows.append("The databases are not rolled back, since they could not be saved for an undo. The log says why.")
    if done.undo:
        rows.append(f"To undo this, roll back to {done.undo.number}.")
    return "\n".join(rows)


async def move_baseline(session: Session) -> None:
    async with session.vault.lock:
        state = (await snapshots.take(session)).state
        await session.vault.move(BASELINE, state)
        await data.mark_first(session, await session.sandbox.wake())
    session.publish("baseline", {"state": state})


async def _carried_over(vault: Vault, target: Checkpoint) -> Tree:
    """The checkpoint's files, with each later move of the sync mark merged in. Only a clash that lasts is lost to them.

    One merge with the newest mark would bring back a change that the user applied and then took out by hand.
    """
    files, base = await vault.tree(target.state), await vault.tree(target.synced)
    undos = {number for number in vault.numbers(UNDOS) if number > target.syncs}
    earlier: dict[tuple[str, str | None], str | None] = {}  # what a file was when the mark last had it so
    for number in (number for number in vault.numbers(SYNCS) if number > target.syncs):
        if files == base and not undos:
            break
        synced = await vault.tree(vault.mark(f"{SYNCS}/{number}"))
        edited = differing(base, synced)
        merged, clashes = await merge(vault, base, synced, files)
        if number in undos:
            undone = {name: earlier[key] for name in edited if (key := (name, synced.get(name))) in earlier}
            merged = overlaid(merged, {name: file for name, file in undone.items() if file}, [*undone])
            clashes = [name for name in clashes if name not in undone]
        earlier |= {(name, base.get(name)): files.get(name) for name in edited}
        files, base = overlaid(merged, files, clashes), overlaid(synced, base, clashes)
    return (await merge(vault, base, await vault.tree(vault.mark(SYNCED)), files))[0]


def _choices(known: list[Checkpoint]) -> str:
    return ", ".join([*(item.label for item in known[:20]), "baseline"])


async def _take(session: Session, kind: CheckpointKind, name: str | None) -> Checkpoint:
    now = await snapshots.take(session)
    return await _record(session, now, await data.capture(session, await session.sandbox.wake(), now.state), kind, name)


async def _record(
    session: Session, now: Snapshot, held: str | None, kind: CheckpointKind, name: str | None
) -> Checkpoint:
    vault = session.vault
    number = vault.count(CHECKPOINTS) + 1
    made = Checkpoint(
        number=number,
        kind=kind,
        name=name,
        state=now.state,
        synced=now.synced,
        data=held,
        syncs=vault.count(SYNCS),
        changes=session.row.pending_changes,
        created_at=time.time(),
    )
    parents = [word for state in {now.state, now.synced, held or now.state} for word in ("-p", state)]
    commit = await vault.git("commit-tree", *parents, f"{now.state}^{{tree}}", stdin=json.dumps(dict(made)).encode())
    await vault.move(f"{CHECKPOINTS}/{number}", commit.decode().strip())
    session.publish("checkpoint", made.model_dump())
    return made
