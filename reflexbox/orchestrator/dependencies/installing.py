"""Gives a session the dependencies that its workspace calls for."""

import asyncio
import re
import time
from contextlib import suppress
from weakref import WeakValueDictionary

from reflexbox.errors import Code, Problem
from reflexbox.files.trees import Tree
from reflexbox.images.catalog import Toolchain
from reflexbox.models.changes import OWN_STEP
from reflexbox.models.sessions import Launch
from reflexbox.orchestrator.changes import diffs, states
from reflexbox.orchestrator.changes.merging import overlaid
from reflexbox.orchestrator.dependencies import extensions
from reflexbox.orchestrator.dependencies.settings import InstallSettings
from reflexbox.orchestrator.dependencies.stocks import Stocks, cache_of, keep
from reflexbox.orchestrator.dependencies.workshop import Workshops, certificates, run_installer
from reflexbox.orchestrator.sessions import approvals, calls
from reflexbox.orchestrator.sessions.replies import Survey
from reflexbox.orchestrator.sessions.session import Session
from reflexbox.orchestrator.sessions.supervisor import Supervisor
from reflexbox.orchestrator.store.cache import Cache, Stock
from reflexbox.orchestrator.store.database import Database
from reflexbox.orchestrator.store.vault import BASELINE, SYNCED
from reflexbox.orchestrator.text.rendering import clip
from reflexbox.plan.making import SETUP

KIND = "install"
QUESTION = "Install these dependencies? Their install scripts will run with the project's files and the internet."
DIFF_BYTES = 20_000
SHORTFALL_LINES = 20
FIT_SECONDS = 240
GENERATIONS = 4
"""After this many installs that each started from the downloads of the last, one starts with none."""
UNLISTED = "No manifest has the packages that the files changed in the sandbox may need"
WAITING = {
    "pending": "The manifests were changed in the sandbox, so this waits for a person's yes: `reflexbox approve`.",
    "denied": "A person said no to installing the changed manifests. Undo the change, or `reflexbox approve`.",
}


def own_key(session: Session, *made_of: object) -> str:
    """For what holds in one session and its forks only. A new session tries afresh."""
    return Cache.key(session.row.forked_from or session.id, *made_of)


class Installer:
    """Only the launcher calls it, in a session's turn."""

    def __init__(self, db: Database, stocks: Stocks) -> None:
        self._db, self._stocks = db, stocks
        self._turns = WeakValueDictionary[str, asyncio.Lock]()

    async def install(self, shops: Workshops, session: Session, launch: Launch) -> str | None:
        """Bring the session's dependencies up to date, from the cache if they are there.

        If they cannot be, the session keeps what it has, and the reason is logged and returned.
        """
        if not (survey := await session.wake_and_ask(calls.dependencies_survey(launch=launch.model_dump()))):
            return None
        try:
            job = Install(self._db, shops, session, launch, survey)
            if fresh := survey.installed != job.key:
                await job.run(self._stocks, self._turns.setdefault(session.row.owner_id + job.key, asyncio.Lock()))
            approvals.withdraw(self._db, session, KIND)
        except Problem as problem:
            if not session.sandbox.connected:
                raise
            await session.note(f"Dependencies were not installed. {problem.message}", "error")
            await session.wake_and_ask(
                calls.dependencies_conclude(failure=f"The install failed: {_gist(problem.message)}")
            )
            return None if UNLISTED in problem.message else problem.message  # such as a runner for a first test
        shortfall = await session.wake_and_ask(calls.dependencies_conclude(failure=None))
        for line in shortfall[:SHORTFALL_LINES] if fresh else ():
            session.progress(line)
            await session.note(line, "error")
        session.has_extensions = True
        unbuilt = (await extensions.refresh(session)).failure
        return unbuilt and f"{OWN_STEP} {unbuilt}"

    async def fitting_python(self, shops: Workshops, session: Session, launch: Launch, choices: list[str]) -> str:
        """The newest for which the pins have wheels. Until the index can be asked, the session keeps the one it has."""
        present = next(
            (each.version for each in (session.toolchain, *session.toolchain.others) if each.version in choices), None
        )
        with suppress(Problem):  # the install meets the same, and reports it
            if survey := await session.wake_and_ask(calls.dependencies_survey(launch=launch.model_dump())):
                return await Install(self._db, shops, session, launch, survey).fit(choices)
        return present or choices[0]


