"""An `Err` has no stack. But each `?` that passes one on calls `from_residual`, so the first of them can be found."""

from itertools import islice
from typing import Any

from .frames import Json, text_at
from .runs import Run
from .values import residual

MOST_STOPS = 3000


def origin(run: Run, panic: list[Json]) -> Json | None:
    """The `frames` at the first `?` of the last error, and whether that is `surely` what the run failed of.

    With the stack of a `panic`, only if that unwraps this error.
    """
    passes = run.target.BreakpointCreateByRegex("Result.*from_residual").GetID()
    first, last, turn = list[Json](), list[Json](), 0
    for count, (thread, number) in enumerate(run.stops()):
        if count > MOST_STOPS:
            return None
        frames = run.stack(thread, 0)
        own = run.own(frames)
        if number == passes and own and own[0] is frames[1]:
            first, turn = (first, turn) if _is_caller(own, last) else (frames, count)
            last = own
    if not first or (panic and not _is_caller(run.own(panic), run.own(first))):
        return None
    for thread, _ in islice(run.stops(), turn, turn + 1):
        first = _with_values(run, thread) if run.stack(thread, 0) == first else first
    return {"frames": first, "surely": bool(panic) or len({each["function"] for each in last}) == 1}


def _with_values(run: Run, thread: Any) -> list[Json]:
    frames = run.stack(thread, 2)
    frames[1]["locals"][:0] = residual(thread.GetFrameAtIndex(0))
    return frames


def _is_caller(outer: list[Json], inner: list[Json]) -> bool:
    """Whether one stack stands in the statement under which the other was."""
    if not 0 < len(outer) < len(inner):
        return False
    (here, *callers), (call, *others) = outer, inner[-len(outer) :]
    between = (text_at(call | {"line": line}).rstrip() for line in range(call["line"], here["line"]))
    return (
        [(each["file"], each["line"]) for each in callers] == [(each["file"], each["line"]) for each in others]
        and (here["file"], here["function"]) == (call["file"], call["function"])
        and call["line"] <= here["line"]
        and not any(text.endswith(";") for text in between)
    )
