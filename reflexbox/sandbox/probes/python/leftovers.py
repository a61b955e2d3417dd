"""What was begun during a watch and has not ended: threads and tasks, `with` blocks, files and connections."""

from __future__ import annotations

import _tracemalloc
import sys

from . import stacks, values

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

LEAST = 5
IS_OPEN: dict[tuple[str, str, str], Any] = {
    ("_socket", "socket", "socket"): lambda kind, each: kind.fileno(each) >= 0,
    ("_io", "FileIO", "file"): lambda kind, each: not kind.closed.__get__(each),
    ("asyncio", "BaseEventLoop", "event loop"): lambda _, each: not values.fields_of(each).get("_closed", True),
    ("subprocess", "Popen", "child process"): lambda _, each: values.fields_of(each).get("returncode", 0) is None,
}
"""By a class's module, its name, and a word for it."""


def waiting() -> dict[Any, int]:
    """How many threads and tasks stand at each place."""
    threads = (("thread", stack) for stack in stacks.of_threads().values())
    tasks = (("task", stacks.of_task(task)) for task in stacks.instances("asyncio", "Task"))
    found: dict[Any, int] = {}
    for key in [(kind, stacks.places(stack)) for kind, stack in (*threads, *tasks) if stack]:
        found[key] = found.get(key, 0) + 1
    return found


def more_waiting(now: dict[Any, int], before: dict[Any, int]) -> list[dict[str, Any]]:
    more = ((key, count - before.get(key, 0)) for key, count in now.items())
    return [_site(places, count, kind) for (kind, places), count in more if count >= LEAST]


def unended(tracked: list[Any]) -> Iterator[dict[str, Any]]:
    """By the project's line that made them, which only the tracing of memory knows."""
    alike: dict[Any, list[Any]] = {}
    for kind, name, each in (*_blocks(tracked), *_open(tracked)):
        trace = _tracemalloc._get_object_traceback(each) or ()
        if own := next((place for place in trace if stacks.is_own(place[0])), None):
            alike.setdefault((kind, name, own), []).append(trace)
    for (kind, name, _), traces in alike.items():
        if len(traces) >= LEAST:
            yield dict(_site([(file, line, "") for file, line in traces[-1]], len(traces), kind), name=name)


def _blocks(tracked: list[Any]) -> Iterator[tuple[str, str, object]]:
    """The generators of a `contextmanager` that stand at their `yield`."""
    managers = (each for each in tracked if type(each).__name__.endswith("GeneratorContextManager"))
    for generator in (values.fields_of(each).get("gen") for each in managers):
        frame = getattr(generator, "gi_frame", None) or getattr(generator, "ag_frame", None)
        if frame and frame.f_lineno > frame.f_code.co_firstlineno:
            yield "context manager", frame.f_code.co_name, generator


def _open(tracked: list[Any]) -> Iterator[tuple[str, str, object]]:
    tests = [(getattr(sys.modules.get(module), name, ()), word, test) for (module, name, word), test in IS_OPEN.items()]
    kinds = tuple(kind for kind, _, _ in tests)
    for each in (each for each in tracked if issubclass(type(each), kinds)):
        yield from (
            ("open", word, each) for kind, word, test in tests if issubclass(type(each), kind) and test(kind, each)
        )


def _site(places: Any, count: int, kind: str) -> dict[str, Any]:
    return {"frames": stacks.told(places), "bytes": 0, "count": count, "of": kind}
