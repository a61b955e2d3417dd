"""Takes the workspace's changes to the user's own files: through the link, or by way of a browser."""

import asyncio
import base64

from reflexbox.errors import Code, Problem
from reflexbox.files.trees import Tree, folders_of, readable
from reflexbox.models.changes import Applied, Committed, Discarded, Edit, Edits, NewCommit
from reflexbox.orchestrator.changes import checkpoints, custody, diffs, snapshots, syncing
from reflexbox.orchestrator.changes.merging import differing, file_and_folder, overlaid
from reflexbox.orchestrator.changes.transfer import in_time
from reflexbox.orchestrator.sessions.requests import validated
from reflexbox.orchestrator.sessions.session import Session
from reflexbox.orchestrator.store.vault import OFFERED, SYNCED, Vault
from reflexbox.orchestrator.text.rendering import some

MAX_BROWSER_BYTES = 50 << 20
CUT_SHORT = "An apply that was cut short is taken back by the next `reflexbox diff` or `apply` on your machine."


async def apply(session: Session, reviewed: str | None = None, only: list[str] | None = None) -> Applied:
    """All or nothing. With `reviewed`, only if the workspace is still in that state."""
    if not (link := await syncing.find_link(session)):
        raise Problem(
            Code.UNAVAILABLE,
            "This session has no link to your files. Run `reflexbox apply` on the machine that started it, "
            "or take the patch: `reflexbox diff | git apply`.",
        )
    vault = session.vault
    async with vault.lock:
        host = await syncing.read_host(link)
        now = await snapshots.take(session)
        if reviewed and reviewed != now.state:
            raise Problem(Code.CONFLICT, "Nothing was applied: the changes are no longer those shown. Look again.")
        chosen = only and await _chosen(vault, now.synced, now.state, only)
        report, merged = await syncing.take_in(session, host, now)
        if conflicts := [name for name in report.conflicts if not chosen or name in map(readable, chosen)]:
            raise Problem(
                Code.CONFLICT,
                f"Nothing was applied: your own edits clash with the sandbox's in {some(conflicts)}. "
                "Undo one side's edit, or make them alike.",
            )
        if chosen:
            wanted = _overlaid(host, merged, chosen)
            synced = overlaid(await vault.tree(vault.mark(SYNCED)), merged, chosen)
        else:
            wanted, synced = overlaid(merged, host, syncing.kept_data(host, await vault.tree(now.synced), now)), merged
        try:
            written = await link.write(host, wanted)
        except Problem as problem:
            if link.peer.closed or problem.code == Code.TIMEOUT:  # then we cannot know, and the next sync will tell
                raise Problem(problem.code, f"{problem.message} {CUT_SHORT}") from None
            raise Problem(problem.code, f"Nothing was applied. {problem.message}") from None
        await vault.move_sync(await vault.save(synced))
        await snapshots.observe(session, merged, now.moved)
        vault.drop(custody.NOTICE)
    files = list(map(readable, written))
    _record(session, files)
    return Applied(files=files, merged=sorted({*files} & {*report.changed}))


async def commit(session: Session, wanted: NewCommit) -> Committed:
    if not (link := await syncing.find_link(session)):
        raise Problem(Code.UNAVAILABLE, "This session has no link to your repository. Take the changes for `git am`.")
    async with in_time():
        made = validated(Committed, await link.peer.call("git.commit", **wanted.model_dump()))
    session.audit(session.row.owner_id, "commit", made.branch, url=made.url)
    return made


