"""LLDB's frames and values, as `sandbox/crashes` describes them."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import lldb  # type: ignore[import-not-found]

Json = dict[str, Any]

DEPTH = 60
LOCALS = 30
ITEMS = 8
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


def variant(value: Any) -> Any:
    """What an enum now is, or any other value itself. The variant that fills a niche has no discriminant."""
    plain, found = value.GetNonSyntheticValue(), None
    variants = next((each.GetType() for each in plain.GetType().fields if each.GetName() == "$variants$"), None)
    for each in variants.fields if variants else ():
        *marks, member = each.GetType().fields
        if not marks or each.GetName() == f"$variant${_discriminant(plain, marks[0])}":
            found = member.GetType()
            if marks:
                break
    return plain.CreateChildAtOffset("variant", 0, found) if found else value


def _discriminant(enum: Any, mark: Any) -> int:
    """LLDB gives its offset in bytes as the width of a bit field, and keeps 32 bits of its value."""
    offset = mark.GetOffsetInBytes() or mark.GetBitfieldSizeInBits()
    data = enum.GetData().ReadRawData(lldb.SBError(), offset, mark.GetType().GetByteSize())
    return int.from_bytes(data or b"", "little") % 2**32


def shown(value: Any, depth: int = 3) -> str:
    """It needs the toolchain's formatters for strings and collections."""
    summary, kind = value.GetSummary() or "", value.GetType()
    if summary.startswith('"'):
        return summary
    if kind.IsPointerType():
        return shown(value.Dereference(), depth - 1) if depth else "…"
    if plain := value.GetValue():
        return _scalar(value, plain)
    if not depth:
        return "…"
    chosen = variant(value)
    chosen.SetPreferSyntheticValue(True)
    name = re.sub(r"^\(.*", "", _less_generics(chosen.GetTypeName()))
    members = [chosen.GetChildAtIndex(index) for index in range(chosen.GetNumChildren(ITEMS + 1))]
    fields = [each.GetName() or "" for each in members]
    items = [shown(each, depth - 1) if index < ITEMS else "…" for index, each in enumerate(members)]
    if summary.startswith("size=") or kind.IsArrayType():
        return f"[{', '.join(items)}]"
    if all(each.strip("_[]").isdecimal() for each in fields):
        return name.rpartition("::")[2] + (f"({', '.join(items)})" if items else "")
    return f"{name.rpartition('::')[2]} {{ {', '.join(map('{}: {}'.format, fields, items))} }}"


def _scalar(value: Any, plain: str) -> str:
    """LLDB shows a byte as a character, and a character as a number."""
    if plain.startswith("U+"):
        return repr(chr(value.GetValueAsUnsigned() % 0x110000))
    if plain.startswith("'"):
        return str(value.GetValueAsUnsigned() if value.GetTypeName().startswith("u") else value.GetValueAsSigned())
    return plain


def _less_generics(name: str) -> str:
    while (shorter := re.sub(r"<[^<>]*>", "", name)) != name:
        name = shorter
    return name


def locals_of(frame: Any) -> list[Json]:
    """A name that is bound again hides the first."""
    named = {each.GetName(): each for each in frame.GetVariables(True, True, False, True) if each.GetName()}
    return [{"name": name, "value": shown(value)} for name, value in list(named.items())[:LOCALS]]
