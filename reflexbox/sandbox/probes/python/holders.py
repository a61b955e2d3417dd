"""The holders of locks that no stack's source shows: an `RLock` knows its own, and a generator is on no stack."""

from __future__ import annotations

from . import locks, stacks, values

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import FrameType
    from typing import Any


def owner_of(lock: object) -> int:
    """Its thread, or 0."""
    inner = locks.inner(lock)
    _, known, rest = repr(inner).partition(" owner=") if type(inner).__module__ == "_thread" else ("", "", "")
    return int(rest.split()[0]) if known else 0


def add(waiters: list[tuple[dict[str, Any], list[FrameType]]], reading: locks.Reading) -> Iterator[dict[str, Any]]:
    """Amends the waiters, and yields one more for each generator that holds a lock and was left behind."""
    wanted = {each["waits"]["key"]: each["waits"] for each, _ in waiters if each.get("waits", {}).get("lock")}
    for key, waits in (each for each in wanted.items() if each[1].get("thread")):
        for each, _ in (pair for pair in waiters if "holds" in pair[0] and pair[0]["kind"] == "thread"):
            known = [held for held in each["holds"] if held["key"] == key] or [{"key": key, "name": waits["name"]}]
            others = [held for held in each["holds"] if held["key"] != key]
            each["holds"] = known[:1] * (each["thread"] == stacks.native_id(waits["thread"])) + others
    unheld = wanted.keys() - {held["key"] for each, _ in waiters for held in each.get("holds", ())}
    for generator, frame in _suspended({id(frame) for _, stack in waiters for frame in stack}) if unheld else ():
        if holds := [held for held in reading.holds(frame) if held["key"] in unheld]:
            users = (each for each, stack in waiters if any(_drives(at, generator, frame, reading) for at in stack))
            if user := next(users, None):
                user.setdefault("holds", []).extend(holds)
            else:
                about = {"kind": "generator", "name": frame.f_code.co_name, "state": "to be resumed or closed"}
                yield {**about, "frames": stacks.told(stacks.places([frame])), "holds": holds}


def _suspended(running: set[int]) -> Iterator[tuple[object, FrameType]]:
    for kind, name in ("GeneratorType", "gi_frame"), ("AsyncGeneratorType", "ag_frame"):
        for each in stacks.instances("types", kind):
            frame = getattr(each, name)
            if frame and id(frame) not in running and not frame.f_code.co_filename.startswith(values.STANDARD_LIBRARY):
                yield each, frame


def _drives(frame: FrameType, generator: object, its_frame: FrameType, reading: locks.Reading) -> bool:
    """Whether it stands in a `with` or a `for` over the generator's function, and with the same arguments."""
    if frame.f_code.co_filename.startswith(values.STANDARD_LIBRARY):
        return False
    given = set(map(id, its_frame.f_locals.values()))
    return any(each is generator for each in frame.f_locals.values()) or any(
        name == its_frame.f_code.co_name and given.issuperset(map(id, arguments))
        for name, arguments in reading.entered(frame)
    )