async def discard(session: Session, paths: list[str]) -> Discarded:
    """Put these back as the user's own files had them at the last sync."""
    await checkpoints.before_run(session, f"discarding {some(paths, 3)}"[:100])
    vault = session.vault
    async with vault.lock:
        now, undo = await snapshots.take(session), await checkpoints.find(session, None)
        if not undo or undo.state != now.state:
            raise Problem(Code.CONFLICT, "Nothing was discarded: the workspace is still changing. Try again.")
        names = await _chosen(vault, now.synced, now.state, paths)
        synced = await vault.tree(now.synced)
        files = _overlaid(now.files, synced, names)
        await custody.write(session, now.present, overlaid(now.present, synced, names))
        await snapshots.observe(session, files, now.moved)
    session.publish("rollback", {"checkpoint": None, "changed": len(names)})
    return Discarded(files=list(map(readable, names)), undo=undo.number)


async def narrowed(vault: Vault, base: str, state: str, paths: list[str] | None) -> str:
    """The state that has only the changes to these files or folders."""
    if not paths:
        return state
    async with vault.lock:
        names = await _chosen(vault, await vault.check(base), await vault.check(state), paths)
        await vault.pin(part := await vault.save(_overlaid(await vault.tree(base), await vault.tree(state), names)))
    return part


async def _chosen(vault: Vault, base: str, state: str, paths: list[str]) -> list[str]:
    """A rename is one change, so either of its names chooses both."""
    changes = [{file.path, file.old_path or file.path} for file in await diffs.describe(vault, base, state)]
    wanted, chosen, found = {*paths}, set[str](), set[str]()
    for names in changes:
        if hits := wanted & {".", *names, *(folder for name in names for folder in folders_of(name))}:
            chosen |= names
            found |= hits
    if unchanged := sorted(wanted - found):
        raise Problem(Code.NOT_FOUND, f"There is no change to {some(unchanged)}. `reflexbox diff` shows what there is.")
    return [name for name in differing(await vault.tree(base), await vault.tree(state)) if readable(name) in chosen]


def _overlaid(files: Tree, source: Tree, names: list[str]) -> Tree:
    if clashes := file_and_folder(made := overlaid(files, source, names)):
        raise Problem(Code.CONFLICT, f"A file and a folder swap places, so these go together: {some(sorted(clashes))}.")
    return made


async def edits(session: Session) -> Edits:
    base, now = await diffs.span(session, keep_as=OFFERED)
    return await edits_between(session.vault, base, now.state)


async def edits_between(vault: Vault, base: str, state: str, *, originals: bool = False) -> Edits:
    old, new = await vault.tree(await vault.check(base)), await vault.tree(await vault.check(state))
    names = differing(old, new)

    def encode(files: Tree) -> dict[str, str]:
        encoded, room = {}, MAX_BROWSER_BYTES
        for name, content in vault.contents({name: files[name] for name in names if name in files}):
            if (room := room - len(content.data)) < 0:
                raise Problem(Code.TOO_LARGE, f"The changes are over {MAX_BROWSER_BYTES >> 20} MB. Take the patch.")
            encoded[name] = base64.b64encode(content.data).decode()
        return encoded

    contents, were = await asyncio.to_thread(encode, new), await asyncio.to_thread(encode, old) if originals else {}
    files = [
        Edit(path=readable(n), old=old.get(n), new=new.get(n), content=contents.get(n), original=were.get(n))
        for n in names
    ]
    return Edits(base=base, state=state, files=files)


async def note_applied(session: Session, base: str, state: str) -> None:
    """Someone else has written the edits from `base` to `state` into the user's files."""
    vault = session.vault
    async with vault.lock:
        await custody.settle_if_cut_short(session)
        if vault.mark(SYNCED) not in (await vault.check(base), await vault.check(state)):
            raise Problem(Code.CONFLICT, "The session has been synced since those changes were fetched.")
        await vault.move_sync(state)
        await snapshots.take(session)
    _record(session, list(map(readable, differing(await vault.tree(base), await vault.tree(state)))))


def _record(session: Session, files: list[str]) -> None:
    """Only a session's owner can apply."""
    session.publish("applied", {"files": len(files)})
    session.audit(session.row.owner_id, "apply", count=len(files), files=files[:100])
