"""Tokio's tasks, which no thread's stack shows while they wait.

A task's header points to a table of functions that were made for its future's type. So tasks are found by looking for
those tables' addresses in memory, whatever lists this release of Tokio keeps them in. A future that awaits is an enum,
whose variant says at which `await` it stands and holds the future that it waits for.
"""

import os
import re
import struct
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import lldb  # type: ignore[import-not-found]

from . import apart
from .frames import GUARD, TAKEN, Json, innermost, lines_of, place_of, short, text_at
from .values import variant

MOST_TASKS = 300
MOST_BYTES = 2**28
"""Of one mapping."""
MOST_VALUES = 400
"""That are looked at in one task."""
RUNNING_OR_COMPLETE = 0b11
SUSPENDED = re.compile(r".*::\{async_(fn|block)_env#\d+\}(<.*>)?::Suspend\d+$")
AWAITS = re.compile(r"\.await\b|\b(select|join|try_join)!")
LOCKING = re.compile(r"tokio::sync::(mutex|rwlock)::\{impl#\d+\}::(lock|read|write)::")


def waiters(process: Any) -> list[Json | None]:
    """None stands for a task that cannot be read."""
    starts = {}
    for each in process.GetTarget().FindGlobalFunctions("^[{]async_", 0, lldb.eMatchTypeRegex):
        starts[_polled(each.GetFunction()).GetName()] = each.GetFunction().GetStartAddress()

    def waiter(task: tuple[str, Callable[[], Any]]) -> Json:
        found: Json = {"kind": "task", "name": task[0], "frames": [], "holds": []}
        for state in _awaits(task[1](), iter(range(MOST_VALUES))):
            _add(found, state, starts)
        return found

    found = apart.each_of(waiter, list(islice(_futures(process), MOST_TASKS)))
    return [each for each in found if not each or each["frames"]]


def _futures(process: Any) -> Iterator[tuple[str, Callable[[], Any]]]:
    target = process.GetTarget()
    for thread in process:
        if blocked := [each for each in innermost(thread) if "block_on" in (each.GetFunctionName() or "")]:
            yield thread.GetName(), partial(_blocked_on, blocked)
    cells = {}
    for each in target.FindGlobalFunctions("^poll<", 0, lldb.eMatchTypeRegex):
        harness = each.GetFunction().GetBlock().GetFirstChild().GetVariables(target, True, True, False)
        if "task::raw::poll" in each.GetFunction().GetName() and harness.GetSize():
            pointer = harness[0].GetType().GetFieldAtIndex(0).GetType().GetFieldAtIndex(0).GetType()
            cells[each.GetFunction().GetStartAddress().GetLoadAddress(target)] = pointer.GetPointeeType()
    if not cells:
        return
    header = target.FindFirstType("tokio::runtime::task::core::Header")
    table = next(each for each in header.fields if each.GetName() == "vtable")
    poll = next(each for each in table.GetType().GetPointeeType().fields if each.GetName() == "poll")
    pid = process.GetProcessID()
    tables = {at - poll.GetOffsetInBytes(): cells[word] for at, word in _holding(pid, set(cells), "r--p")}
    for at, word in _holding(pid, set(tables), "rw-p"):
        address = at - table.GetOffsetInBytes()
        state = process.ReadUnsignedFromMemory(address, 8, lldb.SBError())
        if address % 64 == 0 and state and not state & RUNNING_OR_COMPLETE:  # a task starts a cache line
            yield "", partial(_stage, target, address, tables[word])


def _blocked_on(frames: list[Any]) -> Any:
    variables = (value for frame in frames for value in frame.GetVariables(True, True, False, True))
    return next((each for each in variables if "pin::Pin<" in (each.GetTypeName() or "")), lldb.SBValue())


def _stage(target: Any, address: int, kind: Any) -> Any:
    cell = target.CreateValueFromAddress("task", lldb.SBAddress(address, target), kind)
    return cell.GetChildMemberWithName("core").GetChildMemberWithName("stage")


def _holding(pid: int, words: set[int], mode: str) -> Iterator[tuple[int, int]]:
    """The addresses that hold one of these words, each with its word."""
    pattern = re.compile(b"|".join(re.escape(struct.pack("Q", word)) for word in words) or b"(?!)")
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        for span, found, *_ in map(str.split, Path(f"/proc/{pid}/maps").read_text().splitlines()):
            start, end = (int(each, 16) for each in span.split("-"))
            with suppress(OSError):
                data = os.pread(memory.fileno(), min(end - start, MOST_BYTES), start) if found == mode else b""
                for each in pattern.finditer(data):
                    yield start + each.start(), struct.unpack("Q", each[0])[0]


