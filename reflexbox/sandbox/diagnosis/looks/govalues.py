"""One of Delve's variables as a line of text."""

import json
from collections.abc import Iterator

from reflexbox.sandbox.diagnosis.sight import Json

LOCALS = {
    "FollowPointers": True,
    "MaxVariableRecurse": 1,
    "MaxStringLen": 200,
    "MaxArrayValues": 8,
    "MaxStructFields": 12,
}
UNREADABLE = "(unreadable)"
KINDS = {17: "list", 18: "channel", 20: "interface", 21: "map", 22: "pointer", 23: "list", 24: "string", 25: "struct"}


def shown(variable: Json) -> str:
    kind, children = KINDS.get(variable["kind"]), variable["children"] or []
    items = list(map(shown, children))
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
        return "nil" if empty else "…" if children[0]["onlyAddr"] else items[0]
    if kind in ("map", "list") and not variable["base"] and not variable["len"]:
        return "nil"
    if kind == "map":
        items = [f"{key}: {value}" for key, value in zip(items[::2], items[1::2], strict=False)]
    if kind == "struct":
        items = [f"{each['name']}: {item}" for each, item in zip(children, items, strict=True)]
    inner = ", ".join(items + (["…"] if variable["len"] > len(items) else []))
    if kind:
        return f"[{inner}]" if kind == "list" else f"{{{inner}}}"
    return str(variable["value"] or variable["type"])


def _state(variable: Json) -> str:
    """Of what goroutines wait on, in words. Empty for anything else, and where too little of it was loaded."""
    kind, numbers = variable["type"], dict(_numbers(variable))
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
