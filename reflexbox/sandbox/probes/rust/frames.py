"""LLDB's frames, as `sandbox/crashes` describes them."""

import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import Any

import lldb  # type: ignore[import-not-found]

Json = dict[str, Any]

DEPTH = 60
AWAITS = re.compile(r"\.await\b|\b(select|join|try_join)!")
GUARD = re.compile(r"^[\w:]*(Mutex|RwLock(Read|Write))Guard<")
TAKEN = re.compile(r"([\w.]+)\s*\.(?:lock|read|write)\(\)")
IMPLEMENTS = re.compile(r"(?<![^:])_\$LT\$(?:impl\$u20\$(?:[^:]*\$for\$u20\$)?)?(?:\$RF\$)?(?:\w+\.\.)*(\w+)[^:]*")
"""`<Type as Trait>` or `<impl Trait for Type>`, as a symbol has it."""
OWNER = re.compile(r"^<[&*\[]*(?:mut |dyn )?(?:\w+::)*(\w+).*?>::(?=\w)(?![^<]*>)")
"""`<Type>` or `<Type as Trait>`, as the standard library's newer symbols have it."""
FORMATTERS = {"lldb_lookup.py": "command script import", "lldb_commands": "command source -s true"}
SETTINGS = ("symbols.enable-external-lookup false", "target.preload-symbols false", "target.disable-aslr false")


def new_debugger() -> Any:
    debugger = lldb.SBDebugger.Create()
    debugger.SetAsync(False)
    for setting in SETTINGS:
        debugger.HandleCommand(f"settings set {setting}")
    folder = Path(shutil.which("rustc") or "/bin/rustc").resolve().parents[1] / "lib/rustlib/etc"
    for name, command in FORMATTERS.items():
        debugger.HandleCommand(f"{command} '{folder / name}'")
    return debugger


def place_of(entry: Any) -> Json:
    return {"file": entry.GetFileSpec().fullpath or "", "line": entry.GetLine()}


def name_of(variable: Any) -> str:
    """To look for a formatter, LLDB would lay out its type, which can crash."""
    return str(variable.GetNonSyntheticValue().GetName() or "")


def future_of(frame: Any) -> int:
    """Its address, or 0. An async function's code takes it as an argument with no name."""
    pins = (each for each in frame.GetVariables(True, False, False, False) if not name_of(each))
    return next((int(each.GetData().uint64s[0]) for each in pins if "pin::Pin<" in (each.GetTypeName() or "")), 0)


def innermost(thread: Any) -> Iterator[Any]:
    """To count a thread's frames, LLDB would walk all of them."""
    return takewhile(lambda frame: frame.IsValid(), map(thread.GetFrameAtIndex, range(DEPTH)))


def frames_of(thread: Any) -> list[Json]:
    named = ((each.GetLineEntry(), each.GetFunctionName() or "?") for each in innermost(thread))
    return [place_of(entry) | {"function": short(name)} for entry, name in named]


@cache
def short(function: str) -> str:
    function = OWNER.sub(r"\1::", IMPLEMENTS.sub(r"\1", function))
    name = re.sub(r"::h[0-9a-f]{16}$|::_?\{.*|::_\$.*", "", re.sub(r"\{impl#\d+\}::", "", function))
    return "::".join(re.sub(r"(::)?<.*>|\$LT\$.*\$GT\$", "", name).split("::")[-2:])


@cache
def lines_of(file: str) -> list[str]:
    with suppress(OSError):
        return Path(file).read_text(errors="replace").split("\n")
    return []


def text_at(place: Json) -> str:
    return "".join(lines_of(place["file"])[place["line"] - 1 : place["line"]])
