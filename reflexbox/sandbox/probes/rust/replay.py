"""Runs in LLDB. It makes the runs that the file `runs` lists, and adds a line to `replayed` for each."""

import json
import shutil
import signal
import time
from collections import Counter
from pathlib import Path
from typing import Any

from . import errors, namesakes
from .frames import Json, new_debugger, place_of, text_at
from .runs import Run

MOST_LINES = 40_000
LEAST_PASSING, PASSING_SECONDS = 12, 6
"""After so many runs that pass, more are made only for so long."""
MOST_PANICS, MOST_HITS = 4, 500
FORMATTERS = {"lldb_lookup.py": "command script import", "lldb_commands": "command source -s true"}
WORDING = ("panic_with_hook", "rust_panic_with_hook", "attempt_print_to_stderr")
"""These put a failure into words. Only failing runs do so, so the project's lines under them would seem to blame."""

Place = tuple[str, int]
Addresses = dict[Place, list[Any]]


def run(root: str, wanted: str) -> None:
    """Those that fail come first, since only the lines that they ran are looked for in the others."""
    debugger, targets, suspected = new_debugger(), dict[str, tuple[Any, Addresses]](), set[Place]()
    folder = Path(shutil.which("rustc") or "/bin/rustc").resolve().parents[1] / "lib/rustlib/etc"
    for name, command in FORMATTERS.items():
        debugger.HandleCommand(f"{command} '{folder / name}'")
    passed: list[float] = []
    for told in json.loads(Path("runs").read_bytes()):
        if not told["failed"]:
            passed.append(time.monotonic())
            if len(passed) > LEAST_PASSING and passed[-1] - passed[0] > PASSING_SECONDS:
                return
        if (program := told["argv"][0]) not in targets:
            namesakes.meet(target := debugger.CreateTarget(program))
            targets[program] = target, {} if wanted == "failure" else _addresses(target, root)
        target, addresses = targets[program]
        if wanted == "values":
            result = _values(Run(target, told, root), {at: addresses.get(at, []) for at in map(tuple, told["places"])})
        else:
            chosen = addresses if told["failed"] or not suspected else suspected & addresses.keys()
            result = _lines(Run(target, told, root), {at: addresses[at] for at in chosen}, failed=told["failed"])
            suspected.update(result["ran"] if told["failed"] else ())
            panic = result["stacks"][-1] if result["stacks"] else []
            unwraps = any(each["function"] == "result::unwrap_failed" for each in panic)
            if told["failed"] and result["status"] and (unwraps or not panic):
                result["origin"] = errors.origin(Run(target, told | {"printed": "again"}, root), panic)
        with open("replayed", "a") as replayed:
            print(json.dumps(result | {"count": len(addresses), "most": MOST_LINES}), file=replayed)


def _addresses(target: Any, root: str) -> Addresses:
    """Where the code of each of the project's lines starts, in each function that has some of it."""
    found: dict[Place, dict[int, Any]] = {}
    for unit in target.GetModuleAtIndex(0).compile_units:
        for entry in unit if (unit.GetFileSpec().fullpath or "").startswith(root) else ():
            place, address = place_of(entry), entry.GetStartAddress()
            is_own = place["line"] and place["file"].startswith(root)
            if is_own and len(found) < MOST_LINES and (function := address.GetFunction()).IsValid():
                start = function.GetStartAddress()
                if "derive(" not in text_at(place_of(start.GetLineEntry())):  # whose lines are a type's fields
                    found.setdefault((place["file"], place["line"]), {}).setdefault(start.GetFileAddress(), address)
    return {place: list(starts.values()) for place, starts in found.items()}


def _break_at(run: Run, wanted: Addresses) -> dict[int, Place]:
    return {run.target.BreakpointCreateBySBAddress(each).GetID(): at for at, found in wanted.items() for each in found}


def _lines(run: Run, wanted: Addresses, *, failed: bool) -> Json:
    """The lines in the order in which they first ran, and the stacks of the first panics and of the last."""
    places, names = _break_at(run, wanted), (*WORDING, "rust_panic") if failed else ()
    named = {run.target.BreakpointCreateByName(name).GetID(): name for name in names}
    ran, stacks, wording, fatal = dict[Place, None](), list[list[Json]](), set[int](), ""
    for thread, number in run.stops():
        if number in places:
            ran |= {} if thread.GetThreadID() in wording else {places[number]: None}
            run.target.BreakpointDelete(number)
        elif named.get(number) in WORDING:
            wording.add(thread.GetThreadID())
        elif number in named:
            wording.discard(thread.GetThreadID())
            stacks[MOST_PANICS - 1 :] = [run.stack(thread)]
        elif number < 0 and not fatal:
            fatal = signal.Signals(-number).name
            stacks.append(run.stack(thread))
    return {"ran": list(ran), "stacks": stacks, "signal": fatal, "status": run.status}


def _values(run: Run, wanted: Addresses) -> Json:
    """The stack at each line's last turn, which a first run counts. That is not waited for if it has too many."""
    places, turns = _break_at(run, wanted), list[Json]()
    times = Counter[Place]()
    for _, number in run.stops():
        if at := places.get(number):
            times[at] += 1
            if times[at] > MOST_HITS:
                run.target.BreakpointDelete(number)
    left = Counter({at: count for at, count in times.items() if count <= MOST_HITS})
    for thread, number in run.stops() if left else ():
        if (at := places.get(number)) and left[at]:
            left[at] -= 1
            turns += [] if left[at] else [{"frames": run.stack(thread, 1), "times": times[at]}]
            if not left.total():
                break
    return {"turns": turns}
