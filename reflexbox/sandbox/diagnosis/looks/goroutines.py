"""Goroutines as waiters. Go's locks do not know who holds them, so that is read from the source of their frames.

A frame's `addresses` tell apart the locks and groups that have one name.
"""

import re
import sys
from collections.abc import Iterator
from itertools import pairwise

from reflexbox.sandbox.crashes.stacks import go_frames
from reflexbox.sandbox.diagnosis import source
from reflexbox.sandbox.diagnosis.project import Project, frame_at, indent, last_name, where
from reflexbox.sandbox.diagnosis.sight import Json

HEAD = re.compile(r"goroutine (\d+) [^\[]*\[([^,\]]+).*\]:$")
NAME = r"([\w.]+(?:\[[^\]]*\][\w.]*)*)"
LOCK = re.compile(rf"^\s*{NAME}\.(R?)(Lock|Unlock)\(\)")
UNLOCK, DONE = re.compile(rf"{NAME}\.R?Unlock\(\)"), re.compile(rf"(?<!<-)\b{NAME}\.Done\(\)$")
SYNCED = re.compile(rf"(?<![\w.)]){NAME}\.(?:R?Lock|Wait|Done)\(\)")
ONCE = re.compile(rf"{NAME}\.Do\(")
FUNCTION = re.compile(r"func (?:\((\w+) \*?(\w+))?|.*\bfunc\(.*\{$")
RETURN = re.compile(r"\s*return\b")
STARTER = re.compile(r"\.gowrap\d+$")
"""The frame that the compiler makes for a `go` statement, which stands on that line."""
LITERAL, ON_A_LINE = re.compile(r"\.func\d+$"), re.compile(r"\bfunc\(.*\{.*\}")
CASE = re.compile(r"\s*case (?:(\S+) <- |.*<-(.+):)")
WAITS = {
    "wait": (re.compile(rf"{NAME}\.Wait\(\)"), "a condition"),
    "send": (re.compile(rf"^\s*{NAME} <- "), "a send that nobody receives"),
    "receive": (re.compile(rf"(?:<-|range )(?!make\(){NAME}"), "a receive"),
}
BY_NAME = "Whose lock is whose, where several have one name. `diagnose` tells, of a `command` or under `--debug`."
PARTNERS = {"send": r"(?:<-|range )[\w.]*?{}", "receive": r"(?:close\(|(?=[\w.]+ <- ))[\w.]*?{}"}
"""The lines that end each wait on a channel."""


def from_dump(text: str) -> list[Json]:
    """What the runtime prints on SIGQUIT, or when all are asleep."""
    lines = text.splitlines()
    heads = [(number, head) for number, line in enumerate(lines) if (head := HEAD.match(line))]
    ends = [end for _, (end, _) in pairwise([*heads, (len(lines), None)])]
    return [
        {"name": head[1], "state": head[2], "frames": go_frames(lines[start + 1 : end], creator=False)}
        for (start, head), end in zip(heads, ends, strict=True)
    ]


def synced_in(frame: Json, project: Project) -> set[str]:
    """The locks and groups that its function uses."""
    lines = project.body((frame["file"], _function(frame, project)[0]))
    return {name for _, text in lines for name in SYNCED.findall(text)}


def _address(frame: Json, name: str) -> int | None:
    addresses: dict[str, int | None] = frame.get("addresses", {})
    return addresses.get(name)


def as_waiter(goroutine: Json, project: Project) -> Json:
    own = project.own(goroutine["frames"])
    own = own[1:] if own[1:] and own[0].get("function", "").endswith((".Lock", ".RLock")) else own  # a lock's wrapper
    busy = goroutine["state"] in ("running", "runnable")
    waiter = goroutine | {"kind": "goroutine", "busy": busy, "state": "" if busy else goroutine["state"]}
    bodies = [frame for frame in own if _has_a_body(frame, project)]
    holds = [held for frame in bodies for held in _held(frame, project)]
    holds = holds[1:] if own and "Cond).Wait" in own[0]["calls"] else holds  # which gives its lock up meanwhile
    waiter["is"] = [key for frame in bodies for key in _will_end(frame, project)]
    waiter["serves"] = any(each.get("function", "").endswith("http.(*conn).serve") for each in goroutine["frames"])
    if any(each.get("function", "").endswith(".waitWrite") for each in goroutine["frames"][:6]):
        return waiter | {"holds": holds, "waits": {"type": "the other end to read what it has written", "jammed": 1}}
    waits = _waits(own[0], project) if own and not busy else None
    if waits and waits.get("type") == "WaitGroup":
        waiter["needs"] = [f"{_address(own[0], waits['name']) or last_name(waits['name'])}.Done"]
    elif waits and waits.get("method") in PARTNERS and _has_one_partner(waits, own[0], project):
        waiter["needs"], waiter["either"] = [f"{last_name(waits['name'])}.{waits['method']}"], 1
    for frame in own if not busy else ():
        if "Once).Do" in frame["calls"] and (once := ONCE.search(project.text(where(frame)))):
            lock = {"key": last_name(once[1]), "name": once[1]}
            if frame is own[0]:
                waits = lock | {"lock": 1}
            else:
                holds.append(lock | frame_at(where(frame)))
    return waiter | {"holds": holds, "waits": waits}


def unseen(waiters: list[Json], project: Project) -> list[str]:
    return [BY_NAME] if any(_is_known_by_name(each, project) for each in waiters) else []


def _is_known_by_name(waiter: Json, project: Project) -> bool:
    """Whether it waits for a field's lock, and whose field that is cannot be told."""
    waits = waiter["waits"] or {}
    is_read = any("addresses" in each for each in project.own(waiter["frames"]))
    return bool(waits.get("lock") and "." in waits["name"] and not is_read)


