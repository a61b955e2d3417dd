"""Runs in LLDB. It makes each run that the file `runs` lists, and adds a line to `replayed` for each."""

import json
import os
import shutil
from pathlib import Path
from typing import Any

import lldb  # type: ignore[import-not-found]

from .frames import Json, frames_of, new_debugger, place_of
from .values import locals_of

MOST_LINES = 5000
FRAMES_WITH_LOCALS = 4
FORMATTERS = {"lldb_lookup.py": "command script import", "lldb_commands": "command source -s true"}

Place = tuple[str, int]


def run(root: str, with_lines: bool) -> None:
    """Those that fail come first, since only the lines that they ran are looked for in the others."""
    debugger, targets, suspected = new_debugger(), dict[str, Any](), set[Place]()
    folder = Path(shutil.which("rustc") or "/bin/rustc").resolve().parents[1] / "lib/rustlib/etc"
    for name, command in FORMATTERS.items():
        debugger.HandleCommand(f"{command} '{folder / name}'")
    addresses: dict[str, dict[Place, list[Any]]] = {}
    for each in json.loads(Path("runs").read_bytes()):
        if (program := each["argv"][0]) not in targets:
            targets[program] = debugger.CreateTarget(program)
            addresses[program] = _addresses(targets[program], root) if with_lines else {}
        wanted = {
            at: found for at, found in addresses[program].items() if each["failed"] or at in suspected or not suspected
        }
        ran, frames = _replay(targets[program], each, wanted, root)
        suspected.update(ran if each["failed"] else ())
        lines: dict[str, list[int]] = {}
        for file, line in ran:
            lines.setdefault(file, []).append(line)
        with open("replayed", "a") as replayed:
            print(json.dumps({"lines": lines, "frames": frames}), file=replayed)


def _addresses(target: Any, root: str) -> dict[Place, list[Any]]:
    """Where the code of each of the project's lines starts, in each function that has some of it."""
    found: dict[Place, dict[int, Any]] = {}
    for unit in target.GetModuleAtIndex(0).compile_units:
        for entry in unit if (unit.GetFileSpec().fullpath or "").startswith(root) else ():
            place, address = place_of(entry), entry.GetStartAddress()
            is_own = place["line"] and place["file"].startswith(root)
            if is_own and len(found) < MOST_LINES and (function := address.GetFunction()).IsValid():
                starts = found.setdefault((place["file"], place["line"]), {})
                starts.setdefault(function.GetStartAddress().GetFileAddress(), address)
    return {place: list(starts.values()) for place, starts in found.items()}


def _replay(target: Any, run: Json, wanted: dict[Place, list[Any]], root: str) -> tuple[list[Place], list[Json]]:
    """The lines in the order in which they first ran, and the stack of the last panic."""
    target.DeleteAllBreakpoints()
    places = {target.BreakpointCreateBySBAddress(each).GetID(): at for at, found in wanted.items() for each in found}
    panic = target.BreakpointCreateByName("rust_panic").GetID() if run["failed"] else None
    launch = lldb.SBLaunchInfo(run["argv"][1:])
    launch.SetWorkingDirectory(run["cwd"])
    launch.SetEnvironmentEntries([f"{name}={value}" for name, value in (os.environ | run["env"]).items()], False)
    launch.SetLaunchFlags(lldb.eLaunchFlagDisableSTDIO)
    process, ran, frames = target.Launch(launch, lldb.SBError()), dict[Place, None](), list[Json]()
    while process.GetState() == lldb.eStateStopped:
        for thread in (each for each in process if each.GetStopReason() == lldb.eStopReasonBreakpoint):
            for number in map(thread.GetStopReasonDataAtIndex, range(0, thread.GetStopReasonDataCount(), 2)):
                if number == panic:
                    frames = _with_locals(thread, root)
                elif number in places:
                    ran[places[number]] = None
                    target.BreakpointDelete(number)
        process.Continue()
    return list(ran), frames


def _with_locals(thread: Any, root: str) -> list[Json]:
    frames = frames_of(thread)
    own = [index for index, frame in enumerate(frames) if frame["file"].startswith(root)]
    for index in own[:FRAMES_WITH_LOCALS]:
        frames[index]["locals"] = locals_of(thread.GetFrameAtIndex(index))
    return frames
