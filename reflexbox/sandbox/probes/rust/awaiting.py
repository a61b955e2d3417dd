"""A step over an `await`. The function returns meanwhile, and may go on in another thread, so breakpoints catch it."""

from typing import Any

from .frames import AWAITS, Json, future_of, place_of, text_at

_snares: list[int] = []
_awaited: Json = {}
"""The address of the `future` that is stepped, and the `thread` in which that began."""


def snare(thread: Any) -> bool:
    """Whether its line awaits. Its function's other lines then stop that one call."""
    frame, target = thread.GetFrameAtIndex(0), thread.GetProcess().GetTarget()
    _lift(target)
    here, function = place_of(frame.GetLineEntry()), frame.GetFunction()
    if not (AWAITS.search(text_at(here)) and (future := future_of(frame))):
        return False
    _awaited.update(future=future, thread=thread.GetThreadID())
    passed, before = (0, here["line"], function.GetStartAddress().GetLineEntry().GetLine()), here
    for address in (each.GetAddress() for each in function.GetInstructions(target)):
        place = place_of(address.GetLineEntry())
        if place != before and place["file"] == here["file"] and place["line"] not in passed:
            breakpoint = target.BreakpointCreateBySBAddress(address)
            breakpoint.SetScriptCallbackFunction(f"{__name__}.is_awaited")
            _snares.append(breakpoint.GetID())
        before = place
    return bool(_snares)


def is_awaited(frame: Any, location: object, _: object) -> bool:
    return future_of(frame) == _awaited.get("future")


def arrival(thread: Any) -> Json:
    """What to add to the event of a thread's stop, if that ends the step."""
    hit = map(thread.GetStopReasonDataAtIndex, range(0, thread.GetStopReasonDataCount(), 2))
    if set(hit).isdisjoint(_snares):
        return {}
    if not is_awaited(thread.GetFrameAtIndex(0), None, None):
        return {"reason": "step"}  # which nobody has asked for, and so is passed over
    _lift(thread.GetProcess().GetTarget())
    return {"reason": "step", "came_from": _awaited["thread"]}


def _lift(target: Any) -> None:
    while _snares:
        target.BreakpointDelete(_snares.pop())
