"""The user's app: one process tree at a time."""

import asyncio
import json
import os
import signal
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any

from reflexbox.errors import Code, Problem
from reflexbox.sandbox import endings
from reflexbox.sandbox.building import Build, BuildFailed
from reflexbox.sandbox.languages import Launch, Plan, plan
from reflexbox.sandbox.processes import Child

if TYPE_CHECKING:
    from reflexbox.sandbox.box import Box

GRACE_SECONDS = 3


@dataclass(frozen=True)
class Status:
    state: str = "idle"
    command: str | None = None
    pid: int | None = None
    starts: int = 0
    started_at: float | None = None
    ended_at: float | None = None
    exit_code: int | None = None
    reason: str | None = None
    first_line: int = 1


class App:
    def __init__(self, box: "Box") -> None:
        self._box = box
        self._saved = box.state / "app.json"
        self._changing = asyncio.Lock()
        self._watching: asyncio.Task[None] | None = None
        self._building: asyncio.Task[None] | None = None
        self._stdin: asyncio.WriteTransport | None = None
        self._stopping = False
        self._leaving = False
        self._restarting = False
        self._debugged = False
        self.child: Child | None = None
        self.status = Status()
        with suppress(OSError, ValueError, TypeError):
            self.status = Status(**json.loads(self._saved.read_bytes()))
        if self.alive:
            self._ended(None, "ended with its sandbox")

    @property
    def alive(self) -> bool:
        return self.status.state not in ("idle", "exited")

    async def start(self, launch: Launch, env: dict[str, str], first_line: int, debug: bool) -> None:
        """A launch that cannot work is refused before a running app is touched. A build goes on after the return."""
        async with self._changing:
            chosen = plan(self._box.workspace, launch)
            self._restarting = True
            try:
                await self._stop()
            finally:
                self._restarting = False
            self._set(command=chosen.title, starts=self.status.starts + 1, first_line=first_line, state="starting")
            if chosen.build:
                self._building = asyncio.create_task(self._build(chosen, launch, env, debug))
                return
            try:
                await self._launch(chosen, launch, env, debug)
            except Problem as problem:
                self._failed_to_start(problem.message)
                raise

    async def stop(self) -> None:
        async with self._changing:
            await self._stop()

    async def end_with_sandbox(self) -> None:
        """The runtime is ending the sandbox, which is nobody's stop of the app."""
        self._leaving = True
        await self.stop()

    async def write(self, data: bytes, end: bool, seconds: float) -> None:
        stdin = self._stdin
        if not stdin or stdin.is_closing():
            raise Problem(Code.CONFLICT, "The app is not running, or its stdin is closed.")
        self._box.log.finish_lines()  # a prompt is over once it is answered
        stdin.write(data)
        deadline = time.monotonic() + seconds
        while stdin.get_write_buffer_size() and not stdin.is_closing():
            if time.monotonic() > deadline:
                raise Problem(Code.TIMEOUT, "The app is not reading its stdin. The input stays queued.")
            await asyncio.sleep(0.01)
        if end:
            stdin.close()

    def attach(self, title: str) -> None:
        """An app that runs elsewhere has connected, or has come back."""
        self._box.inside.expect({})
        self._box.log.note(f"Attached `{title}`")
        self._set(state="running", command=title, starts=1, started_at=time.time(), ended_at=None, reason=None)

    def detach(self) -> None:
        self._box.log.finish_lines()
        self._box.log.note("The app disconnected")
        self._set(state="exited", ended_at=time.time(), reason="disconnected")

    def show_paused(self, paused: bool) -> None:
        state = "paused" if paused else "running"
        if self.child and self.status.state != state:
            self._set(state=state)

    def write_stdout(self, data: bytes) -> None:
        self._box.log.write("stdout", data)
        self._box.crashes.read("stdout", data)

    def write_stderr(self, data: bytes) -> None:
        self._box.log.write("stderr", data)
        self._box.crashes.read("stderr", data)

    async def _build(self, chosen: Plan, launch: Launch, env: dict[str, str], debug: bool) -> None:
        assert chosen.build
        box = self._box
        box.log.note(f"Building `{chosen.title}`")
        try:
            entry = box.workspace.resolve(launch.entry or launch.cwd)
            job = Build(entry, box.workspace.root, box.products, debug, box.environment(chosen.env | env), box.log)
            built = replace(chosen, argv=[*await chosen.build(job), *launch.args])
            await self._launch(built, launch, env, debug)
        except BuildFailed as failure:
            self._ended(failure.exit_code, failure.reason)
        except Exception as error:  # nobody awaits this task, and `starting` must end
            self._failed_to_start(str(error))

    def _failed_to_start(self, why: str) -> None:
        self._ended(127, f"could not start: {why.rstrip('.')}")

    async def _launch(self, chosen: Plan, launch: Launch, env: dict[str, str], debug: bool) -> None:
        self._debugged = debug
        if not debug:
            await self._spawn(chosen, env)
            return
        debugger, chosen = self._box.debugger, replace(chosen, env=chosen.env | env)
        try:
            whole = self._box.environment(chosen.env)
            await debugger.launch(chosen, launch, whole, lambda wrapped: self._spawn(wrapped, env | wrapped.env))
        except (Problem, asyncio.CancelledError):
            if self.child and self._watching:  # it would wait for its debugger for ever
                await self.child.end_tree()
                await self._watching
            await debugger.end()
            raise
        self.show_paused(bool(debugger.stop))

    async def _spawn(self, chosen: Plan, env: dict[str, str]) -> None:
        log = self._box.log
        self._box.crashes.expect(chosen.cwd, env)
        self._box.inside.expect(env)
        log.note(f"Started `{chosen.title}`")
        source, sink = os.pipe()
        with open(source, "rb") as stdin:
            pipe = open(sink, "wb")  # noqa: SIM115 (the transport closes it)
            self._stdin, _ = await asyncio.get_running_loop().connect_write_pipe(asyncio.Protocol, pipe)
            oom_kills = endings.oom_kills()
            child = self.child = Child(
                chosen.argv,
                cwd=chosen.cwd,
                env=self._box.probes.environment(self._box.environment(chosen.env | env)),
                stdout=self.write_stdout,
                stderr=self.write_stderr,
                stdin=stdin,
            )
        state = "starting" if self._debugged else "running"  # until the debugger is ready
        self._set(state=state, pid=child.pid, started_at=time.time(), ended_at=None, exit_code=None, reason=None)
        self._watching = asyncio.create_task(self._watch(child, oom_kills))

    async def _watch(self, child: Child, oom_kills: int) -> None:
        status = await child.wait() or 0
        if self._debugged and (reported := await self._box.debugger.end(by_itself=not self._stopping)) is not None:
            status = reported
        reason = "was stopped" if self._stopping else endings.describe(status, oom_kills)
        if not self._stopping:
            await child.end_tree(GRACE_SECONDS)
        self.child = None
        if self._leaving:
            self._ended(None, "ended with its sandbox")
        else:
            self._ended(endings.exit_code(status), reason)

    async def _stop(self) -> None:
        self._stopping = True
        try:
            if self._building and self._building.cancel():
                await asyncio.wait([self._building])
                if self.status.state == "starting" and not self.child:
                    self._ended(128 + signal.SIGTERM, "was stopped during its build")
            if self.child and self._watching:
                await self.child.end_tree(0 if self.status.state == "paused" else GRACE_SECONDS)
                await asyncio.shield(self._watching)
        finally:
            self._stopping = False

    def _ended(self, exit_code: int | None, reason: str) -> None:
        if self._stdin and not self._stdin.is_closing():
            self._stdin.abort()
        self._box.log.finish_lines()
        self._box.crashes.settle()
        self._box.log.note(f"The app {reason}", "system" if exit_code == 0 or self._stopping else "error")
        state = "starting" if self._restarting else "exited"  # a restart never looks like the end
        self._set(state=state, pid=None, ended_at=time.time(), exit_code=exit_code, reason=reason)

    def _set(self, **changes: Any) -> None:
        self.status = replace(self.status, **changes)
        with suppress(OSError):
            self._saved.write_text(json.dumps(asdict(self.status)))
        self._box.journal.emit("app", asdict(self.status))
        self._box.news.announce()
