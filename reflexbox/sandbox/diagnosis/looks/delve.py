"""A client of Delve's own API, on a Go process that may not have been built for it."""

import asyncio
import json
import os
import re
import signal
import tempfile
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing, suppress
from pathlib import Path
from typing import Any

from reflexbox.errors import Code, Problem
from reflexbox.sandbox.diagnosis import source
from reflexbox.sandbox.diagnosis.looks.govalues import KINDS, LOCALS, PATHS, UNREADABLE, shown
from reflexbox.sandbox.diagnosis.project import Project
from reflexbox.sandbox.diagnosis.sight import Json
from reflexbox.sandbox.processes import Child, has_signal

SECONDS, GLANCE_SECONDS = 20, 0.02
LONGEST_ANSWER = 2**26
TRAP_SECONDS, TRAP_TURNS = 0.1, 5
DEPTH = 50
TEXT_BYTES = 4000
MOST_GOROUTINES = 20_000
MOST_PATHS, IN_SIGHT = 12, 100
"""A field is left out if it stands within so many characters of its owner's value."""
ANYWHERE = {"GoroutineID": -1}
POINTED_TO = {"FollowPointers": True, "MaxVariableRecurse": 1}
INDIRECT = (20, 22)
"""The kinds of an interface and a pointer."""


class Delve:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer
        self.on_run: Callable[[], object] = lambda: None
        self._sent = 0
        self._answers: dict[int, Json] = {}

    def _send(self, method: str, params: Json) -> int:
        self._sent += 1
        self._writer.write(json.dumps({"id": self._sent, "method": f"RPCServer.{method}", "params": [params]}).encode())
        return self._sent

    async def _hear(self, seconds: float) -> None:
        if not (line := await asyncio.wait_for(self._reader.readline(), seconds)):
            raise ConnectionResetError("Delve has ended.")
        answer = json.loads(line)
        self._answers[answer["id"]] = answer

    async def _result(self, number: int) -> Json:
        while number not in self._answers:
            await self._hear(SECONDS)
        if (answer := self._answers.pop(number)).get("error"):
            raise Problem(Code.INVALID, str(answer["error"]))
        return answer["result"] or {}

    async def ask(self, method: str, **params: Any) -> Json:
        return await self._result(self._send(method, params))

    async def run_for(self, seconds: float) -> bool:
        """Whether the process is still there, and halted again."""
        running = self._send("Command", {"name": "continue"})
        self.on_run()
        await asyncio.sleep(seconds)
        return bool(await self._halted(running))

    async def run_until(self, over: asyncio.Event) -> Json | None:
        """Or until a breakpoint. Returns its state, if the process is still there."""
        running = self._send("Command", {"name": "continue"})
        self.on_run()
        while running not in self._answers and not over.is_set():
            with suppress(TimeoutError):
                await self._hear(GLANCE_SECONDS)
        return await self._halted(running)

    async def _halted(self, running: int) -> Json | None:
        # A halt is a SIGTRAP. One that is sent to a halted process stays pending, and kills it once it is let go.
        while running not in self._answers:
            with suppress(Problem):
                if (await self.ask("State", NonBlocking=True))["State"]["Running"]:
                    await self.ask("Command", name="halt")
                    break
        with suppress(Problem):
            state: Json = (await self._result(running))["State"]
            return None if state["exited"] else state
        return None

    async def files(self, project: Project) -> list[str]:
        """Those of the project's that were compiled into it."""
        return list((await self.ask("ListSources", Filter=f"^{re.escape(str(project.root))}/"))["Sources"] or ())

    async def goroutines(self) -> list[Json]:
        return list((await self.ask("ListGoroutines", Start=0, Count=MOST_GOROUTINES))["Goroutines"] or ())

    async def frames(self, goroutine: Json) -> list[Json]:
        with suppress(Problem):
            return list(map(frame, (await self.ask("Stacktrace", Id=goroutine["id"], Depth=DEPTH))["Locations"]))
        return []

    async def stack(self, project: Project, with_locals: int, goroutine: int = -1) -> list[Json]:
        """With the locals of so many of the project's frames. -1 is the goroutine that stopped."""
        frames = await self.frames({"id": goroutine})
        own = [(depth, place) for depth, each in enumerate(frames) if (place := project.place(each))]
        if own and with_locals:
            with suppress(Problem):  # Delve cannot read an interface in registers until it has read one in memory
                await self.value("runtime.memoryError")
        for depth, place in own[:with_locals]:
            with suppress(Problem):
                scope = {"GoroutineID": goroutine, "Frame": depth}
                frames[depth]["locals"] = await self._locals(scope, source.paths(place, project))
            if frames[depth].get("optimised"):  # it may have kept an interface's type, but not its value
                frames[depth]["locals"] = [
                    each for each in frames[depth].get("locals", ()) if each["value"][-5:] != "(nil)"
                ]
        return frames

    async def _locals(self, scope: Json, paths: list[str]) -> list[Json]:
        """Less its results' slots and what the test runner passes, with the fields and globals among the `paths`."""
        found = (await self.ask("ListFunctionArgs", Scope=scope, Cfg=LOCALS))["Args"] or []
        found += (await self.ask("ListLocalVars", Scope=scope, Cfg=LOCALS))["Variables"] or []
        texts = {each["name"]: shown(each) for each in found if each["name"].isidentifier() and _is_telling(each)}
        for path in [each for each in paths if each not in texts][:MOST_PATHS]:
            owner, field = texts.get(path.partition(".")[0], ""), path.rpartition(".")[2]
            with suppress(Problem):  # a word, a type, or a package
                named = (await self.ask("Eval", Scope=scope, Expr=path, Cfg=LOCALS))["Variable"]
                is_code = KINDS.get(named["kind"]) == "function" and named["base"]
                text, is_stored = shown(named), named["addr"] and not is_code
                if is_stored and _is_telling(named) and f"{field}: {text}" not in owner[:IN_SIGHT]:
                    texts[path] = text
        return [{"name": name, "value": text} for name, text in texts.items() if text != UNREADABLE]

    async def text(self, expression: str) -> str:
        """The end of a string or of bytes, in the frame that has stopped."""
        with suppress(Problem):
            length = (await self.value(expression))["len"]
            end = f"string({expression}[{max(0, length - TEXT_BYTES)}:])"
            limits = {"MaxStringLen": TEXT_BYTES, "MaxArrayValues": TEXT_BYTES}
            return str((await self.ask("Eval", Scope=ANYWHERE, Expr=end, Cfg=limits))["Variable"]["value"])
        return ""

    async def address(self, scope: Json, expression: str) -> int | None:
        """Of what it is, or points to."""
        with suppress(Problem, IndexError):
            found = (await self.ask("Eval", Scope=scope, Expr=expression, Cfg=POINTED_TO))["Variable"]
            while found["kind"] in INDIRECT:
                found = (found["children"] or [])[0]
            return None if found["unreadable"] else found["addr"] or None
        return None

    async def value(self, expression: str) -> Json:
        return dict((await self.ask("Eval", Scope=ANYWHERE, Expr=expression))["Variable"])


