"""What Go, Rust and .NET print when they crash, as crash reports. Lines that belong to no stack are passed over."""

import re
from collections.abc import Callable
from itertools import dropwhile, pairwise, takewhile
from typing import NamedTuple

from reflexbox.sandbox.crashes import Json

MESSAGE_LINES = 20


class Format(NamedTuple):
    start: str
    """A pattern for the first line."""
    parse: Callable[[list[str]], Json | None]
    end: bytes = b""
    """What the last line holds, if that is known."""


GO_START = r"(?<!\t)(?:panic|fatal error|http2?: panic serving \S+): "
GO_ROUTINE = re.compile(r"(goroutine \d+) .*\[.*\]:$")
GO_PLACE = re.compile(r"\t(.+\.\w+):(\d+)(?: \+0x| fp=|$)")


def go_frames(lines: list[str], *, creator: bool = True) -> list[Json]:
    """Of the first goroutine, from below its heading. The last may be where it was started."""
    frames: list[Json] = []
    for call, line in pairwise(takewhile(lambda line: not GO_ROUTINE.match(line), lines)):
        if (place := GO_PLACE.match(line)) and (creator or not call.startswith("created by")):
            function = re.sub(r"\([^()]*\)$", "", call)
            frames.append({"file": place[1], "line": int(place[2]), "function": re.sub(r"[\w.-]+/", "", function)})
        elif frames and (elided := re.fullmatch(r"\.\.\.(\d+) frames elided\.\.\.", line)):
            frames[-1]["skipped"] = int(elided[1])
    return frames


def _is_test(frames: list[Json]) -> bool:
    """Whether a goroutine runs a test, and does not just wait for its subtests or its turn."""
    names = [frame["function"] for frame in frames]
    return "testing.tRunner" in names and not {"testing.(*T).Run", "testing.(*T).Parallel"} & set(names)


def parse_go(lines: list[str]) -> Json | None:
    routines = [number for number, line in enumerate(lines) if GO_ROUTINE.match(line)]
    if not routines:
        return None
    routine = routines[0]
    if lines[0].startswith("panic: test timed out"):  # the first is only the alarm's
        routine = next((each for each in reversed(routines) if _is_test(go_frames(lines[each + 1 :]))), routine)
    frames = go_frames(lines[routine + 1 :])
    panics = [number for number, frame in enumerate(frames) if frame["function"] == "panic"]
    said = takewhile(lambda line: line[:1] in ("\t", "["), lines[1 : min(routine, MESSAGE_LINES)])
    error = {
        "type": "fatal error" if lines[0].startswith("fatal") else "panic",
        "message": "\n".join([re.sub(GO_START, "", lines[0], count=1), *map(str.strip, said)]),
        "frames": frames[panics[-1] + 1 :] if panics else frames,  # those above it recovered and printed
    }
    origin = "logged" if lines[0].startswith("http") else "uncaught"
    return {"language": "go", "origin": origin, "thread": lines[routine].partition(" [")[0], "error": error}


RACE = "data race"
RACE_START = r"^WARNING: DATA RACE$"
RACE_ACCESS = re.compile(r"([\w ]+) at 0x\w+ by (.+):$")


def parse_race(lines: list[str]) -> Json | None:
    """What Go's race detector prints. It indents where a panic has tabs."""
    accesses: list[Json] = []
    for number, line in enumerate(lines):
        if access := RACE_ACCESS.match(line):
            stack = [re.sub(r"^ {6}", "\t", each).removeprefix("  ") for each in takewhile(bool, lines[number + 1 :])]
            accesses.append({"type": access[1].lower(), "message": access[2], "frames": go_frames(stack)})
    message = " and a ".join(each["type"] for each in accesses)
    error = {"type": RACE, "message": f"a {message}", "frames": [], "members": accesses[::-1]}
    return {"language": "go", "origin": "logged", "error": error} if accesses else None


RUST_START = r"thread '(.{0,200}?)'(?: \(\d+\))? (?:panicked at (.{1,500}):(\d+):\d+:$|has overflowed its stack$)"
RUST_CALL = re.compile(r" +\d+: +(?:0x[0-9a-f]+ - )?(.+?)(?:::h[0-9a-f]{16})?$")
RUST_PLACE = re.compile(r" +at (.+?):(\d+)(?::\d+)?$")


def _from_workspace(frames: list[Json], panicked: str, line: int) -> None:
    """A stack names files from the crate's folder, where cargo runs a test, and its heading from the workspace."""
    near = [frame for frame in frames if frame.get("file", "").startswith("./")]
    if near and near[0]["line"] == line and panicked[:1] != "/" and panicked.endswith(end := near[0]["file"][1:]):
        for frame in near:
            frame["file"] = panicked.removesuffix(end) + frame["file"][1:]


