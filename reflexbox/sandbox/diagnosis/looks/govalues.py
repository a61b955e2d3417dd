"""One of Delve's variables as a line of text."""

import json
import re
from collections.abc import Iterator

from reflexbox.sandbox.diagnosis.sight import Json
from reflexbox.sandbox.gobytes import as_seconds, as_text

LOCALS = {
    "FollowPointers": True,
    "MaxVariableRecurse": 3,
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
KINDS = dict(enumerate(("list", "channel", "function", "interface", "map", "pointer", "list", "string", "struct"), 17))
WORDY, BLANKS = ("net/url.URL", "net/http.Request"), ('""', "nil", "false", "0")
"""Types whose empty fields would hide the others."""
PLAIN_ERROR = re.compile(r'\*(?:errors\.errorString|fmt\.wrapErrors?)\{\w+: ("(?:\\.|[^"\\])*")')


def shown(variable: Json, depth: int = DEPTH) -> str:
    kind, children = KINDS.get(variable["kind"]), variable["children"] or []
    if variable["unreadable"]:
        return UNREADABLE
    if state := _state(variable) or _time(variable):
        return state
    if kind == "string":
        return json.dumps(
            variable["value"] + ("…" if variable["len"] > LOCALS["MaxStringLen"] else ""), ensure_ascii=False
        )
    if kind in ("pointer", "interface"):
        empty = not children or not (children[0]["addr"] and children[0]["kind"])
        held = "nil" if empty else "…" if children[0]["onlyAddr"] else shown(children[0], depth)
        return held if empty or kind == "pointer" else _typed(PATHS.sub("", children[0]["type"]), held)
    if kind in ("map", "list", "function") and not variable["base"] and not variable["len"]:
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
        is_wordy = variable["type"] in WORDY
        kept = (pair for pair in fields if pair[0] not in ("_", "noCopy") and not (is_wordy and pair[1] in BLANKS))
        items = [f"{name}: {item}" for name, item in kept]
    inner = ", ".join(items + more)
    if kind and kind != "function":
        return f"[{inner}]" if kind == "list" else f"{{{inner}}}"
    return PATHS.sub("", variable["value"] or variable["type"])


def _typed(kind: str, text: str) -> str:
    """Of what an interface holds. A nil pointer in one is no nil."""
    if error := PLAIN_ERROR.match(kind + text):
        return f"error({error[1]})"
    return kind + text if text[0] == "{" else f"{kind}({text})" if "." in kind or text == "nil" else text


def _time(variable: Json) -> str:
    if variable["type"] == "time.Duration":
        return as_seconds(variable["value"]) or ""
    return str(variable["value"]).partition(", ")[0] if variable["type"] == "time.Time" else ""


def _state(variable: Json) -> str:
    """Of what goroutines wait on, in words. Empty for most else, and where too little of it was loaded."""
    kind, numbers = PATHS.sub("", variable["type"]), dict(_numbers(variable))
    if KINDS.get(variable["kind"]) == "channel":
        closed = ", closed" if numbers.get("closed") else ""
        if not variable["children"]:
            return f"nil {kind}"
        size = numbers.get("dataqsiz")
        return f"{kind} ({numbers.get('qcount')} of {size} queued{closed})" if size else f"{kind} (unbuffered{closed})"
    if kind == "http.response":
        return "{…}"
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
