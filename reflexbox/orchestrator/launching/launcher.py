"""The steps from "start it" to a running app."""

import asyncio
from collections.abc import AsyncIterable, AsyncIterator
from contextlib import aclosing, asynccontextmanager
from functools import partial
from weakref import WeakValueDictionary

from reflexbox.errors import Code, Problem
from reflexbox.files.trees import Tree
from reflexbox.images.services import Server
from reflexbox.models.approvals import Approval
from reflexbox.models.changes import OWN_STEP
from reflexbox.models.sessions import AppState, Launch, StartOutcome, SyncReport
from reflexbox.orchestrator.changes import states, syncing
from reflexbox.orchestrator.dependencies.equipping import equip
from reflexbox.orchestrator.dependencies.installing import Installer
from reflexbox.orchestrator.dependencies.stocks import cache_of
from reflexbox.orchestrator.dependencies.workshop import Workshops
from reflexbox.orchestrator.launching import services
from reflexbox.orchestrator.launching.services import SETTLE_SECONDS
from reflexbox.orchestrator.policy.settings import PolicySettings
from reflexbox.orchestrator.sessions import calls, guessing
from reflexbox.orchestrator.sessions.fleet import Fleet
from reflexbox.orchestrator.sessions.session import Session
from reflexbox.orchestrator.store.vault import DATA
from reflexbox.plan.model import Plan

BUILD_NEWS_SECONDS = 10
MIGRATE_SECONDS = 1200


