"""Starts and stops the user's app: one process tree at a time."""

import asyncio
import os
import signal
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from reflexbox.errors import Code, Problem
from reflexbox.plan.model import Plan, Process, Start, Step
from reflexbox.sandbox import companions, endings, mishaps
from reflexbox.sandbox.app import App
from reflexbox.sandbox.building import Build, BuildFailed
from reflexbox.sandbox.companions import Companions
from reflexbox.sandbox.crashes.store import Crashes
from reflexbox.sandbox.dependencies.installed import Installed
from reflexbox.sandbox.environment import Environment
from reflexbox.sandbox.inside.store import Inside
from reflexbox.sandbox.languages import Launch, Program, program
from reflexbox.sandbox.log import Log
from reflexbox.sandbox.news import News
from reflexbox.sandbox.planning import plan_of
from reflexbox.sandbox.ports import Ports
from reflexbox.sandbox.preparing import WITHOUT, Preparer
from reflexbox.sandbox.probes.channel import Probes
from reflexbox.sandbox.processes import Child
from reflexbox.sandbox.workspace import Workspace

if TYPE_CHECKING:
    from reflexbox.sandbox.debug.debugger import Debugger

GRACE_SECONDS = 3
START_SECONDS = 30
"""An app that fails sooner than this has failed to start."""
DOUBT_SECONDS = 2.5
"""How long a start that was inferred is watched, if it is not to open a port."""
CALM_SECONDS = 1
"""A server has come up once it has a port, and has been all but idle for this long."""
LAST_LINES = 60


