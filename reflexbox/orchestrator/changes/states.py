"""What the layers above do with a workspace and its states. Each of these takes the vault's lock itself."""

from collections.abc import Iterable

from reflexbox.files.trees import Content, Tree, readable
from reflexbox.orchestrator.changes import custody, data, snapshots
from reflexbox.orchestrator.changes.merging import merge, overlaid
from reflexbox.orchestrator.changes.transfer import Side, checked
from reflexbox.orchestrator.sessions.session import Session
from reflexbox.orchestrator.store.vault import DATA, LATEST, UNMIGRATED, Vault


async def capture(session: Session, also: Iterable[str] = (), *, pin: bool = False) -> snapshots.Snapshot:
    """The workspace as it is now, with the files in `also` even if they are ignored.

    A pinned one is never pruned. It is for forks, so the data is saved with it.
    """
    async with session.vault.lock:
        now = await snapshots.take(session, also)
        if pin:
            await session.vault.pin(now.state)
            await data.capture(session, await session.sandbox.wake(), now.state)
    return now


async def marked(vault: Vault, mark: str) -> Tree:
    """Once the work under way that may move the mark has ended."""
    async with vault.lock:
        return await vault.tree(vault.mark(mark))


async def pin(vault: Vault, files: Tree) -> str:
    """The state with these files, whose contents the vault has."""
    async with vault.lock:
        await vault.pin(state := await vault.save(files))
    return state


async def add(vault: Vault, contents: Iterable[tuple[str, Content]]) -> Tree:
    """Keep files that no workspace has."""
    async with vault.lock:
        await vault.pin(await vault.save(files := await vault.keep(contents)))
    return files


async def fetch(session: Session, listed: Tree, known: Tree) -> Tree:
    """Keep these files of the workspace, for as long as the vault is `unpruned`."""
    async with session.vault.lock:
        return await Side(session, (await session.sandbox.wake()).peer).fetch(checked(listed), known)


async def combine(vault: Vault, base: Tree, edited: list[Tree]) -> tuple[Tree, list[str]]:
    """The base with the edits of each, pinned, and the paths where those clash."""
    async with vault.lock:
        files, clashes = await _merged(vault, base, base, edited)
        await vault.pin(await vault.save(files))
    return files, clashes


async def bring_in(session: Session, base: Tree, edited: list[Tree]) -> list[str]:
    """Make those edits in the workspace. If any clash, nothing is written and their paths are returned."""
    async with session.vault.lock:
        now = await snapshots.take(session)
        files, clashes = await _merged(session.vault, base, now.files, edited)
        if not clashes:
            await custody.write(session, now.files, files)
            await snapshots.observe(session, files)
    return clashes


async def reset(session: Session, state: str) -> None:
    async with session.vault.lock:
        now = await snapshots.take(session)
        await custody.write(session, now.present, overlaid(await session.vault.tree(state), {}, now.databases))


async def share(original: Session, fork: Session, *, look: bool) -> None:
    """Give a new session the other's vault, with its workspace as it is now if we `look`."""
    async with original.vault.lock:
        if look:
            state = (await snapshots.take(original)).state
            await data.capture(original, await original.sandbox.wake(), state)
        async with original.vault.settling:
            await fork.vault.copy_from(original.vault.folder)


async def fill(session: Session, state: str | None = None) -> Tree:
    """Give a new session, whose vault came from another, that one's latest files and data.

    With a `state` it gets those files, and the newest data that no later code has migrated.
    """
    vault = session.vault
    async with vault.lock:
        vault.drop(custody.NOTICE, custody.INTENT)
        await vault.move(custody.UNFILLED, "yes")
        if state:
            await vault.move(LATEST, state)
            if unmigrated := vault.mark(UNMIGRATED):
                await vault.move(DATA, unmigrated)
        await custody.settle(session, await session.sandbox.wake())
        await snapshots.observe(session, files := await vault.tree(vault.latest))
    return files


async def save_data(session: Session) -> str | None:
    """Before something that may change the data for good. It wakes no sandbox."""
    async with session.vault.lock:
        return await data.capture(session, session.sandbox.running())


async def mark_first_data(session: Session) -> None:
    async with session.vault.lock:
        await data.mark_first(session, session.sandbox.running())


async def restore_data(session: Session, state: str) -> None:
    async with session.vault.lock:
        await data.restore(session, await session.sandbox.wake(), state)


async def _merged(vault: Vault, base: Tree, files: Tree, edited: list[Tree]) -> tuple[Tree, list[str]]:
    clashes = []
    for theirs in edited:
        files, more = await merge(vault, base, files, theirs)
        clashes += more
    return files, list(map(readable, clashes))
