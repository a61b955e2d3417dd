"""The session's one debugger. The agent, the dashboard and an IDE all drive this, and all see the same stop."""

import asyncio
import importlib
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path

from reflexbox.errors import Code, Problem
from reflexbox.files.languages import language_of_file
from reflexbox.sandbox import languages
from reflexbox.sandbox.app import App
from reflexbox.sandbox.crashes.store import Crashes
from reflexbox.sandbox.debug import crashing, placing
from reflexbox.sandbox.debug.adapter import Json, Setup, free_port
from reflexbox.sandbox.debug.attachment import Attachment
from reflexbox.sandbox.debug.breakpoints import Breakpoint, Breakpoints
from reflexbox.sandbox.debug.commands import Command
from reflexbox.sandbox.debug.halts import Halts
from reflexbox.sandbox.debug.lending import IN_USE, Loans
from reflexbox.sandbox.debug.pausing import Pauses
from reflexbox.sandbox.debug.stepping import Step
from reflexbox.sandbox.debug.stops import Reporter, Stop, Stops
from reflexbox.sandbox.debug.target import Halt, Target
from reflexbox.sandbox.debug.tracing import Trace
from reflexbox.sandbox.journal import Journal
from reflexbox.sandbox.log import Log
from reflexbox.sandbox.news import News
from reflexbox.sandbox.ports import Ports
from reflexbox.sandbox.shells import Shell
from reflexbox.sandbox.workspace import Workspace

ADAPTERS = {"python": "debugpy", "node": "node", "go": "delve", "rust": "lldb", "dotnet": "netcoredbg"}
"""The module beside this one that has each language's `adapter`."""
QUICK_STEP_SECONDS = 0.25
"""A step that ends this soon goes from stop to stop, and nobody is told that the app ran in between."""
MEASURING = "A diagnosis is measuring the app, which cannot stop or be traced until that has ended."
OFF_IN_A_DIAGNOSIS = "off until a diagnosis has ended"
OFF_IN_A_TRACE = "off while a trace is in a call. If that call does not end, repeat debug_trace"
NOTHING_RUNS = "The app is not running. Start it with start_process, or give a command to exec_shell or debug_trace."


