"""LLDB's frames, as `sandbox/crashes` describes them."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import lldb  # type: ignore[import-not-found]

Json = dict[str, Any]

DEPTH = 60
GUARD = re.compile(r"^[\w:]*(Mutex|RwLock(Read|Write))Guard<")
TAKEN = re.compile(r"([\w.]+)\s*\.(?:lock|read|write)\(\)")
SETTINGS = ("symbols.enable-external-lookup false", "target.preload-symbols false", "target.disable-aslr false")


def new_debugger() -> Any:
    debugger = lldb.SBDebugger.Create()
    debugger.SetAsync(False)
    for setting in SETTINGS:
        debugger.HandleCommand(f"settings set {setting}")
    return debugger


def place_of(entry: Any) -> Json:
    return {"file": entry.GetFileSpec().fullpath or "", "line": entry.GetLine()}


def frames_of(thread: Any) -> list[Json]:
    frames = (thread.GetFrameAtIndex(index) for index in range(min(DEPTH, thread.GetNumFrames())))
    return [place_of(each.GetLineEntry()) | {"function": short(each.GetFunctionName() or "?")} for each in frames]


def short(function: str) -> str:
    name = re.sub(r"::h[0-9a-f]{16}$|::_?\{.*|::_\$.*", "", re.sub(r"\{impl#\d+\}::", "", function))
    return "::".join(re.sub(r"<.*>|\$LT\$.*\$GT\$", "", name).split("::")[-2:])


def lines_of(file: str) -> list[str]:
    with suppress(OSError):
        return Path(file).read_text(errors="replace").split("\n")
    return []


def text_at(place: Json) -> str:
    return "".join(lines_of(place["file"])[place["line"] - 1 : place["line"]])
