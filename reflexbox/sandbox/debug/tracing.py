"""Records whole calls of a function by stepping through them, which every adapter can do."""

import re
from collections import Counter
from contextlib import suppress
from itertools import takewhile

from reflexbox.errors import Problem
from reflexbox.sandbox.debug import values
from reflexbox.sandbox.debug.adapter import Json
from reflexbox.sandbox.debug.breakpoints import Breakpoint
from reflexbox.sandbox.debug.functions import Function
from reflexbox.sandbox.debug.recording import EFFECTS, RAISED, Recording
from reflexbox.sandbox.debug.target import Halt, Target

MAX_STEPS = 400
KEPT_TURNS = 2
NOISE, MOST_NOISE_SECONDS = 10, 0.15
UNTIMED = {"seconds": 0, "moves": 0}
RESULT = re.compile(r"\s*return\s+([^()]+?);?\s*(?://.*|#.*)?")
RUST_RESULT = re.compile(r"\s*(?:return\s+([^()]+?);?|([^(){};]+?))\s*(?://.*)?")
SEVERAL = re.compile(r"""([^{"'`]|"[^",]*")+""")
"""Go's results, with no comma but those between them."""
MUTED = "[Breakpoints and log messages were off during these calls.]"
LEAVES = re.compile(r"(return|raise)\b")
THROW = re.compile(r"\s*(raise|throw|panic)\b")


def folded(steps: list[Json]) -> list[Json]:
    """Of each line, its first turns and its last. A run of others becomes one row that counts them."""
    last = {step["line"]: index for index, step in enumerate(steps)}
    turns: Counter[int] = Counter()
    rows: list[Json] = []
    for index, step in enumerate(steps):
        turns[step["line"]] += 1
        if turns[step["line"]] <= KEPT_TURNS or index == last[step["line"]]:
            rows.append(step)
        elif rows[-1].get("folded"):
            rows[-1]["folded"] += 1
        else:
            rows.append({"line": step["line"], "folded": 1})
    starts = iter(steps)
    kept = []
    for row in rows:  # a fold of a line or two would be no shorter than the lines
        hidden = [next(starts) for _ in range(row.get("folded", 1))]
        kept += hidden if len(hidden) < 3 else [row]
    return kept


def _own_seconds(step: Json, least: float) -> float:
    """The quickest move is all the debugger's own time. On a busy machine another can take many times as long."""
    own: float = step["seconds"] - least * step["moves"]
    return own if own > min(NOISE * least, MOST_NOISE_SECONDS) * step["moves"] else 0