class Debugger:
    def __init__(
        self,
        breakpoints: Breakpoints,
        workspace: Workspace,
        app: App,
        crashes: Crashes,
        ports: Ports,
        log: Log,
        journal: Journal,
        news: News,
    ) -> None:
        self._workspace, self._app, self._crashes, self._ports = workspace, app, crashes, ports
        self._log, self._journal, self._news = log, journal, news
        self.breakpoints = breakpoints
        self.command: Command | None = None
        self.trace: Trace | None = None
        self._attachment: Attachment | None = None
        self._absence: str | None = None
        self._stops = Stops()
        self._reporter = Reporter()
        self._step: Step | None = None
        self._pauses = Pauses(news)
        self._halts = Halts(log, news, self.rebind)
        self._loans = Loans(self._wanted)

    @property
    def stop(self) -> Stop | None:
        return self._stops.shown

    @property
    def is_stepping(self) -> bool:
        return bool(self._step and not self._step.has_left)

    @property
    def targets(self) -> list[Target]:
        attachments = filter(None, [self._attachment, *(self.command.attachments if self.command else ())])
        return [target for each in attachments for target in each.targets]

    def _is_the_apps(self, target: Target) -> bool:
        return bool(self._attachment and target.adapter is self._attachment.adapter)

    @property
    def app_is_paused(self) -> bool:
        return self._stops.has_any(of_command=False)

    @property
    def command_is_paused(self) -> bool:
        return self._stops.has_any(of_command=True)

    async def launch(
        self,
        program: languages.Program,
        launch: languages.Launch,
        env: dict[str, str],
        spawn: Callable[[languages.Program], Awaitable[None]],
    ) -> None:
        """Have `spawn` start the app, under its language's adapter if there can be one."""
        for each in self.breakpoints:
            each.hits = 0
        setup = Setup(program, launch, self._workspace.root, env, free_port())
        self._ports.debugger = setup.port
        try:
            self._attachment = self._attach(setup, spawn)
        except Problem as problem:
            await spawn(program)
            self._absence = problem.message
        else:
            await self._attachment.open()

    def _attach(self, setup: Setup, spawn: Callable[[languages.Program], Awaitable[None]]) -> Attachment:
        if setup.program.language not in ADAPTERS:
            raise Problem(Code.UNAVAILABLE, "There is no debugger for this kind of app.")
        adapter = importlib.import_module(f"{__package__}.{ADAPTERS[setup.program.language]}").adapter(setup)
        return Attachment(self, adapter, setup, spawn, self._app, self._crashes, self._log, self._news)

    async def run_command(
        self,
        line: str,
        wanted: list[Json],
        env: dict[str, str],
        seconds: float,
        start: Callable[[dict[str, str]], Shell],
    ) -> Command:
        """Have `start` run a command, with the variables that make its processes dial in. The last one is ended."""
        if self.command and self.command.running and self.command.running.cancel():
            await asyncio.wait([self.command.running])
        files = [self.breakpoints.source(each["file"])[0] for each in wanted]
        files += [self.trace.entry.file] if self.trace else []
        known = {each.id for each in self.breakpoints}
        command = self.command = Command(line, [])
        try:
            for each in wanted:
                command.breakpoints += [placed] if (placed := self.breakpoints.put(**each)).id not in known else []
            for language in dict.fromkeys(map(language_of_file, files)):
                program = languages.Program(line, ["bash"], self._workspace.root, language or "")
                setup = Setup(program, languages.Launch(command=line), self._workspace.root, env, free_port())
                command.attachments.append(attachment := self._attach(setup, lambda _: asyncio.sleep(0)))
                await attachment.listen()
                env = env | (attachment.adapter.app or program).env
            if command.is_client:
                await self.rebind()
                for target in self.targets:
                    command.note(target)
            command.shell = start(env)
        except Problem:
            await self._end_command(command)
            raise
        ended = partial(self._end_command, command)

        def is_paused() -> bool:
            return self.command_is_paused or (command.is_client and self.app_is_paused)

        command.running = asyncio.create_task(command.run(command.shell, seconds, is_paused, ended))
        return command

    async def _end_command(self, command: Command) -> None:
        for each in command.breakpoints:
            if not each.hits:
                command.missed.append(f"Breakpoint {each.file}:{each.line}: {command.why_missed(each)}.")
            with suppress(Problem):
                self.breakpoints.remove(each.id)
        for attachment in command.attachments:
            await attachment.close()
        self.command = None
        self._stops.take(lambda stop: stop.report["of_command"])
        if command.shell and command.told:
            words = command.shell.last_words(command.told, command.line, str(command.reason))
            self._log.note("\n".join([words, *command.missed]))
        await self.rebind()
        self.announce("breakpoints")

    def note_bound(self, target: Target) -> None:
        if self.command:
            self.command.note(target)

    def tell_unbound(self, target: Target) -> None:
        """The app has started. A command's other programs may yet have what one of them lacks."""
        for each in target.all_bindings:
            if not each.answer.get("verified") and target.adapter.binds_at_once and self._is_the_apps(target):
                self._log.note(placing.complaint(each), "error")

    async def end(self, *, by_itself: bool = False) -> int | None:
        """The app has ended. Returns its exit code if only the adapter knows it."""
        attachment, self._absence = self._attachment, None
        if not attachment:
            return None
        await attachment.close()
        self._stops.take(lambda stop: not stop.report["of_command"])
        self._attachment = None
        missed = [f"{each.file}:{each.line}" for each in self.breakpoints if not each.hits]
        if missed and by_itself:
            self._log.note(f"Breakpoints that were never hit: {', '.join(missed)}")
        return attachment.exit_code

    def trouble(self) -> str | None:
        """Why a live app cannot be debugged."""
        if self._loans.targets:
            return MEASURING
        if self.targets or self._app.status.state not in ("running", "paused"):
            return None
        if not self._attachment:
            return self._absence or "The app was started without the debugger. restart_process starts it with one."
        return self._attachment.absence()

    def require_attached(self) -> None:
        if not self.targets:
            raise Problem(Code.CONFLICT, self.trouble() or NOTHING_RUNS)

    def require_stop(self) -> Stop:
        self.require_attached()
        if not self.stop:
            raise Problem(Code.CONFLICT, "The app is running, not paused. Use debug_pause, or set a breakpoint.")
        return self.stop

    def state(self) -> Json:
        return {
            "stop": self.stop and self.stop.report,
            "waiting": self._stops.waiting,
            "breakpoints": [self.placement(each) for each in self.breakpoints],
            "trouble": self.trouble(),
        }

    def placement(self, breakpoint: Breakpoint) -> Json:
        is_tracing = bool(self.trace and self.trace.recording)
        why_off = OFF_IN_A_DIAGNOSIS if self._loans.targets else OFF_IN_A_TRACE if is_tracing else None
        return placing.placement(breakpoint, self.targets, self._workspace.root, why_off)

    def announce(self, change: str) -> None:
        if self.stop:
            self.stop.was_shown = True
        self._journal.emit("debug", {"change": change} | self.state())
        self._app.show_paused(self.app_is_paused)
        self._news.announce()

    async def greet(self, target: Target) -> None:
        """A new process loads the files as they are now."""
        if self.command and not self._is_the_apps(target):
            self.command.was_debugged = True
        self.breakpoints.follow_edits()
        await target.bind(self._wanted(target))

    def forget(self, target: Target) -> None:
        self._drop_step(target)
        if self.trace and self.trace.is_recording(target):
            self.trace.lose()
        if self._stops.take(lambda stop: stop.halt.target is target):
            if self.targets:
                self._log.note(f"Process {target.pid} ended while it was paused", "error")
            self._tell_moved()
        self._news.announce()

    async def rebind(self) -> None:
        await asyncio.gather(*(target.bind(self._wanted(target)) for target in self.targets))

    def _wanted(self, target: Target) -> list[Breakpoint]:
        trace = self.trace
        if target in self._loans.targets:
            return []
        command = self.command if self._is_the_apps(target) else None
        others = {each.id for each in command.breakpoints} if command and not command.is_client else ()
        wanted = [each for each in self.breakpoints if each.id not in others]
        if not trace or trace.over:
            return wanted
        if trace.recording:  # any breakpoint would cut its steps short
            return [] if trace.is_recording(target) else wanted
        return [*wanted, trace.entry]

    async def move(self, command: str) -> None:
        """Resume or step, with a DAP command. Returns at once."""
        stop = self.require_stop()
        self._stops.take(lambda each: each is stop)
        await self._let_go_of_the_removed()
        self._step = None if command == "continue" else Step(command, stop.halt)
        try:
            await stop.halt.target.move(self._step.first_move if self._step else command, stop.halt.thread)
        except Problem:
            if stop.halt.target.halted:
                self._stops.add(stop, first=True)
            raise
        finally:
            if command == "continue" or self.stop:
                self._tell_moved()
            else:
                asyncio.get_running_loop().call_later(QUICK_STEP_SECONDS, self._tell_if_slow, self._step)

    async def _let_go_of_the_removed(self) -> None:
        """Processes that wait for their turn at a breakpoint that is gone."""
        known = {None, *(each.id for each in self.breakpoints)}
        for stop in self._stops.take(lambda each: each.report["breakpoint"] not in known and not each.was_shown):
            with suppress(Problem):
                await stop.halt.target.move("continue", stop.halt.thread)

    def _tell_moved(self) -> None:
        self.announce("stopped" if self.stop else "resumed")

    def _tell_if_slow(self, step: Step | None) -> None:
        if step is self._step and not self.stop and (self._app.status.state == "paused" or self.command):
            self._tell_moved()

    async def pause(self) -> None:
        self.require_attached()
        if self._loans.targets and not self.stop:
            raise Problem(Code.CONFLICT, MEASURING)
        await self._pauses.begin(lambda: self.targets, lambda: self.stop)

    @asynccontextmanager
    async def lending(self, pid: int) -> AsyncIterator[Callable[[str, Path], Awaitable[None]]]:
        """Halts one of the app's for a diagnosis, which gets its adapter's `measure`. A step in it is called off."""
        target = next((each for each in self.targets if self._is_the_apps(each) and each.pid in (pid, None)), None)
        if not target or self.app_is_paused or target in self._loans.targets:
            raise Problem(Code.CONFLICT, IN_USE)
        if self.is_stepping and self._step and self._step.start.target is target:
            self._log.note("A diagnosis has called off the step that had not ended")
        if target.all_bindings:
            self._log.note("Breakpoints and log messages are off while a diagnosis measures the app")
        self._drop_step(target)
        if self.trace and self.trace.is_recording(target):
            self.trace.finish("unfinished")
        async with self._loans.of(target):
            yield partial(target.adapter.measure, target.ask)

    def _drop_step(self, target: Target) -> None:
        if self._step and self._step.start.target is target:
            self._step = None

    async def judge(self, halt: Halt) -> None:
        """Send a halted process on its way, or make a stop of it."""
        if self._loans.takes(halt):
            return None
        reason, hit = halt.reason, None
        functions = halt.target.adapter.function_breakpoints
        if "breakpoint" in reason and any(name in halt.top.name for name in functions):
            reason = "exception"
            command = None if self._is_the_apps(halt.target) else self.command
            said = command.last_panic() if command else self._crashes.last_printed()
            halt.event.update(text=said or "panic", description=None)
        pause = self._pauses.of(halt.target)
        if pause and reason != "exception":
            reason = "pause"
        with suppress(Problem):  # what cannot be passed over is shown
            if pause and reason == "pause" and await pause.tries_again(halt):
                return None
            verdict = await self._halts.weigh(halt, reason, self.trace, self._step)
            if isinstance(verdict, str):
                return await halt.target.move(verdict, halt.thread)
            if hit := verdict:
                reason = "breakpoint"
            elif self._step and self._step.start.same_thread(halt) and reason not in ("exception", "pause"):
                reason = "step"
        if not halt.target.halted:
            return None
        if self.trace and self.trace.is_recording(halt.target):
            self.trace.finish("unfinished")
            await self.rebind()
        if reason == "pause":
            halt = await halt.in_own_code()
        stop = await self._reporter.stop(halt, reason, hit)
        if pause and pause is self._pauses.of(halt.target) and reason == "pause" and pause.passes_over(stop):
            await halt.target.move("continue", halt.thread)
            self._pauses.end(halt.target)
            return self._news.announce()
        if reason == "exception" and self._is_the_apps(halt.target):
            await crashing.record(self._crashes, halt, stop.report["exception"])
            # Whoever watches only the log would think that the app had hung.
            self._log.note("The debugger paused the app at an uncaught exception. debug_resume lets it go on")
        self._drop_step(halt.target)
        self._pauses.end(halt.target)
        stop.report["of_command"] = not self._is_the_apps(halt.target)
        self._stops.add(stop, first=reason == "step")
        return self.announce("stopped")
