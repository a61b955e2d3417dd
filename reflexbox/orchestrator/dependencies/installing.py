"""Gives a session the dependencies that its workspace calls for."""

import asyncio
import hashlib
import json
import time
from typing import Annotated, Any
from weakref import WeakValueDictionary

from pydantic import BaseModel, StringConstraints

from reflexbox.errors import Code, Problem
from reflexbox.models.approvals import Approval
from reflexbox.models.sessions import Launch
from reflexbox.orchestrator import approvals
from reflexbox.orchestrator.changes import diffs
from reflexbox.orchestrator.changes.merging import overlaid
from reflexbox.orchestrator.changes.transfer import Side, checked, in_time
from reflexbox.orchestrator.changes.vault import BASELINE, SYNCED
from reflexbox.orchestrator.dependencies.cache import Cache
from reflexbox.orchestrator.dependencies.settings import InstallSettings
from reflexbox.orchestrator.dependencies.workshop import download, run_installer, upload, workshop
from reflexbox.orchestrator.rendering import clip
from reflexbox.orchestrator.sessions.session import Session
from reflexbox.orchestrator.sessions.supervisor import Supervisor
from reflexbox.wire.files import Tree

KIND = "install"
QUESTION = "Install these dependencies? Their install scripts will run with the project's files and the internet."
DIFF_BYTES = 20_000
WAITING = {
    "pending": "The manifests were changed in the sandbox, so this waits for a person's yes: `reflexbox approve`.",
    "denied": "A person said no to installing the changed manifests. Undo the change, or `reflexbox approve`.",
}

_installing: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()


class Step(BaseModel):
    name: Annotated[str, StringConstraints(max_length=40)]
    folder: str
    script: str


class Needs(BaseModel):
    step: Step
    inputs: dict[str, str]
    toolchain: str


class Survey(BaseModel):
    needs: Needs
    installed: str | None


async def install(session: Session, launch: Launch | None = None) -> str | None:
    """Bring the session's dependencies up to date, from the cache if they are there.

    If they cannot be, the session keeps what it has, and the reason is logged and returned. Call this with
    `session.launching` held, and the vault's lock free.
    """
    launch = launch or session.launch
    question = {"place": launch.entry or launch.cwd, "language": session.row.language, "setup": launch.setup}
    survey = await _survey(await session.supervisor(), question)
    if not survey:
        return None
    try:
        job = Install(session, question, survey.needs)
        if survey.installed != job.key:
            await job.run()
        approvals.withdraw(session, KIND)
    except Problem as problem:
        if not session.connected:
            raise
        await session.note(f"Dependencies were not installed. {problem.message}", "error")
        return problem.message
    return None


class Install:
    def __init__(self, session: Session, question: dict[str, Any], needs: Needs) -> None:
        self._session = session
        self._question = question
        self._needs = needs
        self._settings = InstallSettings.load()
        self._cache = Cache(session.row.owner_id, self._settings.install_cache_mb << 20)
        # A setup command may read any file, so its result is shared within one project only.
        project = question["setup"] and (session.row.project or session.id)
        made_of = [needs.model_dump(), session.row.runtime, self._settings.environment(), project]
        self.key = hashlib.sha256(json.dumps(made_of, sort_keys=True).encode()).hexdigest()

    async def run(self) -> None:
        session, started = self._session, time.monotonic()
        async with _installing.setdefault(session.row.owner_id + self.key, asyncio.Lock()):
            if not (cached := self.key in self._cache):
                await self._build()
        async with in_time():
            await upload((await session.supervisor()).peer, "dependencies.adopt", self._cache.read(self.key))
        how = "from the cache" if cached else f"installed with {self._needs.step.name}"
        await session.note(f"Dependencies {how} in {time.monotonic() - started:.1f} s")

    async def _build(self) -> None:
        session, step = self._session, self._needs.step
        files = await self._vetted_files()
        session.progress(f"Installing dependencies with {step.name}")
        async with workshop(session, self._settings) as shop:
            await Side(session, shop.peer, "workspace").write({}, files, unless_changed=False)
            # The session's sandbox may say anything. Nothing has run in this one yet, so it vouches for the key.
            stocked = await _survey(shop, self._question)
            if not stocked or stocked.needs != self._needs:
                raise Problem(Code.CONFLICT, "The manifests changed meanwhile. Start the app again.")
            language = self._question["language"]
            await run_installer(session, shop, self._settings, key=self.key, language=language, step=step.model_dump())
            await self._cache.write(self.key, download(shop.peer, "dependencies.pack"))

    async def _vetted_files(self) -> Tree:
        """The person's own files, under manifests that are theirs or that they have approved.

        No other edit of an agent's reaches the network this way, nor any secret that it wrote into a file.
        """
        session, vault = self._session, self._session.vault
        async with vault.lock:
            # A proof also runs the baseline, whose manifests the person may have changed since.
            for mark in (BASELINE, SYNCED) if session.row.throwaway else (SYNCED,):
                files = await self._with_manifests(own := await vault.tree(vault.mark(mark)))
                if files == own:
                    return files
            if not (state := approvals.answer(session, KIND, self.key)):
                changed = await diffs.describe(vault, await vault.save(own), await vault.save(files))
                detail = "\n".join(clip(file.diff, DIFF_BYTES) or file.path for file in changed)
                approvals.withdraw(session, KIND)
                state = approvals.ask(session, KIND, self.key, QUESTION, detail)
        if state != "approved":
            raise Problem(Code.DENIED, WAITING[state])
        return files

    async def _with_manifests(self, own: Tree) -> Tree:
        session, language = self._session, self._question["language"]
        deleted = await session.ask(list[str], "dependencies.deleted", names=list(own), language=language)
        manifests = await (await Side.sandbox(session)).fetch(checked(self._needs.inputs), own)
        return overlaid(own, manifests, [*deleted, *manifests])


async def _survey(supervisor: Supervisor, question: dict[str, Any]) -> Survey | None:
    found: Survey | None = await supervisor.ask(Survey | None, "dependencies.survey", **question)  # type: ignore[arg-type]
    return found


async def _install_approved(session: Session, approval: Approval) -> None:
    async with session.launching:
        if reason := await install(session):
            raise Problem(Code.UNAVAILABLE, f"Approved, but not installed. {reason}")


approvals.after_yes[KIND] = _install_approved
