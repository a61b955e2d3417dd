"""One process under the debugger, and the moments at which it halts."""

import asyncio
import os
import re
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path

from reflexbox.errors import Code, Problem
from reflexbox.sandbox.debug.adapter import Adapter, Json
from reflexbox.sandbox.debug.breakpoints import Breakpoint
from reflexbox.sandbox.debug.client import Client
from reflexbox.sandbox.secrets import without

MAX_FRAMES = 1200
CONTINUE_SECONDS = 2
MOST_THREADS = 30
ENTRY = re.compile(r"<module>|main\.main|\w+::main")
OURS = "/reflexbox_sdk/"
"""Its threads are the first to notice a pause."""
COMPREHENSIONS = ("<genexpr>", "<listcomp>", "<setcomp>", "<dictcomp>")


@dataclass(frozen=True)
class Frame:
    handle: int
    """The adapter's id for it."""
    name: str
    file: str | None
    """From the project's root, or absolute when outside it."""
    line: int
    library: bool
    address: int = 0
    """Of its next instruction, in compiled code."""


def own_depth(frames: list[Frame]) -> int:
    return sum(not frame.library and not ENTRY.fullmatch(frame.name) for frame in frames)


@dataclass(frozen=True)
class Halt:
    """The adapter stopped. Most halts are passed over; one that a person or a model should see becomes a `Stop`."""

    target: "Target"
    thread: int
    reason: str
    frames: list[Frame]
    event: Json
    at: float
    """When the adapter said so."""

    @property
    def top(self) -> Frame:
        return self.frames[0] if self.frames else Frame(0, "?", None, 0, library=True)

    def echoes(self, before: "Halt") -> bool:
        """A line that compiles to several pieces, as a Rust macro does, has its breakpoint in each of them."""
        places = {(each.thread, len(each.frames), each.top.name, each.top.line) for each in (self, before)}
        return self.reason == "breakpoint" and len(places) == 1 and self.top.address > before.top.address

    @property
    def is_nested(self) -> bool:
        """In a generator or a comprehension that the same line has started."""
        outer = {(frame.file, frame.line) for frame in self.frames[1:]}
        return self.top.name in COMPREHENSIONS and (self.top.file, self.top.line) in outer

    @property
    def is_unwinding(self) -> bool:
        """In a library's handler of a panic."""
        return self.target.adapter.is_unwinding(
            [each.name for each in takewhile(lambda each: each.library, self.frames)]
        )

    async def in_own_code(self) -> "Halt":
        """This halt as another thread sees it, if that one is inside the project's code and this one only waits."""
        if own_depth(self.frames) or not self.top.library:
            return self
        best, threads = self, sorted(await self.target.threads(), key=self.target.adapter.was_at_work, reverse=True)
        for thread in [each["id"] for each in threads if each["id"] != self.thread][:MOST_THREADS]:
            with suppress(Problem):
                if own_depth(frames := await self.target.frames(thread)):
                    return replace(self, thread=thread, frames=frames)
                is_nearer = all(frame.library for frame in best.frames) and not all(frame.library for frame in frames)
                if is_nearer or (frames and any(OURS in (frame.file or "") for frame in best.frames[-3:])):
                    best = replace(self, thread=thread, frames=frames)
        return best

    def same_thread(self, other: "Halt") -> bool:
        """Or the task that has gone on in another. Not so other work, which the thread does while that task waits."""
        is_same = self.target is other.target and self.thread == other.event.get("came_from", other.thread)
        return is_same and not other.event.get("aside")


@dataclass
class Binding:
    """What one process made of a breakpoint. It runs the code that it loaded, so later edits do not move this."""

    breakpoint: Breakpoint
    sent_line: int
    answer: Json
    emulated: bool = False
    """Whether the condition is ours to check."""

    @property
    def line(self) -> int:
        return int(self.answer.get("line") or self.sent_line)


