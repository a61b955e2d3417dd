"""A client of Delve's own API, attached to a Go process that was not built for it."""

import asyncio
import json
import os
import signal
import tempfile
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing, suppress
from pathlib import Path
from typing import Any

from reflexbox.errors import Code, Problem
from reflexbox.sandbox.diagnosis.looks.govalues import LOCALS, PATHS, shown
from reflexbox.sandbox.diagnosis.sight import Json
from reflexbox.sandbox.processes import Child, has_signal

SECONDS = 20
TRAP_SECONDS, TRAP_TURNS = 0.1, 5
DEPTH = 50
MOST_GOROUTINES = 20_000
ANYWHERE = {"GoroutineID": -1}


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

    async def _result(self, number: int) -> Json:
        while number not in self._answers:
            if not (line := await asyncio.wait_for(self._reader.readline(), SECONDS)):
                raise ConnectionResetError("Delve has ended.")
            answer = json.loads(line)
            self._answers[answer["id"]] = answer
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
        # A halt is a SIGTRAP. One that is sent to a halted process stays pending, and kills it once it is let go.
        while running not in self._answers:
            with suppress(Problem):
                if (await self.ask("State", NonBlocking=True))["State"]["Running"]:
                    await self.ask("Command", name="halt")
                    break
        with suppress(Problem):
            return not (await self._result(running))["State"]["exited"]
        return False

    async def goroutines(self) -> list[Json]:
        return list((await self.ask("ListGoroutines", Start=0, Count=MOST_GOROUTINES))["Goroutines"] or ())

    async def frames(self, goroutine: Json) -> list[Json]:
        with suppress(Problem):
            return list(map(frame, (await self.ask("Stacktrace", Id=goroutine["id"], Depth=DEPTH))["Locations"]))
        return []

    async def locals(self, depth: int, goroutine: int = -1) -> list[Json]:
        """Of a frame, less its results' slots and what the test runner passes. -1 is the goroutine that stopped."""
        scope = {"GoroutineID": goroutine, "Frame": depth}
        found = (await self.ask("ListFunctionArgs", Scope=scope, Cfg=LOCALS))["Args"] or []
        found += (await self.ask("ListLocalVars", Scope=scope, Cfg=LOCALS))["Variables"] or []
        named = {each["name"]: each for each in found if each["name"].isidentifier() and "testing." not in each["type"]}
        return [{"name": name, "value": shown(each)} for name, each in named.items()]

    async def value(self, expression: str) -> Json:
        return dict((await self.ask("Eval", Scope=ANYWHERE, Expr=expression))["Variable"])


def frame(location: Json) -> Json:
    name = (location.get("function") or {}).get("name", "")
    return {"file": location["file"], "line": location["line"], "function": PATHS.sub("", name)}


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
                # A halt that came just before Delve let the process go on would kill it, unless Delve takes it first.
                for _ in range(TRAP_TURNS):
                    if not (has_signal(pid, "ShdPnd", signal.SIGTRAP) and await delve.run_for(TRAP_SECONDS)):
                        break
                await delve.ask("Detach", Kill=False)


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
            return await asyncio.open_unix_connection(address, limit=2**26)
        except (FileNotFoundError, ConnectionRefusedError):
            if await delve.wait(0.01) is not None:
                raise
