"""New sessions from another's workspace: for a person to keep, or for one experiment of the product's own."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from reflexbox.models.sessions import Grant, Launch, NewSession
from reflexbox.orchestrator.changes import data, states
from reflexbox.orchestrator.launching.launcher import Launcher
from reflexbox.orchestrator.policy import terms
from reflexbox.orchestrator.policy.settings import PolicySettings
from reflexbox.orchestrator.sessions.fleet import Fleet
from reflexbox.orchestrator.sessions.manager import Sessions
from reflexbox.orchestrator.sessions.session import Session
from reflexbox.orchestrator.store.callers import Caller


class Forks:
    def __init__(self, sessions: Sessions, launcher: Launcher, fleet: Fleet, policy: PolicySettings) -> None:
        self._sessions, self.launcher, self._fleet, self._policy = sessions, launcher, fleet, policy

    def check(self, original: Session, grants: list[Grant], launch: Launch | None = None) -> None:
        """Each fork is checked as it is made. This refuses work that will need some, before it has spent anything."""
        if not original.row.owner.admin:
            terms.check(self._policy, grants=grants, image=launch.image if launch else None)

    async def fork(
        self,
        original: Session,
        *,
        state: str | None = None,
        name: str | None = None,
        grants: list[Grant] | None = None,
        apart: Launch | None = None,
        linked: bool = False,
        throwaway: bool = False,
        on_failed_install: Callable[[str], object] | None = None,
    ) -> Session:
        """A session with the original's marks, checkpoints and dependencies, whose app is not started.

        Its files are a `state` from the original's vault, by default the workspace as it is now. One that is `apart`
        has that launch, and none of the original's variables, --reach or --allow-host. Any other throwaway reaches
        through the original's link, but never syncs.
        """
        settings: dict[str, Any] = {"name": name or original.row.name, "linked": linked, "throwaway": throwaway}
        settings |= {} if grants is None else {"grants": grants}
        settings |= {"launch": apart.model_dump(), "env": {}, "reach": [], "allow_hosts": []} if apart else {}
        made = self._sessions.copy(original, **settings)
        async with self._filling(made):
            await states.share(original, made, look=not state)
            if throwaway and not apart:
                made.link = original.link
            if (trouble := await self.launcher.fill(made, state)) and on_failed_install:
                on_failed_install(trouble)
            if await data.is_large(made.vault):
                self._fleet.expect_more_like(made, original.vault)
        return made

    @asynccontextmanager
    async def _filling(self, made: Session) -> AsyncIterator[None]:
        """Removes a new session unless the block ends well."""
        try:
            yield
        except BaseException:
            await asyncio.shield(self._sessions.remove(made))
            raise
        made.expect_link()

    @asynccontextmanager
    async def throwaway(self, original: Session, **options: Any) -> AsyncIterator[Session]:
        """A `fork` that no listing shows, removed when the block ends, or by the sweep after a crash."""
        made = await self.fork(original, throwaway=True, **options)
        try:
            yield made
        finally:
            await asyncio.shield(self._sessions.remove(made))

    async def revive(self, caller: Caller, wanted: NewSession, vault: Path) -> Session:
        """A new session with the files, marks and checkpoints of a vault that was kept. Its app is not started."""
        made = self._sessions.create(caller, wanted)
        async with self._filling(made):
            await made.vault.copy_from(vault)
            await self.launcher.fill(made)
        return made
