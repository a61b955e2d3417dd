"""An exception as a crash report."""

from __future__ import annotations

import _thread
import sys
from itertools import takewhile

from . import afterwards, channel, handlers, locks, mentions, served, stacks, transactions
from .values import is_library, show

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import Any

PACKAGE: Any = sys.modules[__name__.partition(".")[0]]
"""Its clock, threads and locks are the real ones: a test's mock must not be called, nor a greenlet switched."""
INNER_FRAMES, OUTER_FRAMES = 60, 20
FRAMES_WITH_LOCALS = 8
LOCALS = 30
ERRORS = 8
"""In one report, causes and members included."""
REPEATS, REPEAT_SECONDS = 3, 1
"""Any more in that time are only counted, which keeps an app that fails all the time fast."""
RECENT = 100
"""Errors that may be on their way through the app's levels at one time."""
MESSAGE_SECONDS = 1
HANDED = "handed"
"""By a pool's process to its caller, who may well deal with it."""
HIDDEN = ("__", "@", ".")
"""Names that Python or pytest made."""
DEFINITIONS = (type, type(sys), type(show), type(len))

_detailed: dict[object, list[float]] = {}
logged: list[dict[str, Any]] = []
"""The latest in a web request, of those since a test began."""
_last: dict[object, tuple[tuple[object, ...], set[object]]] = {}


def passed_project(error: BaseException) -> bool:
    return not all(is_library(frame["file"]) for frame in _frames(error, False))


def report(error: BaseException, origin: str, site: object) -> None:
    """`site` is the place that logged it."""
    stack = _stack(error)
    key, now = (type(error).__name__, *((id(frame.f_code), line) for frame, line in stack[:20])), PACKAGE.now()
    if _seen_elsewhere((id(error), *(id(frame) for frame, _ in stack[:1])), key, site):
        return
    recent = [each for each in _detailed.get(key, ()) if now - each < REPEAT_SECONDS]
    if detailed := origin == "uncaught" or len(recent) < REPEATS:
        if len(_detailed) > 1000:
            _detailed.clear()
        _detailed[key] = [*recent, now]
    if detailed or origin != HANDED:
        callers = stacks.of_frame(stack[-1][0].f_back) if stack else []
        request = served.path_of([*(frame for frame, _ in stack), *callers])
        send(told := _describe(error, set(), detailed), origin, _thread_name(), request, renews=detailed)
        if origin == "logged" and request:
            logged[:] = [told]


def send(error: dict[str, Any], origin: str, thread: str, request: str = "", *, renews: bool = False) -> None:
    labels = {"language": "python", "origin": origin, "thread": thread, "request": request, "renews": renews}
    channel.send({"kind": HANDED if origin == HANDED else channel.CRASH, **labels, "error": error})


def describe(error: BaseException) -> dict[str, Any]:
    return _describe(error, set(), True)


def _seen_elsewhere(identity: object, way: tuple[object, ...], site: object) -> bool:
    """One exception is often logged on several levels. Ids are reused, so another way or the same site is a new one."""
    before, sites = _last.get(identity, ((), set()))
    if sites and site and site not in sites and way[: len(before)] == before:
        sites.add(site)
        return True
    if len(_last) > RECENT:
        _last.clear()
    _last[identity] = way, {site}
    return False


def _thread_name() -> str:
    thread = getattr(sys.modules.get("threading"), "_active", {}).get(_thread.get_ident())
    return str(thread.name) if thread else "MainThread"


def _stack(error: BaseException) -> list[tuple[FrameType, int]]:
    stack, trace = [], error.__traceback__
    while trace:
        stack.append((trace.tb_frame, trace.tb_lineno or 0))
        trace = trace.tb_next
    return stack[::-1]


def _frames(error: BaseException, detailed: bool) -> list[dict[str, Any]]:
    stack = _stack(error)
    inner = takewhile(lambda frame: is_library(frame.f_code.co_filename), (frame for frame, _ in stack[:INNER_FRAMES]))
    handler, frames = handlers.behind(list(inner), detailed=detailed), frames_of(stack, detailed)
    if handler and not is_library(handler[1]["file"]):
        frames.insert(*handler)
    return frames


