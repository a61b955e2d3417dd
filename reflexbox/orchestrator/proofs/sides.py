"""The forks that a proof runs in."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

from reflexbox.errors import Problem
from reflexbox.files.trees import Tree
from reflexbox.models.changes import Outcome
from reflexbox.orchestrator.changes import states
from reflexbox.orchestrator.launching.forks import Forks
from reflexbox.orchestrator.sessions import calls
from reflexbox.orchestrator.sessions.session import Session
from reflexbox.orchestrator.text.rendering import plain

T = TypeVar("T")

HEAD_START_SECONDS = 10
"""How long the changed side lets the baseline go first. Under a quota the baseline may be waiting for its room."""


@dataclass
class Side:
    fork: Session
    not_installed: str | None

    async def run(self, command: str, seconds: float) -> Outcome:
        done = await self.fork.wake_and_ask(
            calls.shell_run(command=command, cwd=".", env=self.fork.row.env, wait=seconds)
        )
        output = plain("\n".join(filter(None, [done.stdout.rstrip("\n"), done.stderr.rstrip("\n")])))
        return Outcome(
            exit_code=done.exit_code,
            output=output.replace("\0", "\ufffd"),
            seconds=done.seconds,
            not_installed=self.not_installed,
        )


@dataclass
class Sides:
    forks: Forks
    session: Session
    options: dict[str, Any] = field(default_factory=dict)
    """For `Forks.fork`."""

    @asynccontextmanager
    async def open(self, files: Tree, *, baseline: bool) -> AsyncIterator[Side]:
        """Every fork of a proof is made here. `baseline` says that the files lack the fix."""
        trouble: list[str] = []
        state = await states.pin(self.session.vault, files)
        async with self.forks.throwaway(
            self.session, state=state, grants=[], on_failed_install=trouble.append, **self.options
        ) as fork:
            yield Side(fork, next(iter(trouble), None))

    async def in_turn(self, before: Tree, after: Tree, work: Callable[[Side], Awaitable[T]]) -> list[T]:
        """The forks are made at once. Their work takes turns, since a database that they reach is one and the same."""
        turn, begun = asyncio.Lock(), asyncio.Event()

        async def visit(files: Tree, baseline: bool) -> T:
            async with self.open(files, baseline=baseline) as side:
                if baseline:
                    begun.set()
                with suppress(TimeoutError):
                    async with asyncio.timeout(HEAD_START_SECONDS):
                        await begun.wait()
                async with turn:
                    return await work(side)

        return await together(visit(before, True), visit(after, False))


async def together(*jobs: Coroutine[Any, Any, T]) -> list[T]:
    """When one fails, the others have ended by the time that its problem is raised."""
    try:
        async with asyncio.TaskGroup() as group:
            tasks = list(map(group.create_task, jobs))
    except* Problem as problems:
        raise problems.exceptions[0] from None
    return [task.result() for task in tasks]
