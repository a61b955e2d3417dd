"""New sessions from another's workspace: for a person to keep, or for one experiment of the product's own."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any

from reflexbox.models.sessions import Grant, Launch
from reflexbox.orchestrator.changes import snapshots
from reflexbox.orchestrator.changes.transfer import Side
from reflexbox.orchestrator.sessions import launching
from reflexbox.orchestrator.sessions.manager import Sessions
from reflexbox.orchestrator.sessions.session import Session
from reflexbox.wire.files import Tree


async def fork(
    sessions: Sessions,
    original: Session,
    *,
    state: str | None = None,
    name: str | None = None,
    grants: list[Grant] | None = None,
    launch: Launch | None = None,
    env: bool = True,
    tunnels: bool = True,
    linked: bool = False,
    throwaway: bool = False,
    on_failed_install: Callable[[str], object] | None = None,
) -> Session:
    """A session with the original's marks, checkpoints and dependencies, whose app is not started.

    Its files are a `state` from the original's vault, by default the workspace as it is now. `tunnels` are the
    original's --reach and --allow-host. A throwaway reaches through the original's link, and never syncs or applies.
    """
    settings: dict[str, Any] = {"name": name or original.row.name, "linked": linked, "throwaway": throwaway}
    settings |= ({} if grants is None else {"grants": grants}) | ({} if env else {"env": {}})
    settings |= {} if tunnels else {"reach": [], "allow_hosts": []}
    settings |= {"launch": launch.model_dump()} if launch else {}
    made = None
    try:
        async with original.vault.lock:
            files = await original.vault.tree(state or (await snapshots.take(original)).state)
            made = sessions.copy(original, **settings)
            await original.vault.share_with(made.vault)
        if throwaway and tunnels:
            made.link = original.link
        async with made.launching:
            async with made.vault.lock:
                await (await Side.sandbox(made)).write({}, files, unless_changed=False)
                await snapshots.observe(made, files)
            if (trouble := await launching.prepare(made, _launch_for(made.launch, files))) and on_failed_install:
                on_failed_install(trouble)
    except BaseException:
        if made:
            await asyncio.shield(sessions.remove(made))
        raise
    made.expect_link()
    return made


def _launch_for(launch: Launch, files: Tree) -> Launch:
    """The entry may be newer than the files, as when they are the baseline."""
    present = launch.entry in (None, ".") or any(f"{name}/".startswith(f"{launch.entry}/") for name in files)
    return launch if present else launch.model_copy(update={"entry": None})


@asynccontextmanager
async def throwaway(sessions: Sessions, original: Session, **options: Any) -> AsyncIterator[Session]:
    """A `fork` that no listing shows, removed when the block ends, or by the sweep after a crash."""
    made = await fork(sessions, original, throwaway=True, **options)
    try:
        yield made
    finally:
        await asyncio.shield(sessions.remove(made))
