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
from .frames import AWAITS, GUARD, TAKEN, Json, innermost, lines_of, place_of, short, text_at
from .values import variant

MOST_TASKS = 300
MOST_BYTES = 2**28
"""Of one mapping."""
MOST_VALUES = 400
"""That are looked at in one task."""
RUNNING_OR_COMPLETE = 0b11
SUSPENDED = re.compile(r".*::\{async_(fn|block)_env#\d+\}(<.*>)?::Suspend\d+$")
LOCKING = re.compile(r"tokio::sync::(mutex|rwlock)::\{impl#\d+\}::(lock|read|write)::")


class Tasks:
    """What the program's debug information tells of them is read once."""

    def __init__(self, process: Any) -> None:
        self._process, target = process, process.GetTarget()
        functions = (each.GetFunction() for each in target.FindGlobalFunctions("^[{]async_", 0, lldb.eMatchTypeRegex))
        self._starts = {_polled(each).GetName(): each.GetStartAddress() for each in functions}
        self._tables: dict[int, Any] = {}
        """By the address of its table of functions, each kind of task's type."""
        if cells := _cells(target):
            header = target.FindFirstType("tokio::runtime::task::core::Header")
            self._table = next(each for each in header.fields if each.GetName() == "vtable")
            poll = next(each for each in self._table.GetType().GetPointeeType().fields if each.GetName() == "poll")
            found = _holding(process.GetProcessID(), set(cells), "r--p")
            self._tables = {at - poll.GetOffsetInBytes(): cells[word] for at, word in found}

    def waiters(self) -> list[Json | None]:
        """One for each branch of a `select!` or a `join!`. None stands for a task that cannot be read."""
        found = apart.each_of(self._branches, list(islice(self._futures(), MOST_TASKS)))
        return [each for branches in found for each in ([None] if branches is None else branches)]

    def _branches(self, task: tuple[str, Callable[[], Any]]) -> list[Json]:
        found: list[Json] = []
        for states in _awaits(task[1](), iter(range(MOST_VALUES))):
            found.append({"kind": "task", "name": task[0], "frames": [], "holds": []})
            for state in states:
                _add(found[-1], state, self._starts)
        return [each for each in found if each["frames"]]

    def _futures(self) -> Iterator[tuple[str, Callable[[], Any]]]:
        process = self._process
        for thread in process:
            if blocked := [each for each in innermost(thread) if "block_on" in (each.GetFunctionName() or "")]:
                yield thread.GetName(), partial(_blocked_on, blocked)
        for at, word in _holding(process.GetProcessID(), set(self._tables), "rw-p") if self._tables else ():
            address = at - self._table.GetOffsetInBytes()
            state = process.ReadUnsignedFromMemory(address, 8, lldb.SBError())
            if address % 64 == 0 and state and not state & RUNNING_OR_COMPLETE:  # a task starts a cache line
                yield "", partial(_stage, process.GetTarget(), address, self._tables[word])


def _cells(target: Any) -> dict[int, Any]:
    """By the address of the function that polls it, each kind of task's type."""
    cells = {}
    for each in target.FindGlobalFunctions("^poll<", 0, lldb.eMatchTypeRegex):
        harness = each.GetFunction().GetBlock().GetFirstChild().GetVariables(target, True, True, False)
        if "task::raw::poll" in each.GetFunction().GetName() and harness.GetSize():
            pointer = harness[0].GetType().GetFieldAtIndex(0).GetType().GetFieldAtIndex(0).GetType()
            cells[each.GetFunction().GetStartAddress().GetLoadAddress(target)] = pointer.GetPointeeType()
    return cells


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


def _awaits(value: Any, allowance: Iterator[int]) -> list[list[Any]]:
    """For each branch of a future, the async functions that are suspended in it, outermost first."""
    if next(allowance, None) is None:
        return []
    value = variant(value)
    if SUSPENDED.match(name := value.GetTypeName() or ""):
        awaited = value.GetChildMemberWithName("__awaitee")
        is_several = (awaited.GetTypeName() or "").partition("<")[0].endswith("PollFn")
        branches = [each for member in value if member.GetName() == "futures" for each in member] if is_several else []
        ways = [way for each in branches or [awaited] for way in _awaits(each, allowance)]
        return [[value, *way] for way in ways or [[]]]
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
    if state.GetTypeName().startswith("tokio::sync::semaphore::"):
        waiter.setdefault("waits", {"type": "a permit of a Semaphore"})
    if state.GetTypeName().startswith("tokio::"):
        waiter["idle"] = waiter.get("idle") or "::accept::" in state.GetTypeName()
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