def _describe(error: BaseException, seen: set[int], detailed: bool) -> dict[str, Any]:
    seen.add(id(error))
    kind = type(error)
    name = kind.__qualname__ if kind.__module__ in ("builtins", "__main__") else f"{kind.__module__}.{kind.__name__}"
    frames = _frames(error, detailed)
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        frames.insert(0, {"file": error.filename, "line": error.lineno, "function": "<module>"})
    found: dict[str, Any] = {"type": name, "message": message_of(error)[:2000], "frames": frames}
    if issubclass(kind, KeyError):
        _add(frames, error, mentions.keys)
    elif "database is locked" in found["message"]:
        _add(frames, error, lambda *_: _other_connections(error))
    cause = error.__cause__ if error.__suppress_context__ else error.__context__
    if cause is not None and id(cause) not in seen and len(seen) < ERRORS:
        found["cause"] = _describe(cause, seen, detailed)
    if any(base.__name__ == "BaseExceptionGroup" for base in kind.__mro__):  # the backport for 3.10 too
        members = error.exceptions  # type: ignore[attr-defined]
        found["members"] = [_describe(member, seen, detailed) for member in members if len(seen) < ERRORS]
    return found


def _other_connections(error: BaseException) -> dict[str, str]:
    others = transactions.unended([frame for frame, _ in _stack(error)[:1]], locks.Reading())
    return {f"(another connection is {each['state']} after)": show(each["last"]) for each in others}


def _add(frames: list[dict[str, Any]], error: BaseException, more: Callable[[FrameType, int], dict[str, str]]) -> None:
    """To the locals of the project's innermost frame."""
    for frame, line in [each for each in _stack(error) if not is_library(each[0].f_code.co_filename)][:1]:
        for told in [each for each in frames if "locals" in each and each["file"] == frame.f_code.co_filename][:1]:
            told["locals"][:0] = [{"name": name, "value": text} for name, text in more(frame, line).items()]


def message_of(error: BaseException, in_flight: bool = False) -> str:
    """`str` may run the app's code, so unless it plainly cannot, it runs in a thread that we need not wait for.

    It is not run at all on an error that the app has yet to handle, since that could change what the app does.
    """
    texts, done = [], PACKAGE.lock()

    def ask() -> None:
        try:
            texts.append("\n".join([str(error), *getattr(error, "__notes__", ())]))
        except BaseException:
            return
        finally:
            done.release()

    done.acquire()
    if type(type(error).__str__) is not type(show) and all(type(part) in (str, int) for part in error.args):
        ask()
    elif not (in_flight or sys.is_finalizing()):
        PACKAGE.start_thread(ask, ())
        done.acquire(timeout=MESSAGE_SECONDS)
    return texts[0] if texts else ", ".join(each if type(each) is str else show(each) for each in error.args)


def frames_of(stack: list[tuple[FrameType, int]], detailed: bool) -> list[dict[str, Any]]:
    skipped = max(0, len(stack) - INNER_FRAMES - OUTER_FRAMES)
    del stack[INNER_FRAMES : INNER_FRAMES + skipped]
    frames: list[dict[str, Any]] = []
    left = FRAMES_WITH_LOCALS if detailed else 0
    for frame, line in stack:
        file = frame.f_code.co_filename
        frames.append({"file": file, "line": line, "function": frame.f_code.co_name})
        if left and (len(frames) == 1 or not is_library(file)):
            frames[-1]["locals"] = _with_doubts(locals_of(frame, line), frame, line)
            left -= 1
    if skipped:
        frames[INNER_FRAMES - 1]["skipped"] = skipped
    return frames


def _with_doubts(shown: list[dict[str, str]], frame: FrameType, line: int) -> list[dict[str, str]]:
    changed = () if is_library(frame.f_code.co_filename) else afterwards.changed(frame, line)
    names = ", ".join(each["name"] for each in shown if each["name"] in changed)
    return [{"name": "(may have changed since)", "value": names}, *shown] if names else shown


def locals_of(frame: FrameType, line: int = 0) -> list[dict[str, str]]:
    """With what else the project's `line` names. A frame that is still running has its own."""
    named = [(str(name), value) for name, value in list(frame.f_locals.items())]
    if frame.f_code.co_name == "<module>":  # its newest names are the likeliest to matter
        named = [(name, value) for name, value in named if not issubclass(type(value), DEFINITIONS)][-LOCALS:]
    shown = {name: show(value) for name, value in [each for each in named if not each[0].startswith(HIDDEN)][:LOCALS]}
    if not is_library(frame.f_code.co_filename):
        shown.update(mentions.of(frame, line or frame.f_lineno or 0, shown))
    return [{"name": name, "value": value} for name, value in shown.items()]