class Runner:
    def __init__(
        self,
        app: App,
        workspace: Workspace,
        installed: Installed,
        environment: Environment,
        probes: Probes,
        crashes: Crashes,
        inside: Inside,
        ports: Ports,
        log: Log,
        news: News,
        debugger: Callable[[], "Debugger"],
    ) -> None:
        self._app, self._workspace, self._installed, self._environment = app, workspace, installed, environment
        self._probes, self._crashes, self._inside, self._ports = probes, crashes, inside, ports
        self._log, self._news, self._debugger = log, news, debugger
        self._changing = asyncio.Lock()
        self._watching: asyncio.Task[None] | None = None
        self._building: asyncio.Task[None] | None = None
        self._stdin: asyncio.WriteTransport | None = None
        self._stopping = False
        self._leaving = False
        self._restarting = False
        self._debugged = False
        self.preparer = Preparer(workspace, installed, log)
        self._companions = Companions(workspace, crashes, log)
        self._start: Start | None = None
        self._beside: list[Process] = []
        self._spawned_in = 0
        """The number of the last start that got as far as running the app."""
        self._started_line = 0
        """The log's line at which it did."""
        if self._app.alive:
            self._ended(None, "ended with its sandbox")

    def adopt(self, plan: Plan) -> None:
        self._environment.adopt({name: fact.value for name, fact in plan.env.items()})
        if self._app.status.state == "idle" and self._app.status.trouble != plan.trouble:
            self._app.set(trouble=plan.trouble)

    async def start(self, wanted: dict[str, Any], env: dict[str, str], first_line: int, debug: bool) -> None:
        """A launch that cannot work is refused before a running app is touched. A build goes on after the return."""
        async with self._changing:
            launch, workspace = Launch.of(wanted), self._workspace
            if not workspace.resolve(launch.entry or launch.cwd).exists():
                raise Problem(Code.NOT_FOUND, f"{launch.entry or launch.cwd} is not in the workspace.")
            plan = plan_of(self._workspace, self._installed, wanted)
            if not (start := plan.start):
                tests = f" Its tests run with `{plan.test.line}`." if plan.test else ""
                if plan.trouble or self._app.alive:
                    raise Problem(Code.INVALID, plan.trouble or f"This folder has no app to start.{tests}")
                self._log.note(f"This project has no app to start.{tests}")
                return
            launch = replace(
                launch, entry=start.entry, command=None if start.entry else start.command, cwd=start.folder
            )
            chosen = program(workspace, launch, plan.tools[0].language)
            self._restarting = True
            try:
                await self._stop()
            finally:
                self._restarting = False
            self._start, self._beside = start, plan.processes
            self.adopt(plan)
            starts = self._app.status.starts + 1
            self._app.set(command=chosen.title, starts=starts, first_line=first_line, state="starting", trouble=None)
            if chosen.build or plan.prepare:
                self._building = asyncio.create_task(self._build(chosen, plan.prepare, launch, env, debug))
                return
            try:
                await self._launch(chosen, launch, env, debug)
            except Problem as problem:
                self._failed_to_start(problem.message)
                raise

    async def settle(self, seconds: float) -> str | None:
        """Why the app could not start. A start that there is reason to doubt is given the time to show it."""
        start, news = self._start, self._news
        if not (start and self._app.status.started_at) or self._spawned_in != self._app.status.starts:
            return self._app.status.trouble
        if not (start.inferred or start.serves or self._installed.shortfall):
            # Whatever a program that a person named does by itself is its own outcome.
            await news.until(lambda: not self._app.alive, 0 if start.entry else 0.2)
            return self._app.status.trouble if not start.entry else None
        deadline = self._app.status.started_at + seconds
        while start.serves and self._app.status.state == "running" and not await self._ports.look():
            if time.time() > deadline:
                printed = self._last_lines()  # a reloader outlives the error of the app that it runs
                if cause := mishaps.cause(printed, self._installed.shortfall) or mishaps.last_error(printed):
                    self._app.set(trouble=f"The app has opened no port: {cause}.")
                return self._app.status.trouble
            await news.until(lambda: not self._app.alive, 0.2)
        if not start.serves:
            await news.until(lambda: self._app.status.state != "running", DOUBT_SECONDS)
        # A server may open its port before its workers have loaded the app.
        while start.serves and start.inferred and (child := self._app.child) and time.time() < deadline:
            used = child.cpu_seconds()
            await news.until(lambda: not self._app.alive, CALM_SECONDS)
            if abs(child.cpu_seconds() - used) < CALM_SECONDS / 20:
                break
        stop = self._debugger().stop if self._app.status.state == "paused" else None
        if stop and stop.report["exception"]:
            return f"The app could not start, and the debugger holds it at this: {stop.report['exception']}"
        return self._app.status.trouble

    async def migrate(self, wanted: dict[str, Any], env: dict[str, str]) -> str | None:
        """Bring the data in line with the workspace's code, as a start would. Returns how that failed."""
        steps = [step for step in plan_of(self._workspace, self._installed, wanted).prepare if step.writes_data]
        try:
            await self.preparer.run(steps, self._environment(env), Launch.of(wanted))
        except BuildFailed as failure:
            reason = failure.reason
        else:
            if not self.preparer.failures:
                return None
            reason = f"was not prepared: {self.preparer.failures[0].removesuffix(WITHOUT)}"
        return f"The data {reason}: {mishaps.last_words(self._last_lines())}"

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
        self._log.finish_lines()  # a prompt is over once it is answered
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
        self._inside.expect({})
        self._log.note(f"Attached `{title}`")
        self._app.set(state="running", command=title, starts=1, started_at=time.time(), ended_at=None, reason=None)

    def detach(self) -> None:
        self._log.finish_lines()
        self._log.note("The app disconnected")
        self._app.set(state="exited", ended_at=time.time(), reason="disconnected")

    async def _build(
        self, chosen: Program, steps: list[Step], launch: Launch, env: dict[str, str], debug: bool
    ) -> None:
        try:
            if steps:
                await self.preparer.run(steps, self._environment(env), launch)
            if chosen.build:
                self._log.note(f"Building `{chosen.title}`")
                entry, whole = self._workspace.resolve(launch.entry or launch.cwd), self._environment(chosen.env | env)
                job = Build(entry, self._workspace.root, self._environment.products, debug, whole, self._log)
                chosen = replace(chosen, argv=[*await chosen.build(job), *launch.args])
            await self._launch(chosen, launch, env, debug)
        except BuildFailed as failure:
            printed = self._last_lines()
            otherwise = (
                f"{mishaps.last_words(printed)}. `reflexbox plan` shows the steps, and `reflexbox logs` the rest"
            )
            cause = mishaps.cause(printed, self._installed.shortfall) or otherwise
            self._ended(failure.exit_code, failure.reason, f"The app {failure.reason}: {cause}.")
        except Exception as error:  # nobody awaits this task, and `starting` must end
            self._failed_to_start(str(error))

    def _last_lines(self) -> str:
        """The app's own, and none of the processes beside it, nor of the steps before it once it has started."""
        self._log.finish_lines()
        others = tuple(map(companions.label, self._beside))
        batches, _ = self._log.read(None, LAST_LINES * (20 if others else 1), ("stdout", "stderr"))
        first = max(self._app.status.first_line, self._started_line)
        lines = (line for batch in batches if batch.first >= first for line in batch.lines)
        texts = (line[:1000].decode(errors="replace") for line in lines)
        return "\n".join([text for text in texts if not text.startswith(others)][-LAST_LINES:])

    def _why_it_failed(self) -> str | None:
        """None where a person named the program, and nothing shows that the sandbox is what it lacks."""
        printed = self._last_lines()
        cause = mishaps.cause(printed, self._installed.shortfall)
        if not cause and self._start and (self._start.inferred or self._start.serves):
            cause = f"{mishaps.last_words(printed)}. --command names another start, and -e gives it a variable"
        return cause and f"The app could not start: {cause}."

    def _failed_to_start(self, why: str) -> None:
        reason = f"could not start: {why.rstrip('.')}"
        self._ended(127, reason, f"The app {reason}.")

    async def _launch(self, chosen: Program, launch: Launch, env: dict[str, str], debug: bool) -> None:
        self._debugged = debug
        self._companions.start(self._beside, self._probes.environment(self._environment(env)) if self._beside else {})
        if not debug:
            await self._spawn(chosen, env)
            return
        debugger, chosen = self._debugger(), replace(chosen, env=chosen.env | env)
        try:
            whole = self._environment(chosen.env)
            await debugger.launch(chosen, launch, whole, lambda wrapped: self._spawn(wrapped, env | wrapped.env))
        except (Problem, asyncio.CancelledError):
            if self._app.child and self._watching:  # it would wait for its debugger for ever
                await self._app.child.end_tree()
                await self._watching
            await debugger.end()
            raise
        self._app.show_paused(bool(debugger.stop))

    async def _spawn(self, chosen: Program, env: dict[str, str]) -> None:
        log = self._log
        self._crashes.expect(chosen.cwd, env)
        self._inside.expect(env)
        log.note(f"Started `{chosen.title}`")
        self._started_line = log.newest
        source, sink = os.pipe()
        with open(source, "rb") as stdin:
            pipe = open(sink, "wb")  # noqa: SIM115 (the transport closes it)
            self._stdin, _ = await asyncio.get_running_loop().connect_write_pipe(asyncio.Protocol, pipe)
            oom_kills = endings.oom_kills()
            child = self._app.child = Child(
                chosen.argv,
                cwd=chosen.cwd,
                env=self._probes.environment(self._environment(chosen.env | env)),
                stdout=partial(self._crashes.take_output, "stdout"),
                stderr=partial(self._crashes.take_output, "stderr"),
                stdin=stdin,
            )
        self._spawned_in = self._app.status.starts
        state = "starting" if self._debugged else "running"  # until the debugger is ready
        self._app.set(state=state, pid=child.pid, started_at=time.time(), ended_at=None, exit_code=None, reason=None)
        self._watching = asyncio.create_task(self._watch(child, oom_kills))

    async def _watch(self, child: Child, oom_kills: int) -> None:
        status = await child.wait() or 0
        if self._debugged and (reported := await self._debugger().end(by_itself=not self._stopping)) is not None:
            status = reported
        reason = "was stopped" if self._stopping else endings.describe(status, oom_kills)
        if not self._stopping:
            await child.end_tree(GRACE_SECONDS)
        await self._companions.stop()
        self._app.child = None
        if self._leaving:
            self._ended(None, "ended with its sandbox")
        else:
            early = status and not self._stopping and time.time() - (self._app.status.started_at or 0) < START_SECONDS
            self._ended(endings.exit_code(status), reason, self._why_it_failed() if early else None)

    async def _stop(self) -> None:
        self._stopping = True
        try:
            if self._building and self._building.cancel():
                await asyncio.wait([self._building])
                if self._app.status.state == "starting" and not self._app.child:
                    self._ended(128 + signal.SIGTERM, "was stopped during its build")
            if self._app.child and self._watching:
                grace = 0 if self._app.status.state == "paused" else GRACE_SECONDS
                if await self._app.child.end_tree(grace) and grace:
                    self._log.note(f"The app had not ended {grace:g} s after SIGTERM, and was killed")
                await asyncio.shield(self._watching)
            await self._companions.stop()
        finally:
            self._stopping = False

    def _ended(self, exit_code: int | None, reason: str, trouble: str | None = None) -> None:
        if self._stdin and not self._stdin.is_closing():
            self._stdin.abort()
        self._log.finish_lines()
        self._crashes.settle()
        self._log.note(f"The app {reason}", "system" if exit_code == 0 or self._stopping else "error")
        if trouble and trouble != f"The app {reason}.":
            self._log.note(trouble, "error")
        state = "starting" if self._restarting else "exited"  # a restart never looks like the end
        self._app.set(state=state, pid=None, ended_at=time.time(), exit_code=exit_code, reason=reason, trouble=trouble)
