"""Runs in LLDB. It makes the failing runs that the file `runs` lists, and adds a line to `replayed` for each."""

import json
import signal
import time
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from . import errors, namesakes
from .frames import Json, new_debugger, place_of, text_at
from .runs import Run

MOST_PANICS, MOST_HITS = 4, 500
OTHERS_SECONDS = 2
"""For reading the lines of programs in which no test failed."""
WORDING = ("panic_with_hook", "rust_panic_with_hook", "attempt_print_to_stderr")
"""These start to put a failure into words. A panic has been worded when `rust_panic` is called."""

Place = tuple[str, int]


def run(root: str, wanted: str) -> None:
    """For `lines`, it also notes the `addresses` of each program, which `values` and `tracer.py` read."""
    debugger, runs = new_debugger(), json.loads(Path("runs").read_bytes())
    target_of = cache(debugger.CreateTarget)
    if wanted == "lines":
        programs, began = dict[str, Json](), time.monotonic()
        for told in runs:
            is_wanted = told["failed"] or not programs or time.monotonic() - began < OTHERS_SECONDS
            if is_wanted and (program := told["argv"][0]) not in programs:
                programs[program] = _addresses(target_of(program), root)
        Path("addresses").write_text(json.dumps(programs))
    for told in (each for each in runs if each["failed"] or wanted == "values"):
        namesakes.meet(target := target_of(told["argv"][0]))
        result = (_values if wanted == "values" else _failure)(target, told, root)
        with open("replayed", "a") as replayed:
            print(json.dumps(result), file=replayed)


def _addresses(target: Any, root: str) -> Json:
    def starts(*names: str) -> list[int]:
        places = (place for name in names for place in target.BreakpointCreateByName(name))
        return [each.GetAddress().GetFileAddress() for each in places]

    return {"lines": list(_lines(target, root)), "wording": starts(*WORDING), "worded": starts("rust_panic")}


def _lines(target: Any, root: str) -> Iterator[tuple[str, int, int]]:
    """Where the code of each of the project's lines starts, in each function that has some of it."""
    for unit in target.GetModuleAtIndex(0).compile_units:
        start = end = 0
        for entry in unit if (unit.GetFileSpec().fullpath or "").startswith(root) else ():
            if not (line := entry.GetLine()) or not (file := entry.GetFileSpec().fullpath or "").startswith(root):
                continue
            if not start <= (at := entry.GetStartAddress().GetFileAddress()) < end:
                function = entry.GetStartAddress().GetFunction()
                if not function.IsValid() or entry.GetEndAddress().GetFileAddress() == at:  # it only marks an end
                    continue
                start, end = function.GetStartAddress().GetFileAddress(), function.GetEndAddress().GetFileAddress()
                is_derived = "derive(" in text_at(place_of(function.GetStartAddress().GetLineEntry()))
                seen = set[Place]()
            if not (is_derived or (file, line) in seen):  # a derived function's lines are its type's fields
                seen.add((file, line))
                yield file, line, at


def _failure(target: Any, told: Json, root: str) -> Json:
    """The stacks of the first panics and of the last, or of a fatal signal, and where an error came from."""
    run, stacks, fatal = Run(target, told, root), list[list[Json]](), ""
    target.BreakpointCreateByName("rust_panic")
    for thread, number in run.stops():
        if number > 0:
            stacks[MOST_PANICS - 1 :] = [run.stack(thread)]
        elif not fatal:
            fatal = signal.Signals(-number).name
            stacks.append(run.stack(thread))
    panic, origin = stacks[-1] if stacks else [], None
    if run.status and (not panic or any(each["function"] == "result::unwrap_failed" for each in panic)):
        origin = errors.origin(Run(target, told | {"printed": "again"}, root), panic)
    return {"stacks": stacks, "signal": fatal, "status": run.status, "origin": origin}


def _past_prologue(target: Any, at: int) -> Any:
    """A short closure starts on its only line, where its arguments are not yet in their places."""
    function = target.ResolveFileAddress(at).GetFunction()
    body = function.GetStartAddress().GetFileAddress() + function.GetPrologueByteSize()
    return target.ResolveFileAddress(max(at, body))


def _values(target: Any, told: Json, root: str) -> Json:
    """The stack at each line's last turn, which a first run counts. That is not waited for if it has too many."""
    run, times, turns = Run(target, told, root), Counter[Place](), list[Json]()
    places = {
        target.BreakpointCreateBySBAddress(_past_prologue(target, at)).GetID(): (file, line)
        for file, line, at in json.loads(Path("addresses").read_bytes())[told["argv"][0]]["lines"]
        if [file, line] in told["places"]
    }
    for _, number in run.stops() if places else ():
        if at := places.get(number):
            times[at] += 1
            if times[at] > MOST_HITS:
                target.BreakpointDelete(number)
    left = Counter({at: count for at, count in times.items() if count <= MOST_HITS})
    for thread, number in run.stops() if left else ():
        if (at := places.get(number)) and left[at]:
            left[at] -= 1
            turns += [] if left[at] else [{"frames": run.stack(thread, 1), "times": times[at]}]
            if not left.total():
                break
    return {"turns": turns}
