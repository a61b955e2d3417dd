"""The difference between two states, as a patch that `git apply` takes and as data."""

import asyncio
import re
from typing import Literal

from reflexbox.errors import Code, Problem
from reflexbox.files.trees import Tree, readable
from reflexbox.models.changes import Changes, FileChange
from reflexbox.orchestrator.changes import checkpoints, data, snapshots
from reflexbox.orchestrator.changes.custody import NOTICE
from reflexbox.orchestrator.sessions.session import Session
from reflexbox.orchestrator.store.vault import BASELINE, FIRST_DATA, SHOWN, Vault
from reflexbox.orchestrator.text.rendering import clip, some

Since = Literal["sync", "baseline"]
DIFF = ("diff-tree", "-r", "--find-renames")
STATUS: dict[bytes, Literal["added", "deleted", "renamed"]] = {b"A": "added", b"D": "deleted", b"R": "renamed"}
FILE_BYTES = 200_000
ALL_BYTES = 2_000_000


async def span(session: Session, since: Since = "sync", *, keep_as: str = SHOWN) -> tuple[str, snapshots.Snapshot]:
    """The state that changes start from, and the workspace as it is now, which outlasts the next edit."""
    async with session.vault.lock:
        now = await snapshots.take(session)
        await session.vault.move(keep_as, now.state)
        return (since == "baseline" and session.vault.mark(BASELINE)) or now.synced, now


async def patch(vault: Vault, old: str, new: str) -> bytes:
    return await vault.git(*DIFF, "--patch", "--binary", old, new)


async def patch_between(vault: Vault, old: str, new: str) -> bytes:
    """For states that a client named."""
    async with vault.lock:
        return await patch(vault, await vault.check(old), await vault.check(new))


async def between(vault: Vault, old: Tree, new: Tree) -> list[FileChange]:
    async with vault.lock:
        return await describe(vault, await vault.save(old), await vault.save(new))


async def changes(session: Session, since: Since = "sync") -> Changes:
    old, now = await span(session, since)
    async with session.vault.lock:
        files = await describe(session.vault, old, now.state)
    moved = {readable(name): readable(place) for name, place in now.moved.items()}
    notes = [note for note in (session.vault.mark(NOTICE), moved and _held_back(moved)) if note]
    left_out = list(map(readable, now.left_out))
    tables = await data.changed_tables(session, await session.wake(), session.vault.mark(FIRST_DATA))
    return Changes(base=old, state=now.state, files=files, left_out=left_out, moved=moved, notes=notes, tables=tables)


async def held_by(session: Session, checkpoint: str) -> Changes:
    """The changes that were not applied when a checkpoint was made."""
    async with session.vault.lock:
        if not (found := await checkpoints.find(session, checkpoint)):
            raise Problem(Code.INVALID, "The baseline holds no changes. Name a checkpoint.")
        files = await describe(session.vault, found.synced, found.state)
    return Changes(base=found.synced, state=found.state, files=files, left_out=[])


def _held_back(moved: dict[str, str]) -> str:
    return (
        f"Gone to an ignored place, so not counted as deleted: {some([f'{a} -> {b}' for a, b in moved.items()])}. "
        "For the move to count, stop ignoring that place. For the deletion to count, delete the file there too."
    )


async def describe(vault: Vault, old: str, new: str) -> list[FileChange]:
    if old == new:
        return []
    raw, text = [await vault.git(*DIFF, *options, old, new) for options in (("--raw", "-z"), ("--patch",))]
    return await asyncio.to_thread(_described, raw, text)


def _described(raw: bytes, whole_patch: bytes) -> list[FileChange]:
    fields = iter(raw.split(b"\0")[:-1])
    # Every line of a hunk has a prefix, so no file's content can pass for a header.
    sections = iter(re.split(rb"(?m)^(?=diff --git )", whole_patch)[1:])
    files, room = [], ALL_BYTES
    for facts in fields:
        old_mode, new_mode, _, _, letter = facts[1:].split()
        source = next(fields)
        path = next(fields) if letter.startswith(b"R") else source
        text = next(sections) + (next(sections) if letter == b"T" else b"")  # a file that became a link has two
        hunks = b"".join(re.findall(rb"(?m)^@@ .*(?:\n[-+ @\\].*)*", text))
        shown = clip(text.decode(errors="replace"), FILE_BYTES) if room > 0 else ""
        room -= len(shown)
        files.append(
            FileChange(
                path=readable(path),
                status=STATUS.get(letter[:1], "modified"),
                old_path=readable(source) if source != path else None,
                old_mode=old_mode.decode() if int(old_mode) else None,
                mode=new_mode.decode() if int(new_mode) else None,
                binary=b"\nBinary files " in text,
                added=hunks.count(b"\n+"),
                removed=hunks.count(b"\n-"),
                diff=shown,
                cut=not shown or len(text) > FILE_BYTES,
            )
        )
    return files
