"""The app's connected processes: what each offers, and the questions between it and the session."""

import asyncio
import itertools
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from reflexbox.errors import Code, Problem
from reflexbox.sandbox.app import App
from reflexbox.sandbox.news import News
from reflexbox.sandbox.probes.channel import Probe, Probes
from reflexbox.wire.peer import Peer

Json = dict[str, Any]

MAX_CHATS = 32
FLUSH_SECONDS = 0.5
NO_SERVER = "The Reflexbox server is gone. The app can ask again when it is back."


class Process:
    def __init__(self, probe: Probe, watching: asyncio.Task[None]) -> None:
        self.probe, self._watching = probe, watching
        self.facts: Json = {}
        self.serves = False
        """Whether it has answered HTTP, which tells a reloader's or a cluster's worker from its parent."""
        self.answers: dict[int, asyncio.Future[Json]] = {}
        self.chats: set[asyncio.Task[None]] = set()

    @property
    def tools(self) -> list[Json]:
        return list(self.facts.get("tools") or [])


class Processes:
    def __init__(self, orchestrator: Callable[[], Peer | None], app: App, news: News, probes: Probes) -> None:
        self._app, self._news, self._probes = app, news, probes
        self._orchestrator = orchestrator
        self._numbers = itertools.count(1)
        self.known: dict[Probe, Process] = {}
        probes.listeners |= {"hello": self._greet, "answer": self._answered, "chat": self._chat}

    def ranked(self) -> list[Process]:
        """The likeliest to be the app itself first."""
        return sorted(self.known.values(), key=lambda process: not process.serves)

    async def ask(self, process: Process, method: str, wait: float, /, **params: Any) -> Any:
        if self._app.status.state == "paused":
            raise Problem(Code.CONFLICT, "The app is paused in the debugger. Use debug_evaluate, or debug_resume.")
        number = next(self._numbers)
        answer = process.answers[number] = asyncio.get_running_loop().create_future()
        try:
            async with asyncio.timeout(wait):
                await process.probe.send({"kind": "ask", "id": number, "method": method, "params": params})
                reply = await answer
        except TimeoutError:
            raise Problem(Code.TIMEOUT, f"The app did not answer in {wait:g} s. It may be busy or stuck.") from None
        finally:
            del process.answers[number]
        if "error" in reply:
            raise Problem(Code.INVALID, str(reply["error"]))
        return reply.get("value")

    async def catch_up(self) -> None:
        """Processes send in batches. A reader should see what has happened up to now."""
        self._probes.drain()
        asked = (self.ask(process, "flush", FLUSH_SECONDS) for process in self.known.values())
        await asyncio.gather(*asked, return_exceptions=True)

    def _greet(self, probe: Probe, message: Json) -> None:
        if probe not in self.known:
            self.known[probe] = Process(probe, asyncio.create_task(self._see_off(probe)))
        self.known[probe].facts = message
        self._news.announce()

    async def _see_off(self, probe: Probe) -> None:
        await probe.closed.wait()
        process = self.known.pop(probe)
        for answer in process.answers.values():
            if not answer.done():
                answer.set_result({"error": "The app's process ended before it answered."})
        for chat in process.chats:
            chat.cancel()  # and so its run, whose answer nobody would get

    def _answered(self, probe: Probe, message: Json) -> None:
        if answer := self.known[probe].answers.get(message["id"]):
            answer.set_result(message)

    def _chat(self, probe: Probe, message: Json) -> None:
        process = self.known[probe]
        process.chats.add(task := asyncio.create_task(self._relay(process, message["id"], message["message"])))
        task.add_done_callback(process.chats.discard)

    async def _relay(self, process: Process, number: int, question: str) -> None:
        server, prompt = self._orchestrator(), process.facts.get("system_prompt")
        try:
            if sum(len(each.chats) for each in self.known.values()) > MAX_CHATS:
                raise Problem(Code.UNAVAILABLE, "The agent has no free slot: too many chats are under way.")
            if not server:
                raise Problem(Code.UNAVAILABLE, NO_SERVER)
            outcome = {"value": await server.call("app.chat", message=question, system_prompt=prompt)}
        except Problem as problem:
            outcome = {"error": NO_SERVER if server and server.closed else problem.message}
        with suppress(OSError):
            await process.probe.send({"kind": "answer", "id": number, **outcome})