class Target:
    def __init__(self, adapter: Adapter, client: Client, root: Path, secrets: set[str]) -> None:
        self.adapter = adapter
        self.ask = client.ask
        self.root = root
        self._secrets = secrets
        self.capabilities: Json = {}
        self.pid: int | None = None
        self.bindings: dict[str, list[Binding]] = {}
        """By file."""
        self.initialized = asyncio.Event()
        self.stopped_events: asyncio.Queue[Json] = asyncio.Queue()
        self.continued = asyncio.Event()
        self.continued.set()
        self.halted = False
        self.started_at = time.time()
        self.moved_at = time.monotonic()
        self._last_halts: dict[int, Halt] = {}
        """By thread."""
        self._behind: list[Json] = []
        """The events of threads that have stopped at the same moment. Each has its turn before the process runs on."""
        self._last_move = "continue"
        self._former = set[tuple[str | None, int]]()
        self._binding = asyncio.Lock()

    @property
    def all_bindings(self) -> list[Binding]:
        return [each for bindings in self.bindings.values() for each in bindings]

    def variable(self, raw: Json) -> Json | None:
        """A DAP `Variable` as it may be shown."""
        shown = self.adapter.variable(raw)
        return shown and shown | {"value": without(self._secrets, str(shown.get("value", "")))}

    async def begin(self) -> asyncio.Task[Json]:
        """Bring the adapter to where it takes breakpoints. It may answer the launch only after `configure`."""
        self.capabilities |= await self.ask(
            "initialize",
            self.adapter.launch_seconds,
            clientID="reflexbox",
            adapterID=self.adapter.name,
            pathFormat="path",
            linesStartAt1=True,
            columnsStartAt1=True,
            supportsVariableType=True,
            supportsRunInTerminalRequest=True,
        )
        launch = asyncio.create_task(
            self.ask(self.adapter.request, self.adapter.launch_seconds, **self.adapter.arguments)
        )

        def give_up(_: object) -> None:
            if not launch.cancelled() and launch.exception():
                self.initialized.set()

        launch.add_done_callback(give_up)
        async with asyncio.timeout(self.adapter.launch_seconds + 1):
            await self.initialized.wait()
        if launch.done():
            launch.result()
        return launch

    async def configure(self) -> None:
        if names := self.adapter.function_breakpoints:
            await self.ask("setFunctionBreakpoints", breakpoints=[{"name": name} for name in names])
        await self.ask("setExceptionBreakpoints", self.adapter.launch_seconds, filters=self.adapter.exception_filters)
        await self.ask("configurationDone", self.adapter.launch_seconds)

    async def bind(self, wanted: Iterable[Breakpoint]) -> None:
        """Make these the process's breakpoints. Only the files in which they differ are sent."""
        files: dict[str, list[Breakpoint]] = {file: [] for file in self.bindings}
        for each in wanted:
            files.setdefault(each.file, []).append(each)
        async with self._binding:
            for file, chosen in files.items():
                sent = {id(old.breakpoint): old.sent_line for old in self.bindings.get(file, [])}
                if sent.keys() != set(map(id, chosen)):
                    await self._send(file, [Binding(each, sent.get(id(each), each.line), {}) for each in chosen])

    async def _send(self, file: str, bindings: list[Binding]) -> None:
        lines: dict[int, list[Binding]] = {}
        for binding in bindings:
            lines.setdefault(binding.sent_line, []).append(binding)
        asked = []
        has_conditions = self.adapter.native_conditions and self.capabilities.get("supportsConditionalBreakpoints")
        for line, sharing in lines.items():
            native = len(sharing) == 1 and has_conditions
            condition = native and sharing[0].breakpoint.condition
            asked.append({"line": line} | ({"condition": condition} if condition else {}))
            for binding in sharing:
                binding.emulated = not native
        # Before the answer, since the process may halt at one of them first.
        self._former.update((file, each.line) for each in self.bindings.get(file, []))
        self.bindings[file] = bindings
        try:
            if refusal := self.adapter.refusal(self.root / file):
                reply: Json = {"breakpoints": [{"message": refusal, "refused": True}] * len(asked)}
            else:
                reply = await self.ask("setBreakpoints", source={"path": str(self.root / file)}, breakpoints=asked)
        except Problem as problem:
            reply = {"breakpoints": [{"message": problem.message}] * len(asked)}
        for sharing, answer in zip(lines.values(), reply.get("breakpoints") or [], strict=False):
            for binding in sharing:
                binding.answer = answer
            if "id" in answer:
                with suppress(Problem):  # each hit is then judged here
                    await self.adapter.sift(
                        self.ask, answer["id"], None if sharing[1:] else sharing[0].breakpoint.condition
                    )

    def rebound(self, answer: Json) -> None:
        for binding in self.all_bindings:
            if "id" in answer and binding.answer.get("id") == answer["id"]:
                binding.answer = answer

    def bindings_at(self, halt: Halt) -> list[Binding]:
        named = halt.event.get("hitBreakpointIds") or []
        here = self.bindings.get(halt.top.file or "", [])
        return [each for each in here if each.line == halt.top.line or each.answer.get("id") in named]

    def had_breakpoint_at(self, halt: Halt) -> bool:
        return (halt.top.file, halt.top.line) in self._former

    async def threads(self) -> list[Json]:
        return list((await self.ask("threads")).get("threads") or [])

    async def frames(self, thread: int) -> list[Frame]:
        reply = await self.ask("stackTrace", threadId=thread, startFrame=0, levels=MAX_FRAMES)
        return [self._frame(each) for each in reply.get("stackFrames") or []]

    async def next_halt(self) -> Halt:
        while True:
            halt = await self._read_halt()
            before = self._last_halts.pop(halt.thread, None)
            self._last_halts = dict([*list(self._last_halts.items())[-MOST_THREADS:], (halt.thread, halt)])
            if not (before and halt.echoes(before)):
                return halt
            await self.move(self._last_move, halt.thread)

    async def _read_halt(self) -> Halt:
        event, at = await self.stopped_events.get(), time.monotonic()
        thread = event.get("threadId")
        if thread is None:
            thread = next((each["id"] for each in await self.threads()), 0)
        try:
            frames = await self.frames(thread)
        except Problem:  # it is stopped all the same, and someone must be able to resume it
            frames = []
        if event.get("reason") == "breakpoint" and frames and "behind" not in event:
            with suppress(Problem):
                event, *self._behind = await self.adapter.stops(self.ask, event, frames[0].address)
        return Halt(self, thread, str(event.get("reason", "pause")), frames, event, at)

    async def move(self, command: str, thread: int) -> None:
        if self._behind and command == "continue":
            return self.stopped_events.put_nowait(self._behind.pop(0) | {"behind": True})
        self._behind.clear()
        self.halted, self._last_move, self.moved_at = False, command, time.monotonic()
        self.continued.clear()
        try:
            await self.adapter.move(self.ask, command, thread)
        except Problem as problem:
            self.halted = problem.code == Code.INVALID
            if problem.code != Code.UNAVAILABLE:  # a program that is let go may end before its adapter answers
                raise

    async def pause(self) -> None:
        if self.adapter.continues_late:
            with suppress(TimeoutError):
                await asyncio.wait_for(self.continued.wait(), CONTINUE_SECONDS)
        threads = await self.threads()
        if not self.halted:
            await self.ask("pause", threadId=threads[0]["id"] if threads else 0)

    async def evaluate(self, expression: str, frame: Frame) -> Json:
        """The result as a DAP `Variable`."""
        reply = await self.adapter.evaluate(self.ask, expression, frame.handle)
        return reply | {"name": expression, "value": reply.get("result", "")}

    def _frame(self, frame: Json) -> Frame:
        frame = self.adapter.frame(frame | {"source": frame.get("source") or {}})
        if path := frame["source"].get("path"):  # a file has one name, whatever link it was loaded through
            path = frame["source"]["path"] = os.path.realpath(path) if os.path.isabs(path) else os.path.normpath(path)
        file = path and path.removeprefix(f"{self.root}/")
        library = self.adapter.is_library(frame, self.root)
        address = int(frame.get("instructionPointerReference") or "0", 16)
        return Frame(frame["id"], str(frame.get("name", "?"))[:200], file, frame.get("line") or 0, library, address)
