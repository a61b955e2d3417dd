"""Crashes as text for a model or a person."""

import re
import time
from collections.abc import Iterator
from itertools import groupby

from reflexbox.models.crashes import Crash, CrashSummary, Error, Frame, Variable
from reflexbox.orchestrator.text.rendering import clip

ORIGINS = {"logged": "caught by the app", "task": "in a task nobody awaited", "rejection": "an unhandled rejection"}
DETAILS = ((12, 800), (6, 300), (3, 200), (1, 120), (0, 0))
"""From most to least: how many frames of an error show their locals, and how long a value may be."""
OUTLINED = 6
"""The members that Node's probe names before it counts the rest."""


def brief(crash: CrashSummary, starts: int) -> str:
    seconds = max(0, time.time() - crash.last_at)
    ago = f"{seconds:.0f} s ago" if seconds < 120 else f"{seconds / 60:.0f} min ago"
    facts = [
        ORIGINS.get(crash.origin, crash.origin),
        ago if crash.count == 1 else f"{crash.count} times, last {ago}",
        "not since the app was restarted" if crash.start < starts else "",
    ]
    place = f" at {crash.place}" if crash.place else ""
    return f"Crash {crash.id}: {crash.title}{place} ({'; '.join(filter(None, facts))})"


def whole(crash: Crash, starts: int, limit: int) -> str:
    """With as much detail as fits."""
    head = brief(crash, starts) + (f"\nThread: {crash.thread}" if crash.thread not in ("", "MainThread") else "")
    for frames, width in DETAILS:
        cut = ["[Shortened. The reply's data has every frame and value.]"] if (frames, width) != DETAILS[0] else []
        text = "\n".join([head, *_error(crash.error, "", frames, width), *cut])
        if len(text.encode()) <= limit:
            break
    return clip(text, limit)


def _error(error: Error, lead: str, detailed: int, width: int) -> Iterator[str]:
    if lead or "\n" in error.message or len(error.message) > 200:  # else the title said it
        yield f"{lead}{error.type}: {error.message}".rstrip(": ")
    yield from _stack(error.frames, detailed, width)
    for number, member in enumerate(error.members, 1):
        yield from _error(member, f"Member {number} of {error.type}: ", detailed, width)
    if error.cause:
        yield from _error(error.cause, "Caused by ", detailed, width)


def _stack(frames: list[Frame], detailed: int, width: int) -> Iterator[str]:
    """Library frames are folded, and so are the rounds of a recursion."""
    context = True
    for key, group in groupby(frames, lambda frame: (frame.file, frame.line) if not frame.library else None):
        first, *rest = run = list(group)
        others = len(rest) + sum(frame.skipped for frame in run)
        place = (f"{first.file}:{first.line} in " if first.file else "") + first.function
        if key is None and not (first is frames[0] and first.locals):
            yield f"  [{others + 1} library frame{'s, from' if others else ','} {place}]"
            continue
        yield f"  {place}".removesuffix(" in ")
        for line in first.source:
            if context or line.number == first.line:
                yield f"  {'>' if line.number == first.line else ' '} {line.number:>4} {line.text}".rstrip()
        context = context and not first.source
        if detailed > 0:
            detailed -= bool(first.locals)
            yield from (f"      {variable.name} = {value_text(variable, width)}" for variable in first.locals)
        if others:
            yield f"  [{others} more {'in libraries' if key is None else 'like it'}]"


def value_text(variable: Variable, width: int) -> str:
    """Children take the place of the value's own outline of them. A list's length comes first, to be seen."""
    text = " ".join(variable.value.splitlines())
    if variable.children:
        name, is_list = re.split(r"[\[{]", text)[0], text.endswith("]")
        items = [("" if is_list else f"{each.name}: ") + value_text(each, width) for each in variable.children]
        more = re.search(r"… (\d+) more.$", text)
        total = int(more[1]) + min(OUTLINED, len(items)) if more else len(items)
        size = f"({total} in all) " if is_list and total > len(items) else ""
        items += [f"… {total - len(items)} more"] if total > len(items) and not is_list else []
        text = name + size + ("[{}]" if is_list else "{{{}}}").format(", ".join(items))
    return text[:width] + ("…" if len(text) > width else "")


def error_rows(error: Error) -> list[str]:
    """For one that was reported, and not captured."""
    return list(_error(error, "Raised ", *DETAILS[1]))