def _awaits(value: Any, allowance: Iterator[int]) -> list[Any]:
    """The async functions that are suspended in a future, outermost first."""
    if next(allowance, None) is None:
        return []
    value = variant(value)
    if SUSPENDED.match(name := value.GetTypeName() or ""):
        return [value, *_awaits(value.GetChildMemberWithName("__awaitee"), allowance)]
    if name.startswith("core::pin::Pin<"):
        return _awaits(_pinned(value.GetChildAtIndex(0)), allowance)
    members = (each for each in value if each.GetType().IsAggregateType()) if value.GetType().IsAggregateType() else ()
    return next(filter(None, (_awaits(each, allowance) for each in members)), [])


def _pinned(pointer: Any) -> Any:
    """The type of a `dyn Future` is that which its `poll` takes."""
    if not (table := pointer.GetChildMemberWithName("vtable")).IsValid() or pointer.GetType().IsPointerType():
        return pointer.Dereference()
    target = pointer.GetTarget()
    poll = target.GetProcess().ReadPointerFromMemory(table.GetValueAsUnsigned() + 24, lldb.SBError())
    address = lldb.SBAddress(pointer.GetChildAtIndex(0).GetValueAsUnsigned(), target)
    return target.CreateValueFromAddress("future", address, _polled(target.ResolveLoadAddress(poll).GetFunction()))


def _polled(function: Any) -> Any:
    """The type of the future that it takes, pinned."""
    pin = function.GetType().GetFunctionArgumentTypes().GetTypeAtIndex(0)
    return pin.GetFieldAtIndex(0).GetType().GetPointeeType()


def _add(waiter: Json, state: Any, starts: dict[str, Any]) -> None:
    if locking := LOCKING.match(state.GetTypeName()):
        taken = waiter["frames"] and TAKEN.search(text_at(waiter["frames"][0]))
        key = state.GetChildMemberWithName("self").GetValueAsUnsigned()
        name = taken[1] if taken else "a lock"
        waiter.setdefault("waits", {"key": key, "name": name, "lock": 1, "shared": locking[2] == "read"})
    if state.GetTypeName().startswith("tokio::"):
        waiter["frames"].insert(0, {"file": "tokio", "line": 0, "function": short(state.GetTypeName())})
    elif place := _place(state, starts):
        waiter["frames"].insert(0, place)
        waiter["idle"] = "JoinHandle<" in (state.GetChildMemberWithName("__awaitee").GetTypeName() or "")
        waiter["holds"] += _guards(state, place)


def _place(state: Any, starts: dict[str, Any]) -> Json | None:
    """LLDB does not tell the line of a variant. They are numbered as the function's awaits are."""
    future, _, turn = state.GetTypeName().rpartition("::Suspend")
    if future not in starts:
        return None
    start = place_of(starts[future].GetLineEntry())
    line = next(islice(_await_lines(start), int(turn), None), start["line"])
    return start | {"line": line, "function": short(future)}


def _await_lines(start: Json) -> Iterator[int]:
    """Less those of the async blocks inside, which are futures of their own."""
    depth = 0
    for number, text in enumerate(lines_of(start["file"])[start["line"] - 1 :], start["line"]):
        for token in re.finditer(rf"//.*|\basync (move )?\{{|[{{}}]|{AWAITS.pattern}", text):
            if depth or (token[0].startswith("async") and number > start["line"]):
                depth += token[0].endswith("{") - (token[0] == "}")
            elif AWAITS.match(token[0]):
                yield number


def _guards(state: Any, here: Json) -> Iterator[Json]:
    before = lines_of(here["file"])[: here["line"]]
    for each in state:
        if kind := GUARD.match(each.GetTypeName() or ""):
            named = re.compile(rf"\blet (mut )?{each.GetName()}\b|\bdrop\({each.GetName()}\)")
            line = max((number for number, text in enumerate(before, 1) if named.search(text)), default=0)
            if line and (taken := TAKEN.search(before[line - 1])):
                key = (each.GetChildMemberWithName("lock") or each.GetChildMemberWithName("s")).GetValueAsUnsigned()
                yield {"file": here["file"], "line": line, "key": key, "name": taken[1], "shared": kind[2] == "Read"}
