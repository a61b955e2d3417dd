"""The project's other processes, such as a queue's worker. They start and end with the app."""

import asyncio
from functools import partial

from reflexbox.errors import Problem
from reflexbox.plan.model import Process
from reflexbox.sandbox import endings
from reflexbox.sandbox.crashes.reading import Reader
from reflexbox.sandbox.crashes.store import Crashes
from reflexbox.sandbox.log import Log
from reflexbox.sandbox.processes import Child
from reflexbox.sandbox.workspace import Workspace

GRACE_SECONDS = 3
LINE_BYTES = 2**16


def label(process: Process) -> str:
    """What each of its lines starts with."""
    return f"[{process.name[:40]}] "


class Companions:
    def __init__(self, workspace: Workspace, crashes: Crashes, log: Log) -> None:
        self._workspace, self._crashes, self._log = workspace, crashes, log
        self._running: list[asyncio.Task[None]] = []

    def start(self, processes: list[Process], env: dict[str, str]) -> None:
        self._running += [asyncio.create_task(self._run(process, env)) for process in processes]

    async def stop(self) -> None:
        running, self._running = self._running, []
        for task in running:
            task.cancel()
        await asyncio.gather(*running, return_exceptions=True)

    async def _run(self, process: Process, env: dict[str, str]) -> None:
        """Its lines go into the app's log whole, each after its name."""
        name, unfinished, oom_kills = process.name[:40], bytearray(), endings.oom_kills()
        reader = Reader(partial(self._crashes.add_half, printed=True))

        def take(data: bytes) -> None:
            reader.feed(data)
            *lines, unfinished[:] = (bytes(unfinished[-LINE_BYTES:]) + data).split(b"\n")
            if lines:
                self._log.note("\n".join(label(process) + line.decode(errors="replace") for line in lines), "stderr")

        self._log.note(f"Started {name}: `{process.line}`")
        try:
            folder = self._workspace.resolve(process.folder)
            child = Child(["bash", "-c", process.command], cwd=folder, env=env, stdout=take, stderr=take)
        except Problem as problem:
            self._log.note(f"{name} could not start. {problem.message}", "error")
            return
        try:
            status = await child.wait() or 0
            take(b"\n" if unfinished else b"")
            reader.finish()
            self._log.note(f"{name} {endings.describe(status, oom_kills)}", "error" if status else "system")
        finally:
            await child.end_tree(GRACE_SECONDS)
