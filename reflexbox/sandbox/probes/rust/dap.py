"""What lldb-dap lacks for Rust. The supervisor calls these functions through the command `reflexbox`."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import lldb  # type: ignore[import-not-found]

from . import awaiting, expressions, formatters, lifetimes, look, namesakes, parts, returns
from .frames import Json
from .values import shown

FRAME_BITS = 19
"""Of lldb-dap's id for a frame. Those above them are its thread's."""
FIRST_REFERENCE = 2**30
"""Past any of lldb-dap's own."""
MOST_CHILDREN = 1000
REASONS = {lldb.eStopReasonBreakpoint: "breakpoint", lldb.eStopReasonPlanComplete: "step"}

_conditions: dict[int, str] = {}
_opened: list[Any] = []
"""The values that `children` can list, at this stop."""


def install(debugger: Any) -> None:
    formatters.install(debugger)
    for command in (
        f"target stop-hook add --script-class {__name__}.AtStop",
        f"command script add --function {__name__}.answer reflexbox",
    ):
        debugger.GetCommandInterpreter().HandleCommand(command, lldb.SBCommandReturnObject())  # which prints nothing


class AtStop:
    def __init__(self, target: Any, arguments: object, _: object) -> None:
        return

    def handle_stop(self, context: Any, stream: object) -> bool:
        if context.GetThread().GetStopReason() != lldb.eStopReasonExec:
            namesakes.meet(context.GetTarget())
        _opened.clear()
        return True


def answer(debugger: Any, command: str, reply: Any, _: object) -> None:
    name, *arguments = json.loads(bytes.fromhex(command))
    offered = evaluate, children, amendments, snare, stops, sift, measure
    function: Any = {each.__name__: each for each in offered}[name]
    reply.AppendMessage(json.dumps(function(debugger.GetSelectedTarget(), *arguments)))


def _frame(target: Any, handle: int) -> Any:
    thread, depth = divmod(handle, 1 << FRAME_BITS)
    return target.GetProcess().GetThreadByIndexID(thread).GetFrameAtIndex(depth)


def evaluate(target: Any, frame: int, expression: str) -> Json:
    """As the protocol has it. Else an `error`, or a `doubt` if LLDB may know better."""
    try:
        value = expressions.evaluate(expression, _frame(target, frame))
    except (SyntaxError, NameError) as doubt:
        return {"doubt": str(doubt)}
    except expressions.MISTAKES as error:
        return {"error": str(error)}
    return {"result": parts.text(value), "variablesReference": _reference(value)}


def _reference(value: Any) -> int:
    if not (isinstance(value, lldb.SBValue) and parts.members(value, 1)):
        return 0
    _opened.append(value)
    return FIRST_REFERENCE + len(_opened) - 1


def children(target: Any, reference: int) -> Json | None:
    if not 0 <= reference - FIRST_REFERENCE < len(_opened):
        return None
    members = parts.members(_opened[reference - FIRST_REFERENCE], MOST_CHILDREN)
    return {
        "variables": [
            {"name": name, "value": shown(each), "variablesReference": _reference(each)} for name, each in members
        ]
    }


def amendments(target: Any, frame: int) -> list[Json]:
    found = _frame(target, frame)
    return [*returns.just_returned(found), *_outlived(found)]


def _outlived(frame: Any) -> Iterator[Json]:
    for name, variables in lifetimes.named(frame).items():
        if (variable := lifetimes.meant(variables, frame)) is None:
            yield {"name": name}
        elif line := lifetimes.moved_at(variable, frame):
            yield {"name": name, "value": lifetimes.MOVED.format(line)}
        elif variable is not variables[-1]:
            yield {"name": name, "value": shown(variable), "variablesReference": _reference(variable)}


def snare(target: Any, thread: int) -> bool:
    return awaiting.snare(target.GetProcess().GetThreadByID(thread))


def stops(target: Any) -> list[Json]:
    """An event for each thread that has come to a breakpoint, or to the end of a step."""
    found = ((each, REASONS.get(each.GetStopReason())) for each in target.GetProcess())
    return [{"threadId": each.GetThreadID(), "reason": why} | awaiting.arrival(each) for each, why in found if why]


def sift(target: Any, breakpoint: int, condition: str | None) -> None:
    if condition:
        _conditions[breakpoint] = condition
        target.FindBreakpointByID(breakpoint).SetScriptCallbackFunction(f"{__name__}.may_stop")
    else:
        _conditions.pop(breakpoint, None)


def measure(target: Any, symptom: str, folder: str) -> None:
    """LLDB keeps from lldb-dap the stops that a call waits for."""
    target.GetDebugger().SetAsync(False)
    try:
        look.measure(target.GetProcess(), symptom, Path(folder))
    finally:
        target.GetDebugger().SetAsync(True)


def may_stop(frame: Any, location: Any, _: object) -> bool:
    """The supervisor looks again at each hit that passes, and says what is wrong with a condition."""
    namesakes.meet(location.GetBreakpoint().GetTarget())
    try:
        return bool(parts.plain(expressions.evaluate(_conditions[location.GetBreakpoint().GetID()], frame)))
    except (SyntaxError, NameError, *expressions.MISTAKES):
        return True