class Launcher:
    """A session's syncs, installs and starts take turns here, so that no two interleave."""

    def __init__(self, installer: Installer, policy: PolicySettings, fleet: Fleet) -> None:
        self._installer, self._policy, self._fleet = installer, policy, fleet
        self._turns = WeakValueDictionary[str, asyncio.Lock]()

    async def receive(
        self,
        session: Session,
        archive: AsyncIterable[bytes],
        *,
        prepare: bool = False,
        keep_as: str | None = None,
        over: str | None = None,
    ) -> SyncReport:
        """The cache keeps a first upload under the name `keep_as`. A later session's may be edits `over` that."""
        async with self._turn(session):
            report = await syncing.receive(session, archive, cache_of(session), keep_as, over)
            if prepare:
                await self._prepare(session, session.launch)
                self._fleet.expect_more_like(session)
        return report

    async def fill(self, session: Session, state: str | None = None) -> str | None:
        """Give a session that has another's vault its files, and their dependencies or the reason why not.

        With a `state`, the data is older than the code may be, so the code's migrations are run on it.
        """
        async with self._turn(session):
            launch = _launch_for(session.launch, await states.fill(session, state))
            _, trouble = await self._supply(session, launch)
            self._fleet.expect_more_like(session)
            if state and not trouble and (session.vault.mark(DATA) or session.toolchain.services):
                request = calls.services_migrate(
                    launch=session.to_plan(launch), env=session.row.env, wait=MIGRATE_SECONDS
                )
                failure = await session.wake_and_ask(request)
                return failure and f"{OWN_STEP} {failure}"
            return trouble

    async def seed(self, session: Session, name: str, dump: AsyncIterable[bytes], max_bytes: int) -> None:
        async with self._turn(session):
            await services.seed(session, name, dump, max_bytes)

    async def sync(self, session: Session) -> SyncReport:
        async with self._turn(session):
            return await syncing.sync(session)

    async def install(self, session: Session) -> str | None:
        """Returns why it could not."""
        async with self._turn(session):
            return await self._installer.install(Workshops(self._fleet, session), session, session.launch)

    async def install_approved(self, session: Session, _: Approval) -> None:
        if reason := await self.install(session):
            raise Problem(Code.UNAVAILABLE, f"Approved, but not installed. {reason}")

    async def start_app(
        self, session: Session, launch: Launch | None = None, *, synced: bool = False, prepared: bool = False
    ) -> AppState:
        """Start the app, in place of one that runs. A new `launch` is kept once it has started."""
        wanted = launch or session.launch
        if not wanted.has_app:
            raise Problem(Code.INVALID, "This session has no app yet. Start one with run_app.")
        async with self._turn(session):
            first_line = await session.wake_and_ask(calls.logs_next_line())
            if not synced:
                await syncing.sync(session)
            if not prepared:
                await self._prepare(session, wanted)
            env, debug = session.row.env | _injection(session), "debug" in session.row.grants
            request = calls.app_start(launch=session.to_plan(wanted), env=env, first_line=first_line, debug=debug)
            app = await session.wake_and_ask(request)
            session.update(launch=wanted.model_dump() | {"additions": session.launch.additions}, app=app.model_dump())
            services.mark_first_soon(session)
            if not prepared:  # only now, while the app loads
                self._fleet.expect_more_like(session)
        return await _built(session, app)

    async def settled(self, session: Session) -> StartOutcome:
        """Wait until the app has come up, or has failed to."""
        async with self._turn(session):
            app = await session.wake_and_ask(calls.app_status())
        await _built(session, app)
        outcome = await session.wake_and_ask(calls.app_settle(wait=SETTLE_SECONDS))
        await services.await_first(session)
        return outcome

    async def _prepare(self, session: Session, launch: Launch) -> None:
        plan, _ = await self._supply(session, launch)
        await services.save_before_migrating(session, plan)

    async def _supply(self, session: Session, launch: Launch) -> tuple[Plan, str | None]:
        """Put the session on the toolchain that its plan calls for, install what it depends on, and start its services.

        Returns the plan, and why the install failed.
        """
        if not (await session.wake()).knows(calls.workspace_hold):  # it ran through an upgrade. Its app ends anyway
            await session.sandbox.switch(session.toolchain)
        plan = await session.wake_and_ask(calls.plan_adopt(launch=session.to_plan(launch, equipped=False)))
        async with aclosing(Workshops(self._fleet, session)) as shops:
            fit = partial(self._installer.fitting_python, shops, session, launch)
            await equip(fit, self._policy, session, launch, plan)
            await guessing.remember(cache_of(session), session.row)
            runnable = {each.kind for each in session.toolchain.services}
            if any(Server.named(each.value).kind not in runnable for each in plan.services):
                plan = await session.wake_and_ask(calls.plan_adopt(launch=session.to_plan(launch)))
            trouble = await self._installer.install(shops, session, launch) if plan.installs else None
        await services.start(session, plan)
        if plan.services and not plan.start:
            services.mark_first_soon(session)
        return plan, trouble

    @asynccontextmanager
    async def _turn(self, session: Session) -> AsyncIterator[None]:
        with session.in_use(), session.vault.unpruned():
            async with self._turns.setdefault(session.id, asyncio.Lock()):
                yield


def _launch_for(launch: Launch, files: Tree) -> Launch:
    """The entry may be newer than the files, as when they are the baseline."""
    present = launch.entry in (None, ".") or any(f"{name}/".startswith(f"{launch.entry}/") for name in files)
    return launch if present else launch.model_copy(update={"entry": None})


def _injection(session: Session) -> dict[str, str]:
    """Tells the probes how much to load."""
    return {"REFLEXBOX_INJECT": next((grant for grant in ("eval", "inject") if grant in session.row.grants), "")}


async def _built(session: Session, app: AppState) -> AppState:
    """Wait out a build, with no lock held, so that a stop or another start can cut it short."""
    supervisor = await session.sandbox.wake()  # once only, or it would wake a sandbox that was stopped meanwhile
    while app.state == "starting":
        app = await supervisor.ask(calls.app_built(wait=BUILD_NEWS_SECONDS))
        if app.state == "starting":
            page = await supervisor.ask(calls.logs_read(after=None, count=1))
            session.progress(next((line.text.strip()[:200] for line in page.lines()), "Building"))
    return app
