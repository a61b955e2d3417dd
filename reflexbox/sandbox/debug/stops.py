"""A stop, gathered whole: why, where, the source, the stack and the locals."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile

from reflexbox.errors import Code, Problem
from reflexbox.sandbox.debug import values
from reflexbox.sandbox.debug.adapter import Json
from reflexbox.sandbox.debug.breakpoints import Breakpoint, read_source
from reflexbox.sandbox.debug.target import Frame, Halt
from reflexbox.sandbox.secrets import mask_text

AROUND = 3
SHOWN_FRAMES = 200
PLACES_SECONDS = 1
TASK_PLACES = 8


@dataclass(eq=False)
class Stop:
    halt: Halt
    frames: list[Frame]
    """A frame's id is its place here: the stopped thread's, then those of any other that was looked at."""
    focus: int
    """The newest frame that is the project's own."""
    report: Json
    was_shown: bool = False

    def frame(self, number: int | None) -> Frame:
        number = self.focus if number is None else number
        if not 0 <= number < len(self.frames):
            raise Problem(Code.NOT_FOUND, f"There is no frame {number}. debug_get_call_stack lists them.")
        return self.frames[number]

    async def stack(self, thread: int | None) -> list[Json]:
        if thread in (None, self.halt.thread):
            return listed(self.halt.frames, 0)
        found = await self.halt.target.frames(thread or 0)
        self.frames += found
        return listed(found, len(self.frames) - len(found))

    async def places(self, threads: list[int]) -> dict[int, str]:
        """Where those stand that are in the project's code, as far as can be read at once."""
        found, target, deadline = {}, self.halt.target, time.monotonic() + PLACES_SECONDS
        for thread in takewhile(lambda _: target.halted and time.monotonic() < deadline, threads):
            with suppress(Problem):
                frames = self.halt.frames if thread == self.halt.thread else await target.frames(thread)
                if own := next((each for each in frames if not each.library), None):
                    found[thread] = f"{own.file}:{own.line}"
        return found


def listed(frames: list[Frame], first: int) -> list[Json]:
    return [
        {"id": number, "name": each.name, "file": each.file, "line": each.line, "library": each.library}
        for number, each in enumerate(frames[:SHOWN_FRAMES], first)
    ]


async def exception(halt: Halt) -> str:
    words = halt.event.get("text"), halt.event.get("description")
    if halt.reason == "exception" and halt.target.capabilities.get("supportsExceptionInfoRequest"):
        with suppress(Problem):
            info = await halt.target.ask("exceptionInfo", threadId=halt.thread)
            words = await halt.target.adapter.exception(halt.target.ask, info, halt.top.handle)
    kind, detail = (str(word or "").strip() for word in words)
    text = detail if kind in detail else kind if detail in kind else f"{kind}: {detail}"
    return values.cut(mask_text(text[:2000]), 500)


class Reporter:
    """Remembers the locals of the calls that are under way, so as to mark what changed since they were last seen."""

    def __init__(self) -> None:
        self._seen: dict[tuple[int, int, int, str], dict[str, str]] = {}
        self._stops = 0

    async def stop(self, halt: Halt, reason: str, hit: Breakpoint | None) -> Stop:
        named = next((number for number, frame in enumerate(halt.frames) if frame.file), 0)
        focus = next((number for number, frame in enumerate(halt.frames) if not frame.library), named)
        if reason in ("breakpoint", "step"):  # either is in a library only if that was asked for
            focus = 0
        frame = halt.frames[focus] if halt.frames else halt.top
        lines = read_source(halt.target.root / frame.file) if frame.file else []
        around = range(max(1, frame.line - AROUND), min(len(lines), frame.line + AROUND) + 1)
        filled = [line for line in around if lines[line - 1].strip()]
        around = range(filled[0], filled[-1] + 1) if filled else range(0)
        self._stops += 1
        report = {
            "number": self._stops,
            "reason": reason,
            "exception": await exception(halt) if reason == "exception" else None,
            "breakpoint": hit and hit.id,
            "prompt": hit and hit.prompt,
            "pid": halt.target.pid,
            "thread": halt.thread,
            "frame": focus,
            "frames": listed(halt.frames, 0),
            "depth": len(halt.frames),
            "source": [{"line": line, "text": values.cut(lines[line - 1], 160)} for line in around],
        }
        if trouble := halt.event.get("trouble"):
            report["trouble"] = mask_text(str(trouble)[:500])
        if hit and (failure := await values.failure_of(halt.target, hit.condition, halt.top)):
            report["trouble"] = f"It stopped because the condition failed: {failure}"
        with suppress(Problem):
            tasks = await halt.target.adapter.tasks(halt.target.ask, frame.handle) if reason == "pause" else []
            report["tasks"] = [values.cut(each, 200) for each in tasks[:TASK_PLACES]]
        try:
            raws = await values.at_hand(halt.target, frame, "\n".join(lines[line - 1] for line in around))
            report |= await self._locals(halt, frame, raws, len(halt.frames) - focus, stepped=reason == "step")
        except Problem as problem:
            report["trouble"] = f"The locals cannot be read: {problem.message}"
        return Stop(halt, list(halt.frames), focus, report)

    async def _locals(self, halt: Halt, frame: Frame, raws: list[Json], depth: int, *, stepped: bool) -> Json:
        found = await values.described(halt.target, raws[: values.MAX_LOCALS])
        key = (id(halt.target), halt.thread, depth, frame.name)
        before = self._seen.get(key)
        for variable in found:
            variable.changed = before is not None and before.get(variable.name) != variable.value
        self._seen = {other: seen for other, seen in self._seen.items() if other[:2] == key[:2] and other[2] < depth}
        self._seen[key] = {each.name: each.value for each in found if not each.returned}
        # A call's result is news only on the step that left the call.
        shown = [each for each in found if not each.returned or stepped]
        return {"locals": [vars(each) for each in shown], "more_locals": len(raws) - len(found)}


class Stops:
    """One for each stopped process. A step's end is shown, or else the oldest; a command's before the app's."""

    def __init__(self) -> None:
        self._all: list[Stop] = []

    @property
    def shown(self) -> Stop | None:
        return self._all[0] if self._all else None

    @property
    def waiting(self) -> int:
        return len(self._all[1:])

    def has_any(self, *, of_command: bool) -> bool:
        return any(each.report["of_command"] == of_command for each in self._all)

    def add(self, stop: Stop, *, first: bool) -> None:
        stops = [stop, *self._all] if first else [*self._all, stop]
        self._all = sorted(stops, key=lambda each: not each.report["of_command"])

    def take(self, is_over: Callable[[Stop], object]) -> list[Stop]:
        taken = list(filter(is_over, self._all))
        self._all = [each for each in self._all if each not in taken]
        return taken
