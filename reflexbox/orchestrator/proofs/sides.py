"""The forks that a proof runs in, and what is run in one."""

import asyncio
import shlex
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from reflexbox.errors import Code, Problem
from reflexbox.files.trees import Tree
from reflexbox.models.changes import Outcome
from reflexbox.models.sessions import Launch, storable
from reflexbox.orchestrator.changes import states
from reflexbox.orchestrator.launching.forks import Forks
from reflexbox.orchestrator.launching.launcher import Launcher
from reflexbox.orchestrator.proofs import results
from reflexbox.orchestrator.sessions import calls, replies
from reflexbox.orchestrator.sessions.session import Session
from reflexbox.orchestrator.text import diagnosis
from reflexbox.orchestrator.text.rendering import app_state, clip, plain

T = TypeVar("T")

HEAD_START_SECONDS = 10
"""How long the changed side lets the baseline go first. Under a quota the baseline may be waiting for its room."""
KEPT_BYTES = 2**16
PIECE_BYTES = 60_000
"""A command's output comes back whole up to this size."""
MAX_READ_BYTES = 16 << 20
LOG_LINES, LOG_BYTES = 300, 16_000
PORT_SECONDS = 20
LAST_WORDS_SECONDS = 0.2
"""A server may answer first, and log its error or die then."""
OUTPUT = '"$HOME/proof.out"'
PEAK_OF_CHILD = """import os, resource, subprocess, sys
code = subprocess.call(["bash", "-c", sys.argv[1]])
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
with open(os.path.expanduser("~/proof.out"), "w") as out:
    print(peak // 1024 if sys.platform == "darwin" else peak, file=out)
sys.exit(code if code >= 0 else 128 - code)"""


@dataclass
class Side:
    fork: Session
    launcher: Launcher
    not_installed: str | None
    ports: list[int]
    """Those that the session's own app has open."""
    has_app: bool = False
    _not_started: str | None = None
    _log_read: int = 0

    async def start_app(self) -> None:
        self.has_app = True
        try:
            await self.launcher.start_app(self.fork, synced=True, prepared=True)
            self._not_started = (await self.launcher.settled(self.fork)).trouble
            for port in [] if self._not_started else self.ports[:1]:
                await self.fork.wake_and_ask(calls.waiting_until(port=port, wait=PORT_SECONDS))
            if (app := await self.fork.wake_and_ask(calls.app_status())).exit_code:
                self._not_started = self._not_started or app_state(app)
        except Problem as problem:
            if problem.code not in (Code.INVALID, Code.NOT_FOUND):
                raise
            self._not_started = problem.message

    async def run(self, command: str, seconds: float) -> Outcome:
        done = await self._shell(command, seconds)
        output = "\n".join(filter(None, [done.stdout.rstrip("\n"), done.stderr.rstrip("\n")]))
        return await self._outcome(done, plain(output))

    async def test(self, command: str, seconds: float) -> results.Results:
        """As `run`, with what the tests in it did. That is in the middle of the output too, so all of it is read."""
        done = await self._shell(f": >{OUTPUT}; exec >>{OUTPUT} 2>&1; {results.NAMING_ALL}\n{command}", seconds)
        size = int(await self._number(f"wc -c <{OUTPUT}"))
        places = range(max(0, size - MAX_READ_BYTES), size, PIECE_BYTES)
        pieces = [await self._shell(f"tail -c +{place + 1} {OUTPUT} | head -c {PIECE_BYTES}", 60) for place in places]
        output = plain("".join(piece.stdout for piece in pieces))
        outcome = await self._outcome(done, clip(results.ASKED_FOR.sub("", output).rstrip("\n"), KEPT_BYTES))
        return await asyncio.to_thread(results.read, outcome, output)

    async def run_for_memory(self, command: str, seconds: float) -> tuple[Outcome, float]:
        """With the peak in bytes: of the app's processes together if it runs, else of the command's largest."""
        if not self.has_app:
            outcome = await self.run(shlex.join(["python3", "-IS", "-c", PEAK_OF_CHILD, command]), seconds)
            return outcome, 1024 * await self._number(f"cat {OUTPUT}")
        outcome = await self.run(command, seconds)
        pid = (await self.fork.wake_and_ask(calls.app_status())).pid
        statuses = f"pgrep -s {pid} | sed 's|.*|/proc/&/status|' | xargs -r cat"
        return outcome, 1024 * await self._number(f"{statuses} | awk '/^VmHWM/ {{ sum += $2 }} END {{ print sum }}'")

    async def _shell(self, command: str, seconds: float) -> replies.Finished:
        return await self.fork.wake_and_ask(
            calls.shell_run(command=command, cwd=".", env=self.fork.command_env, wait=seconds)
        )

    async def _number(self, command: str) -> float:
        said = (await self._shell(command, 60)).stdout.strip()
        return int(said) if said.isascii() and said.isdecimal() and len(said) < 16 else 0

    async def _outcome(self, done: replies.Finished, output: str) -> Outcome:
        outcome = Outcome(
            exit_code=done.exit_code, output=storable(output), seconds=done.seconds, not_installed=self.not_installed
        )
        outcome.evidence = storable(diagnosis.evidence(done.evidence)) or None
        if self.has_app:
            app = await self.fork.wake_and_ask(calls.app_status(wait=LAST_WORDS_SECONDS))
            page = await self.fork.wake_and_ask(calls.logs_read(after=None, count=LOG_LINES))
            lines = [line.text for line in page.lines() if line.number > self._log_read and line.stream != "system"]
            self._log_read, outcome.app_log = page.newest, storable(clip(plain("\n".join(lines)), LOG_BYTES))
            outcome.not_started = self._not_started or (
                app_state(app) if app.exit_code and not done.exit_code else None
            )
        return outcome


@dataclass
class Sides:
    forks: Forks
    session: Session
    apart: Launch | None = None
    """For `Forks.fork`."""

    @asynccontextmanager
    async def open(self, files: Tree) -> AsyncIterator[Side]:
        """Every fork of a proof is made here."""
        trouble: list[str] = []
        state = await states.pin(self.session.vault, files)
        async with self.forks.throwaway(
            self.session, state=state, grants=[], apart=self.apart, on_failed_install=trouble.append
        ) as fork:
            yield Side(fork, self.forks.launcher, next(iter(trouble), None), sorted(self.session.row.ports))

    async def in_turn(self, before: Tree, after: Tree, work: Callable[[Side], Awaitable[T]]) -> list[T]:
        """The forks are made at once. Their work takes turns, since a database that they reach is one and the same."""
        turn, begun = asyncio.Lock(), asyncio.Event()

        async def visit(files: Tree, baseline: bool) -> T:
            async with self.open(files) as side:
                if baseline:
                    begun.set()
                with suppress(TimeoutError):
                    async with asyncio.timeout(HEAD_START_SECONDS):
                        await begun.wait()
                async with turn:
                    return await work(side)

        return await together(visit(before, True), visit(after, False))

    @asynccontextmanager
    async def both(self, before: Tree, after: Tree) -> AsyncIterator[list[Side]]:
        """For runs that alternate."""
        async with AsyncExitStack() as stack:
            opening = self.open(before), self.open(after)
            yield await together(*map(stack.enter_async_context, opening))


async def together(*jobs: Coroutine[Any, Any, T]) -> list[T]:
    """When one fails, the others have ended by the time that its problem is raised."""
    try:
        async with asyncio.TaskGroup() as group:
            tasks = list(map(group.create_task, jobs))
    except* Problem as problems:
        raise problems.exceptions[0] from None
    return [task.result() for task in tasks]