def _has_a_body(frame: Json, project: Project) -> bool:
    """The lines round a `go` statement, or round a function on one line, are another function's."""
    name = frame.get("function", "")
    return not (STARTER.search(name) or (LITERAL.search(name) and ON_A_LINE.search(project.text(where(frame)))))


def _will_end(frame: Json, project: Project) -> Iterator[str]:
    """The waits of others that its function would end, if it went on."""
    for name in _later(frame, DONE, project):
        yield from (f"{each}.Done" for each in (last_name(name), _address(frame, name)) if each)
    loops = (each for each in source.scopes(where(frame), project) if source.LOOP.match(project.text(each)))
    since = min((line - 1 for _, line in loops), default=0)
    for method, pattern in PARTNERS.items():
        names = _later(frame, re.compile(pattern.format(NAME)), project, since)
        yield from (f"{last_name(name)}.{method}" for name in names)


def _has_one_partner(waits: Json, frame: Json, project: Project) -> bool:
    """Whether one other function has every line that could end a wait on a channel of this name."""
    ends = re.compile(PARTNERS[waits["method"]].format(rf"\b{re.escape(last_name(waits['name']))}\b"))
    lines = map(frame_at, project.everywhere(ends, frame["file"]))
    own, *others = dict.fromkeys((each["file"], _function(each, project)[0]) for each in (frame, *lines))
    return len(others) == 1 and not any(ends.search(text) for _, text in project.body(own))


def _later(frame: Json, pattern: re.Pattern[str], project: Project, since: int = 0) -> list[str]:
    """The names in the calls that its function has deferred, or has yet to come to, outside any function within it."""
    if not (start := _function(frame, project)[0]):
        return []
    lines = [((frame["file"], line), text) for line, text in project.body((frame["file"], start))]
    blocks, here = set(source.around(where(frame), project)), frame["line"]
    returns = (at[1] for at, text in lines if at[1] >= here and RETURN.match(text) and project.opener(at) in blocks)
    end = next(returns, None)
    ahead = range((here if end else since or here) + 1, end + 1 if end else sys.maxsize)
    deferred = {at for at, text in lines if at[1] < here and text.lstrip().startswith("defer")}
    due = ((at, text) for at, text in lines if at[1] in ahead or (at in deferred and project.opener(at) in blocks))
    found = ((at, call) for at, text in due if (call := pattern.search(text)))
    return [call[1] for at, call in found if _function(frame_at(at), project)[0] == start]


def _function(frame: Json, project: Project) -> tuple[int, list[str | None]]:
    """The line where the frame's function starts, and the name and type of the method's receiver."""
    lines, start = project.lines(frame["file"]), 0
    depth = indent(project.text((frame["file"], frame["line"])))
    for number in range(min(frame["line"] - 1, len(lines)), 0, -1):
        if (text := lines[number - 1]).strip() and indent(text) < depth:
            depth = indent(text)
            if found := FUNCTION.match(text):
                start = start or number
                if not depth:
                    return start, list(found.groups())
    return start, [None, None]


def _lock(found: re.Match[str], frame: Json, receiver: list[str | None], project: Project) -> Json:
    owner, key = receiver[1] if found[1].rpartition(".")[0] == receiver[0] else None, last_name(found[1])
    if key == "L":  # a condition's, which has a name of its own where that is made
        made = project.search(rf"\b{last_name(found[1][:-1])}\b.*sync\.NewCond\(&[\w.]+\)", [".go"])
        key = last_name(project.text(where(made[0])).partition("NewCond(")[2]) if made else key
    return {"key": key, "name": found[1], "owner": owner, "shared": bool(found[2]), "at": _address(frame, found[1])}


def _held(frame: Json, project: Project) -> list[Json]:
    start, receiver = _function(frame, project)
    held: dict[str, tuple[int, Json]] = {}
    depth = indent(project.text((frame["file"], frame["line"])))
    for number, text in enumerate(project.lines(frame["file"])[start : frame["line"] - 1], start + 1):
        if not (found := LOCK.match(text)):
            continue
        if found[3] == "Lock" and indent(text) <= depth:
            held[found[1]] = indent(text), _lock(found, frame, receiver, project) | frame_at((frame["file"], number))
        elif found[1] in held and indent(text) <= max(depth, held[found[1]][0]):  # not on a way out that it passed by
            del held[found[1]]
    released = list(map(last_name, _later(frame, UNLOCK, project)))
    body = "\n".join(text for _, text in project.body((frame["file"], start)))
    given = (name for name in released if not re.search(rf"\b{name}\.(Try)?R?Lock\(", body))
    return [lock | {"loose": last_name(lock["name"]) not in released} for _, lock in held.values()] + [
        {"key": name, "name": name, "given": 1} for name in dict.fromkeys(given)
    ]


def _waits(frame: Json, project: Project) -> Json | None:
    text = project.text((frame["file"], frame["line"]))
    if (found := LOCK.match(text)) and found[3] == "Lock":
        return _lock(found, frame, _function(frame, project)[1], project) | {"lock": 1}
    if text.lstrip().startswith("select {"):
        lines = (each for _, each in project.body(where(frame)) if indent(each) == indent(text))
        cases = filter(None, map(CASE.match, lines))
        return {"type": f"one of {', '.join(f'`{found[1] or found[2]}`' for found in cases)}", "method": "select"}
    for method, (pattern, kind) in WAITS.items():
        if found := pattern.search(text):
            return {"name": found[1], "type": "WaitGroup" if "WaitGroup" in frame["calls"] else kind, "method": method}
    return None
