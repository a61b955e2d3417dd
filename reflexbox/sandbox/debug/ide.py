"""Plays a debug adapter to an IDE. It drives the session's one debugger, so an IDE and the agent share each stop."""

import asyncio
import itertools
import re
from contextlib import suppress

from reflexbox.errors import Code, Problem
from reflexbox.sandbox.debug import values
from reflexbox.sandbox.debug.adapter import Json
from reflexbox.sandbox.debug.breakpoints import Breakpoint, read_source
from reflexbox.sandbox.debug.debugger import Debugger
from reflexbox.sandbox.debug.framing import Decoder, FramingError, encode
from reflexbox.sandbox.debug.stops import Stop
from reflexbox.sandbox.log import Log, shown
from reflexbox.sandbox.news import News
from reflexbox.sandbox.segment import STREAMS
from reflexbox.sandbox.workspace import Workspace
from reflexbox.wire.channel import Channel

CAPABILITIES = (
    "supportsConfigurationDoneRequest",
    "supportsConditionalBreakpoints",
    "supportsHitConditionalBreakpoints",
    "supportsLogPoints",
    "supportsEvaluateForHovers",
)
MAX_CHILDREN = 500


class Ide:
    def __init__(
        self, debugger: Debugger, workspace: Workspace, log: Log, news: News, channel: Channel, root: str
    ) -> None:
        self._debugger, self._workspace, self._log, self._news = debugger, workspace, log, news
        self._channel = channel
        self._root = root
        """Of the project, on the IDE's machine."""
        self._numbers = itertools.count(1)
        self._sending = asyncio.Lock()
        self._own: dict[str, Json] = {}
        """The breakpoints that it set, by id, each as it was last told of it."""
        self._libraries: list[str] = []
        self._told: Stop | None = None
        self._configured = False

    async def run(self) -> None:
        """When the IDE leaves, its breakpoints go, and the app runs on unless it was paused before the IDE came."""
        debugger, decoder, found = self._debugger, Decoder(), self._debugger.stop
        telling = asyncio.create_task(self._tell())
        try:
            with suppress(FramingError):
                async for data in self._channel:
                    for request in decoder.feed(data):
                        await self._answer(request)
                        if request.get("command") == "disconnect":
                            return
        finally:
            telling.cancel()
            for each in self._owned():
                debugger.breakpoints.remove(each.id)
            with suppress(Problem):
                await debugger.rebind()
                if self._configured and debugger.stop not in (None, found):
                    await debugger.move("continue")
            debugger.announce("breakpoints")

    async def _send(self, **message: object) -> None:
        async with self._sending:
            await self._channel.send(encode({"seq": next(self._numbers), **message}))

    async def _event(self, name: str, **body: object) -> None:
        await self._send(type="event", event=name, body=body)

    async def _answer(self, request: Json) -> None:
        command = str(request.get("command"))
        outcome: Json
        try:
            outcome = {"success": True, "body": await self._obey(command, request.get("arguments") or {})}
        except Problem as problem:
            outcome = {"success": False, "message": problem.message}
        except (LookupError, TypeError, ValueError, AttributeError):
            outcome = {"success": False, "message": f"The arguments of `{command}` are not as the protocol has them."}
        await self._send(type="response", request_seq=request.get("seq"), command=command, **outcome)
        if command in ("attach", "launch"):
            await self._event("initialized")
        self._configured |= command == "configurationDone"
        self._news.announce()

    async def _obey(self, command: str, given: Json) -> Json:
        debugger = self._debugger
        match command:
            case "initialize":
                return dict.fromkeys(CAPABILITIES, True)
            case "attach" | "launch":
                self._root = given.get("localRoot") or self._root
            case "setBreakpoints":
                return {"breakpoints": await self._set(given["source"]["path"], given.get("breakpoints") or [])}
            case "threads":
                target = debugger.stop.halt.target if debugger.stop else next(reversed(debugger.targets), None)
                return {"threads": await target.threads() if target else []}
            case "continue" | "next" | "stepIn" | "stepOut":
                self._told = None
                await debugger.move(command)
                return {"allThreadsContinued": True}
            case "pause":
                await debugger.pause()
            case "source":
                library = self._libraries[int(given["sourceReference"]) - 1]
                return {"content": "\n".join(read_source(self._workspace.root / library))}
            case "stackTrace" | "scopes" | "variables" | "evaluate":
                return await self._look(debugger.require_stop(), command, given)
            case "configurationDone" | "setExceptionBreakpoints" | "disconnect":
                pass
            case _:
                raise Problem(Code.INVALID, f"Reflexbox does not support `{command}`.")
        return {}

    async def _look(self, stop: Stop, command: str, given: Json) -> Json:
        target = stop.halt.target
        if command == "stackTrace":
            frames = [self._frame(each) for each in await stop.stack(given["threadId"])]
            first = given.get("startFrame") or 0
            return {"stackFrames": frames[first:][: given.get("levels") or None], "totalFrames": len(frames)}
        if command == "variables":
            raws = await values.children(target, given["variablesReference"])
            return {"variables": [_variable(each) for each in await values.described(target, raws[:MAX_CHILDREN])]}
        frame = stop.frame(given["frameId"] - 1 if given.get("frameId") else None)
        if command == "scopes":
            kept = ("name", "variablesReference", "expensive", "presentationHint")
            return {"scopes": [{k: each[k] for k in kept if k in each} for each in await values.scopes(target, frame)]}
        result = await values.evaluate(target, given["expression"], frame, values.RESULT)
        return _variable(result) | {"result": result.value}

    def _frame(self, frame: Json) -> Json:
        file, described = frame["file"], {"id": frame["id"] + 1, "name": frame["name"], "line": frame["line"]}
        if file and not file.startswith("/"):
            separator = "\\" if "\\" in self._root else "/"
            described["source"] = {"path": separator.join([self._root.rstrip(separator), *file.split("/")])}
        elif file:  # only the sandbox has it
            if file not in self._libraries:
                self._libraries.append(file)
            described["source"] = {"name": file.rpartition("/")[2], "sourceReference": self._libraries.index(file) + 1}
        return described | {"column": 1, "presentationHint": "subtle" if frame["library"] else "normal"}

    def _owned(self) -> list[Breakpoint]:
        return [each for each in self._debugger.breakpoints if each.id in self._own]

    async def _set(self, path: str, wanted: list[Json]) -> list[Json]:
        breakpoints = self._debugger.breakpoints
        file = path.replace("\\", "/").removeprefix(self._root.replace("\\", "/").rstrip("/") + "/")
        for each in self._owned():
            if each.file == file:
                del self._own[breakpoints.remove(each.id).id]
        placed: list[Breakpoint | str] = []
        for asked in wanted:
            count = re.search(r"\d+", asked.get("hitCondition") or "")
            options = asked.get("condition"), int(count[0]) if count else None, asked.get("logMessage")
            try:
                # One that was there before the IDE stays as it is, and stays after it.
                others = (each for each in breakpoints if (each.file, each.line) == (file, asked["line"]))
                if not (found := next(others, None)):
                    found = breakpoints.put(file, asked["line"], *options)
                    self._own[found.id] = {}
                placed.append(found)
            except Problem as problem:
                placed.append(problem.message)
        await self._debugger.rebind()
        self._own |= {each.id: self._breakpoint(each) for each in self._owned()}
        self._debugger.announce("breakpoints")
        return [{"verified": False, "message": e} if isinstance(e, str) else self._breakpoint(e) for e in placed]

    def _breakpoint(self, breakpoint: Breakpoint) -> Json:
        placed = self._debugger.placement(breakpoint)
        return {"id": int(breakpoint.id[2:]), "verified": placed["status"] != "pending", "line": placed["line"]}

    async def _tell(self) -> None:
        """Pass on the app's output, and what anyone else does with the debugger."""
        debugger, log = self._debugger, self._log
        cursor = log.newest

        def rebound() -> list[Breakpoint]:
            return [each for each in self._owned() if self._own[each.id] not in ({}, self._breakpoint(each))]

        def is_news() -> bool:
            return self._configured and bool(debugger.stop is not self._told or log.newest > cursor or rebound())

        while True:
            if not await self._news.until(is_news, 60):
                continue
            batches, cursor = log.read(max(cursor, log.newest - 1000), 1000, STREAMS)
            for batch in batches:
                category = batch.stream if batch.stream in ("stdout", "stderr") else "console"
                await self._event("output", category=category, output="".join(f"{shown(e)}\n" for e in batch.lines))
            for each in rebound():
                self._own[each.id] = self._breakpoint(each)
                await self._event("breakpoint", reason="changed", breakpoint=self._own[each.id])
            told, stop = self._told, debugger.stop
            self._told = stop
            if told and told is not stop:
                await self._event("continued", threadId=told.halt.thread, allThreadsContinued=True)
            if stop and told is not stop:
                why = {"reason": stop.report["reason"], "text": stop.report["exception"] or ""}
                await self._event("stopped", threadId=stop.halt.thread, allThreadsStopped=True, **why)


def _variable(variable: values.Variable) -> Json:
    named = {"name": variable.name, "value": variable.value, "type": variable.type or ""}
    return named | {"variablesReference": variable.reference}
