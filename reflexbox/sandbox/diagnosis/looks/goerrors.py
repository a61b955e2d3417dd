"""How a running Go app fails: its panics, and each 5xx with the error that was made on the way to it."""

import asyncio
import re
from contextlib import suppress

from reflexbox.errors import Problem
from reflexbox.sandbox.diagnosis.looks.delve import Delve
from reflexbox.sandbox.diagnosis.looks.govalues import LOCALS, shown
from reflexbox.sandbox.diagnosis.project import Project, where
from reflexbox.sandbox.diagnosis.sight import Json

PANIC, ANSWER = "runtime.gopanic", "net/http.(*response).WriteHeader"
TRAPS = {PANIC: ("e", ""), ANSWER: ("code", "code >= 500"), "fmt.Errorf": ("format", ""), "errors.New": ("text", "")}
"""By its function, the argument that tells what happened, and when to stop there."""
MOST_HITS, MOST_FAILURES, FRAMES_WITH_LOCALS, CAUSES = 100, 5, 3, 3
STATUS = "status"
OPTIMISED = "Some of Go's values, since the app is optimised. Under `--debug` it is not."
RUNTIMES = re.compile(r'^(?:runtime\.\w+[({](?:msg: )?|error\()?"([^"]*)".*')
BOUNDS = re.compile(r"^runtime\.boundsError\{x: (-?\d+), y: (\d+).*")
TOO_MANY = f"What a Go app did with `{{}}` after {MOST_HITS} calls."


async def fails(delve: Delve, project: Project, over: asyncio.Event, found: Json) -> None:
    traps: dict[int, str] = {}
    made: dict[int, list[Json]] = {}
    found["failures"], found["unseen"] = [], []
    try:
        for function, (_, condition) in TRAPS.items():
            with suppress(Problem):  # the program has no such function
                asked = await delve.ask("CreateBreakpoint", Breakpoint={"functionName": function, "Cond": condition})
                traps[asked["Breakpoint"]["id"]] = function
        while not over.is_set() and len(found["failures"]) < MOST_FAILURES and (state := await delve.run_until(over)):
            for thread in state["Threads"]:
                if not (function := traps.get((trap := thread.get("breakPoint") or {}).get("id", 0), "")):
                    continue
                goroutine = thread["goroutineID"]
                error = await _error(delve, function, goroutine, project)
                made[goroutine] = [*made.get(goroutine, [])[-CAUSES:], error]
                if function in (PANIC, ANSWER):
                    found["failures"] += _failure(made.pop(goroutine), project)
                if trap["totalHitCount"] >= MOST_HITS:
                    found["unseen"].append(TOO_MANY.format(traps.pop(trap["id"])))
                    await delve.ask("ClearBreakpoint", Id=trap["id"])
        frames = (frame for each in found["failures"] for frame in project.own(each["error"]["frames"]))
        if any(each.get("optimised") for each in frames):
            found["unseen"].append(OPTIMISED)
    finally:
        for number in traps:
            with suppress(Problem):
                await delve.ask("ClearBreakpoint", Id=number)


async def _error(delve: Delve, function: str, goroutine: int, project: Project) -> Json:
    frames, text = await delve.stack(project, FRAMES_WITH_LOCALS, goroutine), ""
    with suppress(Problem):  # the compiler has done away with it
        asked = await delve.ask("Eval", Scope={"GoroutineID": goroutine}, Expr=TRAPS[function][0], Cfg=LOCALS)
        text = RUNTIMES.sub(r"\1", shown(asked["Variable"]))
        text = BOUNDS.sub(r"out of range [\1] with size \2", text)
    kind = {PANIC: "panic", ANSWER: STATUS}.get(function, "error")
    return {"type": kind, "message": text, "frames": frames}


def _failure(errors: list[Json], project: Project) -> list[Json]:
    """The last of a goroutine's errors. An earlier one is its cause if a call that is still under way led to that."""
    *earlier, last = errors
    calls = {each["function"] for each in project.own(last["frames"])}
    if not calls or (last["type"] == STATUS and any(each["function"] == PANIC for each in last["frames"])):
        return []
    outer = last
    for error in reversed(earlier) if last["type"] == STATUS else ():
        own = project.own(error["frames"])
        if any(each["function"] in calls for each in own) and where(own[0]) != where(project.own(outer["frames"])[0]):
            outer["cause"] = error
            outer = error
    return [{"language": "go", "origin": STATUS if last["type"] == STATUS else "logged", "error": last}]