def parse_rust(lines: list[str]) -> Json | None:
    if not (start := re.match(RUST_START, lines[0])):
        return None
    said = list(takewhile(lambda line: not line.startswith(("stack backtrace:", "note: run with")), lines[1:]))
    frames: list[Json] = []
    for line in lines[len(said) + 1 :]:
        if call := RUST_CALL.match(line):
            frames.append({"function": call[1]})
        elif frames and (place := RUST_PLACE.match(line)):
            frames[-1] |= {"file": place[1], "line": int(place[2])}
    _from_workspace(frames, start[2] or "", int(start[3] or 0))
    is_doctest = any(frame["function"].startswith("rust_out::") for frame in frames)  # whose lines are not its file's
    if start[2] and not (is_doctest or any(frame.get("file", "").endswith(start[2]) for frame in frames)):
        # As in a release build.
        frames.insert(0, {"file": start[2], "line": int(start[3])})
    message = "\n".join(said[:MESSAGE_LINES]).strip() if start[2] else ""
    error = {"type": "panic" if start[2] else "stack overflow", "message": message, "frames": frames}
    return {"language": "rust", "origin": "uncaught", "thread": start[1], "error": error}


DOTNET_START = r"Unhandled exception\. |^Stack overflow\.|^(?:fail|crit): "
DOTNET_ERROR = re.compile(r"(?:Unhandled exception\. | +| *---> (?:\(Inner Exception #\d+\) )?)([\w.+`]+)(?:: (.*))?$")
DOTNET_CALL = re.compile(r" +at (.+?)\(.*?\)(?:\+MoveNext\(\))?(?: in (.+):line (\d+))?(?:<---)?$")


def parse_dotnet(lines: list[str]) -> Json | None:
    """An inner exception is printed between the message and the stack of the one that wraps it."""
    logged = lines[0].startswith(("fail", "crit"))
    if logged:
        lines = list(takewhile(lambda line: line.startswith(" "), lines[1:]))
    errors: list[Json] = []
    if lines[:1] == ["Stack overflow."]:
        errors, lines = [{"type": "stack overflow", "message": "", "frames": []}], lines[1:]
    nested = list(errors)
    for line in lines:
        named = DOTNET_ERROR.match(line)
        if nested and (call := DOTNET_CALL.match(line)):
            nested[-1]["frames"].append({"function": call[1], "file": call[2], "line": int(call[3] or 0)})
        elif named and ("---> " in line if errors else not logged or "Exception" in named[1]):
            error: Json = {"type": named[1], "message": named[2] or "", "frames": []}
            if nested and "(Inner Exception #" in line:
                nested[-1].setdefault("members", []).append(error)
            elif nested:
                nested[-1]["cause"] = error
            errors.append(error)
            nested.append(error)
        elif nested and not nested[-1]["frames"] and nested[-1]["message"].count("\n") < MESSAGE_LINES:
            nested[-1]["message"] += "" if line.strip().startswith("---") else f"\n{line.strip()}"
        if len(nested) > 1 and line.endswith(("--- End of inner exception stack trace ---", "<---")):
            nested.pop()
    if not any(error["frames"] for error in errors):
        return None
    return {"language": "dotnet", "origin": "logged" if logged else "uncaught", "error": errors[0]}


NATIVE_START = r"Fatal Python error: "
NATIVE_FRAME = re.compile(r'  File "(.+)", line (\d+) in (.+)$')


def parse_native(lines: list[str]) -> Json | None:
    """What Python's faulthandler prints when native code crashes under it."""
    current = dropwhile(lambda line: not line.startswith(("Current thread", "Stack (")), lines)
    places = filter(None, map(NATIVE_FRAME.match, takewhile(str.strip, current)))
    frames = [{"file": place[1], "line": int(place[2]), "function": place[3]} for place in places]
    error = {"type": lines[0].removeprefix(NATIVE_START), "message": "in native code", "frames": frames}
    return {"language": "python", "origin": "uncaught", "error": error} if frames else None


FORMATS = {
    "native": Format(NATIVE_START, parse_native),
    "go": Format(GO_START, parse_go),
    "race": Format(RACE_START, parse_race),
    "rust": Format(RUST_START, parse_rust, end=b"RUST_BACKTRACE="),
    "dotnet": Format(DOTNET_START, parse_dotnet),
}
