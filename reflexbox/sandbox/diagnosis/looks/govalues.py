"""One of Delve's variables as a line of text."""

import json
import re
from collections.abc import Iterator

from reflexbox.sandbox.diagnosis.sight import Json
from reflexbox.sandbox.gobytes import as_text

LOCALS = {
    "FollowPointers": True,
    "MaxVariableRecurse": 2,
    "MaxStringLen": 200,
    "MaxArrayValues": 32,
    "MaxStructFields": 12,
}
ITEMS = 8
"""Of a list or a map. More is loaded, for bytes that are text."""
DEPTH = 2
"""Of what is shown. More is loaded, for the state of a lock that is a field."""
PATHS = re.compile(r"[\w.-]+/|\[go\.shape\..*\]")
"""What makes the name of a type or a function long."""
UNREADABLE = "(unreadable)"
KINDS = {17: "list", 18: "channel", 20: "interface", 21: "map", 22: "pointer", 23: "list", 24: "string", 25: "struct"}


def shown(variable: Json, depth: int = DEPTH) -> str:
    kind, children = KINDS.get(variable["kind"]), variable["children"] or []
    if variable["unreadable"]:
        return UNREADABLE
    if state := _state(variable):
        return state
    if kind == "string":
        return json.dumps(
            variable["value"] + ("…" if variable["len"] > LOCALS["MaxStringLen"] else ""), ensure_ascii=False
        )
    if kind in ("pointer", "interface"):
        empty = not children or not (children[0]["addr"] and children[0]["kind"])
        return "nil" if empty else "…" if children[0]["onlyAddr"] else shown(children[0], depth)
    if kind in ("map", "list") and not variable["base"] and not variable["len"]:
        return "nil"
    is_bytes = children and variable["type"] == "[]uint8"
    if is_bytes and (text := as_text([each["value"] for each in children], goes_on=variable["len"] > len(children))):
        return text
    most = {"list": ITEMS, "map": 2 * ITEMS}.get(kind or "")
    items = [shown(each, depth - 1) for each in children[:most]] if depth else []
    more = ["…"] if variable["len"] > len(items) // (2 if kind == "map" else 1) else []
    if kind == "map":
        items = [f"{key}: {value}" for key, value in zip(items[::2], items[1::2], strict=False)]
    if kind == "struct":
        fields = zip((each["name"] for each in children), items, strict=False)
        items = [f"{name}: {item}" for name, item in fields if name not in ("_", "noCopy")]
    inner = ", ".join(items + more)
    if kind:
        return f"[{inner}]" if kind == "list" else f"{{{inner}}}"
    return PATHS.sub("", variable["value"] or variable["type"])


def _state(variable: Json) -> str:
    """Of what goroutines wait on, in words. Empty for anything else, and where too little of it was loaded."""
    kind, numbers = PATHS.sub("", variable["type"]), dict(_numbers(variable))
    if KINDS.get(variable["kind"]) == "channel":
        closed = ", closed" if numbers.get("closed") else ""
        if not variable["children"]:
            return f"nil {kind}"
        size = numbers.get("dataqsiz")
        return f"{kind} ({numbers.get('qcount')} of {size} queued{closed})" if size else f"{kind} (unbuffered{closed})"
    if kind == "sync.WaitGroup" and "v" in numbers:
        return f"WaitGroup ({numbers['v'] >> 32} not done)"
    if kind == "sync.Mutex" and "state" in numbers:
        return "Mutex (locked)" if numbers["state"] & 1 else "Mutex (free)"
    return ""


def _numbers(variable: Json) -> Iterator[tuple[str, int]]:
    """Its fields that are whole numbers, and those of the structs in it."""
    for each in variable["children"] or ():
        if each["value"].isdecimal():
            yield each["name"], int(each["value"])
        elif KINDS.get(each["kind"]) == "struct":
            yield from _numbers(each)
