"""One start of the app under an adapter: its process, and a `Target` for each connection."""

import asyncio
import os
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol

from reflexbox.errors import Code, Problem
from reflexbox.sandbox.app import App
from reflexbox.sandbox.crashes.store import Crashes
from reflexbox.sandbox.crashes.tidying import secrets_in
from reflexbox.sandbox.debug.adapter import Adapter, Json, Setup
from reflexbox.sandbox.debug.client import Client
from reflexbox.sandbox.debug.target import Halt, Target
from reflexbox.sandbox.languages import Program
from reflexbox.sandbox.log import Log
from reflexbox.sandbox.news import News
from reflexbox.sandbox.processes import Child

DIAL_IN_SECONDS = 5
"""A command may start no process that dials in, so the start does not wait long for one."""


class Driver(Protocol):
    """What decides about the processes that connect."""

    async def greet(self, target: Target) -> None: ...
    async def judge(self, halt: Halt) -> None: ...
    def forget(self, target: Target) -> None: ...
    def note_bound(self, target: Target) -> None: ...
    def tell_unbound(self, target: Target) -> None: ...
    def announce(self, change: str) -> None: ...


class Attachment:
    def __init__(
        self,
        debugger: Driver,
        adapter: Adapter,
        setup: Setup,
        spawn: Callable[[Program], Awaitable[None]],
        app: App,
        crashes: Crashes,
        log: Log,
        news: News,
    ) -> None:
        self.adapter = adapter
        self.targets: list[Target] = []
        self.exit_code: int | None = None
        """The program's, when the app's process is the adapter."""
        self._debugger = debugger
        self._app, self._crashes, self._log, self._news = app, crashes, log, news
        self._setup = setup
        self._spawn = spawn
        self._ready = False
        self._failure: str | None = None
        self._closed = False
        self._tasks: set[asyncio.Task[None]] = set()
        self._process: Child | None = None
        self._last_words = b""
        self._server: asyncio.Server | None = None

    async def open(self) -> None:
        """Start the app, and return once its first process has its breakpoints."""
        adapter, accepts = self.adapter, self.adapter.transport == "accept"
        if accepts:
            await self.listen()
        if adapter.app:
            await self._spawn(adapter.app)
        if adapter.transport == "stdio":
            await self._open_stdio()
        elif adapter.transport == "connect":
            self._start(self._dial())
        patience = DIAL_IN_SECONDS if accepts and self._setup.launch.command else adapter.launch_seconds
        settled = await self._news.until(lambda: self._ready or self._failure or self._closed, patience)
        if not (accepts or self._ready or self._closed):
            said = self._last_words.decode(errors="replace").strip()
            why = self._failure if settled else f"it was not ready in {patience} s"
            raise Problem(Code.UNAVAILABLE, f"{adapter.name} could not start: {why} {said}".strip())

    async def listen(self) -> None:
        self._server = await asyncio.start_server(self._accept, "127.0.0.1", self._setup.port)

    def absence(self) -> str:
        """Why no process is connected."""
        if self._ready or self._failure:
            return f"{self.adapter.name} is not connected to the app. restart_process starts both afresh."
        return f"None of the app's processes has connected to {self.adapter.name} yet."

    async def close(self) -> None:
        if self.adapter.wraps_app:  # its last events may still be on their way
            await self._news.until(lambda: not self.targets, 0.5)
        self._closed = True
        self._news.announce()
        if self._server:
            self._server.close()
        for task in self._tasks:
            task.cancel()
        if self._process:
            await self._process.end_tree()

    def _start(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    def _hear(self, data: bytes) -> None:
        self._last_words = (self._last_words + data)[-500:]

    async def _open_stdio(self) -> None:
        argv, cwd, env = self.adapter.argv or [], self._setup.program.cwd, self._setup.env
        reader = asyncio.StreamReader()
        source, sink = os.pipe()
        with open(source, "rb") as stdin:
            pipe = open(sink, "wb")  # noqa: SIM115 (the transport closes it)
            transport, _ = await asyncio.get_running_loop().connect_write_pipe(asyncio.Protocol, pipe)
            process = self._process = Child(
                argv, cwd=cwd, env=env, stdin=stdin, stdout=reader.feed_data, stderr=self._hear
            )

        async def end_with_process() -> None:
            await process.wait()
            reader.set_exception(ConnectionResetError())

        self._start(end_with_process())
        self._start(self._attend(reader, transport))

    async def _dial(self) -> None:
        while True:
            with suppress(OSError):
                return await self._attend(*await asyncio.open_connection("127.0.0.1", self._setup.port))
            await asyncio.sleep(0.02)

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._start(self._attend(reader, writer))

    def _fail(self, why: str) -> None:
        self._failure = self._failure or why
        self._news.announce()

    async def _attend(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter | asyncio.WriteTransport
    ) -> None:
        client = Client(self.adapter.name, writer.write)
        target = Target(self.adapter, client, self._setup.root, secrets_in(self._setup.env))
        driving = asyncio.create_task(self._drive(target))
        driving.add_done_callback(lambda _: writer.close())

        def notice(name: str, body: Json) -> None:
            self._notice(target, name, body)
            if name == "terminated" and self.adapter.transport == "accept":
                writer.close()  # or debugpy holds up its process's exit for half a second

        try:
            await client.run(reader, notice, self._serve)
        finally:
            driving.cancel()
            self._fail("it hung up.")
            if target in self.targets:
                self.targets.remove(target)
            self._debugger.forget(target)

    async def _drive(self, target: Target) -> None:
        try:
            launch = await target.begin()
            self.targets.append(target)
            await self._debugger.greet(target)
            await target.configure()
            await launch
        except (Problem, TimeoutError) as problem:
            if self.adapter.transport == "accept":  # no caller is waiting to be told
                self._log.note(f"A process could not join the debugger, and may hang: {problem}", "error")
            return self._fail(str(problem))
        self._ready = True
        self._debugger.note_bound(target)
        self._debugger.tell_unbound(target)
        self._debugger.announce("breakpoints")
        while True:
            with suppress(Problem):  # the process may end at any moment
                await self._debugger.judge(await target.next_halt())

    def _notice(self, target: Target, name: str, body: Json) -> None:
        name, body = self.adapter.event(name, body)
        match name:
            case "initialized":
                target.initialized.set()
            case "capabilities":
                target.capabilities |= body.get("capabilities") or {}
            case "process":
                target.pid = body.get("systemProcessId")
            case "stopped" if not target.halted:  # some adapters send one for each thread
                target.halted = True
                target.stopped_events.put_nowait(body)
            case "continued":
                target.continued.set()
            case "breakpoint":
                target.rebound(body.get("breakpoint") or {})
                self._debugger.note_bound(target)
                self._debugger.announce("breakpoints")
            case "output" if self.adapter.wraps_app and body.get("category") in ("stdout", "stderr"):
                self._crashes.take_output(body["category"], body["output"].encode(errors="replace"))
            case "exited" if self.adapter.wraps_app:
                self.exit_code = body.get("exitCode")
            case "terminated" if self.adapter.wraps_app:
                self._start(self._dismiss(target))

    async def _dismiss(self, target: Target) -> None:
        with suppress(Problem):
            await target.ask("disconnect", 2, terminateDebuggee=True)
        if (child := self._app.child) and await child.wait(1) is None:
            await child.end_tree()

    async def _serve(self, command: str, arguments: Json) -> Json:
        if command != "runInTerminal" or self.adapter.app or self._app.child:
            raise Problem(Code.INVALID, f"`{command}` is not supported.")
        program = self._setup.program
        env = program.env | {name: value for name, value in (arguments.get("env") or {}).items() if value is not None}
        await self._spawn(
            replace(program, argv=arguments["args"], cwd=Path(arguments.get("cwd") or program.cwd), env=env)
        )
        return {"processId": self._app.status.pid}