class Install:
    def __init__(self, db: Database, shops: Workshops, session: Session, launch: Launch, survey: Survey) -> None:
        self._db, self._shops = db, shops
        self._session, self._launch, self._survey = session, launch, survey
        self._needs = needs = survey.needs
        self._settings = InstallSettings.load()
        # Even an index on the server's loopback is reached through the proxy.
        self._env = self._settings.environment() | {"NO_PROXY": "", "no_proxy": ""}
        self._cache = cache_of(session)
        self._described = launch.revision if any(step.asks_git for step in needs.steps) else None
        # A setup command may read any file, so its result is shared within one project only.
        project = needs.steps[0].name == SETUP and (session.row.project or session.id)
        self._subject = Cache.key(needs.model_dump(), self._settings.environment(), project)
        image = [session.row.runtime, survey.toolchains, session.toolchain.packages]
        self.key = Cache.key(self._subject, image, self._described)
        self._own_key = own_key(session, self.key)
        self._failure_key = own_key(session, self.key, "failure")

    async def run(self, stocks: Stocks, turn: asyncio.Lock) -> None:
        """`turn` is shared by all that would build the same."""
        session, started = self._session, time.monotonic()
        async with turn:
            found = ((key, stock) for key in (self.key, self._own_key) if (stock := self._cache.stock(key)))
            entry, stock = (cached := next(found, None)) or await self._build_once()
        if await stocks.hand_over(session, stock):
            await stocks.note_use(session, entry, stock, self._needs)
            how = "from the cache" if cached else f"installed with {self._installers}"
            await session.note(f"Dependencies {how} in {time.monotonic() - started:.1f} s")
            return
        self._cache.forget(entry)
        if not cached:
            raise Problem(Code.UNAVAILABLE, "The install was removed as soon as it was made. Start the app again.")
        await self.run(stocks, turn)

    async def fit(self, choices: list[str]) -> str:
        pins = [pin for step in self._needs.steps for pin in step.pins]
        key = Cache.key(pins, choices, self._settings.environment())
        own = own_key(self._session, key)
        if version := self._cache.recall(key) or self._cache.recall(own):
            return version
        files, _ = await self._vetted_files()
        self._session.progress("Looking for the newest Python for which the pinned packages have wheels")
        try:
            async with self._shops.holding(files, Toolchain("python"), only_asking=True) as loan:
                shop = loan.supervisor
                stocked = [pin for step in (await self._surveyed(shop)).needs.steps for pin in step.pins]
                request = calls.dependencies_fit(
                    pins=stocked, choices=choices, env=self._env, ca=certificates(), wait=FIT_SECONDS
                )
                version = await shop.ask(request)
        except Problem as problem:
            self._session.progress(f"That was not found out, so it is {choices[0]}. {problem.message}")
            await self._cache.remember(own, choices[0])
            raise
        version = version if version in choices else choices[0]
        await self._cache.remember(key if stocked == pins else own, version)
        return version

    @property
    def _installers(self) -> str:
        return " and ".join(step.name[:40] for step in self._needs.steps)

    async def _build_once(self) -> tuple[str, Stock]:
        if failure := self._cache.recall(self._failure_key):
            again = "It is tried again when a manifest or the plan changes, and in a new session."
            raise Problem(Code.UNAVAILABLE, f"This install has failed before: {_gist(failure)}. {again}")
        files, own = await self._vetted_files()
        try:
            return await self._build(files, own)
        except Problem as problem:
            if self._session.sandbox.connected and problem.code != Code.CONFLICT:
                await self._cache.remember(self._failure_key, problem.message)
            raise

    async def _build(self, files: Tree, own: bool) -> tuple[str, Stock]:
        """Returns the key that it is kept under too."""
        session, last = self._session, self._cache.latest(self._session.row)
        last = last if last and last.own and last.generation < GENERATIONS and last.key != self.key else None
        session.progress(f"Installing dependencies with {self._installers}")
        async with self._shops.holding(files, session.toolchain, last) as loan:
            shop = loan.supervisor
            stocked = await self._surveyed(shop)
            steps = stocked.needs.model_dump()["steps"]
            request = calls.dependencies_install(
                steps=steps,
                described=self._described,
                env=self._env,
                ca=certificates(),
                wait=self._settings.install_minutes * 60,
            )
            trial = asyncio.create_task(loan.runtime.can_be_base(loan.sandbox))  # slow once, and then remembered
            try:
                await run_installer(session, shop, request)
            finally:
                await trial
            alike = (stocked.needs, stocked.toolchains) == (self._needs, self._survey.toolchains)
            key = self.key if alike and await shop.ask(calls.dependencies_is_whole()) else self._own_key
            stock = Stock(key=self.key, own=own, generation=last.generation + 1 if last else 1)
            return key, await keep(self._cache, key, loan, stock, last)

    async def _surveyed(self, shop: Supervisor) -> Survey:
        """The session's sandbox may say anything. Nothing has run in this one yet, so its survey counts."""
        if not (stocked := await shop.ask(calls.dependencies_survey(launch=self._launch.model_dump()))):
            raise Problem(Code.DENIED, f"{UNLISTED}. To have them, list them in one.")
        if stocked.needs.inputs != self._needs.inputs:
            raise Problem(Code.CONFLICT, "The manifests changed meanwhile. Start the app again.")
        return stocked

    async def _vetted_files(self) -> tuple[Tree, bool]:
        """The person's own files, under manifests that are theirs (True) or that they have approved.

        No other edit of an agent's reaches the network this way, nor any secret that it wrote into a file.
        """
        session, vault = self._session, self._session.vault
        # A proof also runs the baseline, whose manifests the person may have changed since.
        for mark in (BASELINE, SYNCED) if session.row.throwaway else (SYNCED,):
            files = await self._with_manifests(own := await states.marked(vault, mark))
            if files == own:
                return files, True
        if not (state := approvals.answer(self._db, session, KIND, self._subject)):
            detail = "\n".join(
                clip(file.diff, DIFF_BYTES) or file.path for file in await diffs.between(vault, own, files)
            )
            approvals.withdraw(self._db, session, KIND)
            state = approvals.ask(self._db, session, KIND, self._subject, QUESTION, detail)
        if state != "approved":
            raise Problem(Code.DENIED, WAITING[state])
        return files, False

    async def _with_manifests(self, own: Tree) -> Tree:
        session, languages = self._session, [step.language for step in self._needs.steps]
        deleted = await session.wake_and_ask(calls.dependencies_deleted(names=list(own), languages=languages))
        manifests = await states.fetch(session, self._needs.inputs, own)
        return overlaid(own, manifests, [*deleted, *manifests])


def _gist(failure: str) -> str:
    """The start of the installer's own error, on one line."""
    found = re.search(r"(?im)^\W*(?:npm )?(?:error|fatal|ERR_|No solution|Failed to)", failure)
    return " ".join(failure[found.start() if found else 0 :].split())[:250].rstrip(".")