def _is_telling(variable: Json) -> bool:
    return "testing." not in variable["type"] and variable["type"] != "*os.File"


def frame(location: Json) -> Json:
    function = location.get("function") or {}
    found = {"file": location["file"], "line": location["line"], "function": PATHS.sub("", function.get("name", ""))}
    return found | ({"optimised": 1} if function.get("optimized") else {})


@asynccontextmanager
async def attached(pid: int, env: dict[str, str]) -> AsyncIterator[Delve]:
    """The process is halted inside the block, and runs on after it."""
    async with serving(["attach", str(pid)], env) as delve:
        for own in (await delve.ask("ListBreakpoints", All=True))["Breakpoints"]:  # it would stop at a panic
            with suppress(Problem):
                await delve.ask("ClearBreakpoint", Id=own["id"])
        try:
            yield delve
        finally:
            with suppress(Problem, OSError):
                await _settle(delve, pid)
                await delve.ask("Detach", Kill=False)


@asynccontextmanager
async def joined(pid: int, address: str) -> AsyncIterator[Delve]:
    """A Delve that has the process already, and has halted it. It is halted again after the block."""
    host, _, place = address.partition(":")
    try:
        if host == "unix":
            reader, writer = await asyncio.open_unix_connection(place, limit=LONGEST_ANSWER)
        else:
            reader, writer = await asyncio.open_connection(host, place, limit=LONGEST_ANSWER)
        with closing(writer):
            yield (delve := Delve(reader, writer))
            await _settle(delve, pid)
    except OSError as error:
        raise Problem(Code.UNAVAILABLE, str(error)) from None


async def _settle(delve: Delve, pid: int) -> None:
    """A halt that came just before Delve let the process go on would kill it, unless Delve takes it first."""
    for _ in range(TRAP_TURNS):
        if not (has_signal(pid, "ShdPnd", signal.SIGTRAP) and await delve.run_for(TRAP_SECONDS)):
            break


@asynccontextmanager
async def serving(words: list[str], env: dict[str, str]) -> AsyncIterator[Delve]:
    """What Delve has started ends with the block."""
    said = bytearray()
    with tempfile.TemporaryDirectory() as folder:
        address = os.path.join(folder, "delve")
        argv = ["dlv", "--headless", f"--listen=unix:{address}", "--check-go-version=false", *words]
        env = env | {"XDG_CONFIG_HOME": folder}
        async with Child(argv, cwd=Path(folder), env=env, stdout=said.extend, stderr=said.extend) as child:
            try:
                reader, writer = await _dial(address, child)
                with closing(writer):
                    yield Delve(reader, writer)
            except (OSError, Problem) as error:
                await child.wait(0.2)
                why = said.decode(errors="replace").strip().rpartition("\n")[2] if child.status else str(error)
                raise Problem(Code.UNAVAILABLE, why) from None


async def _dial(address: str, delve: Child) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
    """The socket's file is there a moment before Delve listens at it."""
    while True:
        try:
            return await asyncio.open_unix_connection(address, limit=LONGEST_ANSWER)
        except (FileNotFoundError, ConnectionRefusedError):
            if await delve.wait(0.01) is not None:
                raise
