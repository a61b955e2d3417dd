"""Keeps a vault near the size of what can still be asked of it."""

import asyncio

from reflexbox import local_server
from reflexbox.models.changes import Checkpoint
from reflexbox.orchestrator.changes.custody import INTENT
from reflexbox.orchestrator.sessions.session import Session
from reflexbox.orchestrator.store.vault import CHECKPOINTS, FORMAT, LOCK, SIZE, SYNCS, UNDOS, Vault
from reflexbox.orchestrator.text.rendering import some

AUTOMATIC_CHECKPOINTS = 50
KEPT_SYNCS = 200
LEAST_GROWTH = 8 << 20
PAUSE_SECONDS = 1


def prune_soon(session: Session) -> None:
    vault = session.vault

    async def later() -> None:
        while True:
            await asyncio.sleep(PAUSE_SECONDS)
            # A backup must find what the marks that it read name.
            if not vault.readers and (no_backup := local_server.try_lock(LOCK)):
                with no_backup:
                    async with vault.lock, vault.settling:
                        if not vault.readers:
                            return await _prune(session)

    if vault.has_grown and not session.row.throwaway:
        session.start_chore("prune", later)


async def thin(vault: Vault) -> None:
    """Forget the oldest automatic checkpoints, and the syncs that no checkpoint has to be carried over."""
    known = await vault.checkpoints()
    old = [item for item in known if item.kind != "manual"][AUTOMATIC_CHECKPOINTS:]
    vault.drop(*(f"{CHECKPOINTS}/{item.number}" for item in old))
    newest = vault.count(SYNCS)
    needed = min((item.syncs for item in known if item not in old), default=newest)
    _drop_syncs(vault, up_to=min(max(needed, newest - KEPT_SYNCS), newest - 2))


async def _prune(session: Session) -> None:
    """The work grows with the vault, so it waits until that has grown by a share of its size."""
    vault, limit = session.vault, session.vault.max_bytes
    vault.has_grown = False
    size, before = await vault.size(), int(vault.mark(SIZE) or 0)
    if vault.mark(INTENT) or size - before < max(LEAST_GROWTH, before // 4):
        return
    if not vault.mark(FORMAT):  # its proofs and reviews name states that nothing in it marks
        await vault.pin(*await vault.states())
        await vault.move(FORMAT, "2")
    await thin(vault)
    dropped: list[Checkpoint] = []
    while (size := await vault.collect()) > limit:
        syncs, known = vault.numbers(SYNCS), await vault.checkpoints()
        if len(syncs) > 2:
            _drop_syncs(vault, up_to=syncs[len(syncs) // 2 - 1])
        elif spare := [item for item in known[1:] if item.kind != "manual"] or known[1:]:
            dropped += spare[len(spare) // 2 :]
            vault.drop(*(f"{CHECKPOINTS}/{item.number}" for item in dropped))
        else:
            break
    await vault.move(SIZE, str(size))
    if dropped:
        said = f"The vault was over {limit >> 20} MB, so it dropped checkpoints {some([c.label for c in dropped])}."
        await session.note(said, "error")


def _drop_syncs(vault: Vault, up_to: int) -> None:
    vault.drop(*(f"{refs}/{number}" for refs in (SYNCS, UNDOS) for number in vault.numbers(refs) if number <= up_to))