class Trace:
    def __init__(self, file: str, lines: list[str], function: Function, condition: str | None, wanted: int) -> None:
        self.entry = Breakpoint("trace", file, function.first_line, function.first_line, condition)
        self.function = function
        self.wanted = wanted
        self.calls: list[Json] = []
        self.recording: Recording | None = None
        self.over = False
        self.shown = 0
        self.has_muted = False
        self._trouble: str | None = None
        self._lines = lines

    def report(self) -> Json:
        unfinished = [self._call(self.recording, "unfinished", None)] if self.recording else []
        about = {"file": self.entry.file, "function": self.function.name, "condition": self.entry.condition}
        about["trouble"] = self._trouble or (MUTED if self.has_muted else None)
        return about | {"wanted": self.wanted, "calls": self.calls + unfinished, "over": self.over}

    async def enter(self, halt: Halt) -> None:
        recording = self.recording = Recording(halt)
        if failure := await values.failure_of(halt.target, self.entry.condition, halt.top):
            self._trouble = f"The condition failed, and so counted as true: {failure}"
        found = {each.name: each for each in await self._look(recording, halt)}
        named = dict.fromkeys(re.findall(r"[\w$]+", self.function.signature))
        recording.arguments = [found[name] for name in named if name in found]

    async def advance(self, halt: Halt) -> str:
        """The next move. `recording` is None afterwards if the call is over."""
        recording = self.recording
        assert recording
        if recording.steps:
            recording.steps[-1]["seconds"] += halt.at - halt.target.moved_at
            recording.steps[-1]["moves"] += 1
        if "came_from" in halt.event:
            recording.entry = halt
        if halt.is_unwinding:
            self.finish("raised", "a panic, which its `recover()` may have ended" if self._recovers else "a panic")
            return "continue"
        if recording.is_below(halt):
            return "stepOut"
        if not recording.holds(halt):
            await self._leave(recording, halt)
            return "continue"
        if len(recording.steps) >= MAX_STEPS:
            recording.cut, recording.foreseen = True, None
            return "stepOut"
        await self._look(recording, halt)
        return "next"

    @property
    def _recovers(self) -> bool:
        body = takewhile(lambda text: not text.startswith("}"), self._lines[self.function.first_line - 1 :])
        return any("recover()" in text for text in body)

    @property
    def has_enough(self) -> bool:
        """Its calls, or as much of one as it keeps."""
        return self.over or bool(self.recording and self.recording.cut)

    def is_recording(self, target: Target) -> bool:
        return bool(self.recording and self.recording.entry.target is target)

    def finish(self, outcome: str, value: str | None = None) -> None:
        if self.recording:
            self.calls.append(self._call(self.recording, outcome, value))
            self.recording = None
        self.over |= len(self.calls) >= self.wanted

    def lose(self) -> None:
        """Its process has ended. If the call was a script's last statement, no stop came after it."""
        value = self.recording.foreseen if self.recording else None
        last = self.recording.last_line if self.recording else ""
        has_returned = value is not None or bool(RESULT.fullmatch(last) and not EFFECTS.search(last))
        self.finish("returned" if has_returned else "unfinished", value)

    def _call(self, recording: Recording, outcome: str, value: str | None) -> Json:
        arguments = [vars(each) for each in recording.arguments]
        least = min((step["seconds"] / step["moves"] for step in recording.steps if step["moves"]), default=0)
        timed = [step | {"seconds": _own_seconds(step, least)} for step in recording.steps]
        steps, seconds = folded(timed), sum(step["seconds"] for step in timed)
        ending = {"cut": recording.cut, "outcome": outcome, "value": value}
        return {"arguments": arguments, "steps": steps, "seconds": seconds} | ending

    async def _look(self, recording: Recording, halt: Halt) -> list[values.Variable]:
        """Credit what has changed to the line that ran, and open a step for the line that is next."""
        line = halt.top.line
        text = self._lines[line - 1] if 0 < line <= len(self._lines) else ""
        raws = await values.at_hand(halt.target, halt.top, f"{recording.last_line} {text[:300]}")
        found = await recording.credit(raws, halt)
        is_new = not recording.steps or recording.steps[-1]["line"] != line or recording.steps[-1]["changes"]
        if is_new and not recording.is_deferring:  # after which Delve goes back to the `return`
            recording.steps.append({"line": line, "text": values.cut(text.strip(), 120), "changes": {}} | UNTIMED)
        recording.is_deferring |= text == "}" and self.entry.file.endswith(".go")
        if self.function.results and (recording.is_deferring or text.strip() == "return"):
            recording.foreseen = ", ".join(recording.seen.get(name, "?") for name in self.function.results)
        elif text.strip(" \t};") and not recording.is_deferring:
            recording.foreseen = await self._foresee(halt, text)
        return found

    async def _foresee(self, halt: Halt, text: str) -> str | None:
        """Only an expression with no call, assignment or iteration in it is safe to evaluate twice."""
        match = (RUST_RESULT if self.entry.file.endswith(".rs") else RESULT).fullmatch(text[:300])
        if halt.target.adapter.reports_results:
            return None
        if match and not EFFECTS.search(text):
            with suppress(Problem):
                result = next(filter(None, match.groups()))
                parts = result.split(",") if self.entry.file.endswith(".go") and SEVERAL.fullmatch(result) else [result]
                return ", ".join([(await values.evaluate(halt.target, each, halt.top)).value for each in parts])
        return None

    async def _leave(self, recording: Recording, halt: Halt) -> None:
        target, results = halt.target, await values.results(halt.target, halt.top)
        if recording.steps and not (recording.cut or LEAVES.match(recording.last_line)):
            with suppress(Problem):
                place = recording.entry.top.name, recording.steps[-1]["line"]
                if reference := await target.adapter.left_behind(target.ask, halt.top.handle, *place):
                    await recording.credit(await values.children(target, reference), halt, has_left=True)
        name = self.function.name.rpartition(".")[2]
        own = [raw for raw in results if re.search(rf"\b{re.escape(name)}$|^\(?return value", raw["name"], re.I)]
        if own:
            raised = own[0]["name"].startswith(RAISED)
            self.finish("raised" if raised else "returned", (await values.describe(halt.target, own[0])).value)
        elif THROW.match(recording.last_line):
            self.finish("raised", recording.last_line)
        else:
            self.finish("returned", recording.foreseen)
