"""Python's locks do not know who holds them. A frame's source does: the `with` blocks that it stands in."""

import _ast

from .syntax import parse, read, scope, walk
from .values import fields_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import FrameType
    from typing import Any

KINDS = ("lock", "semaphore", "condition", "mutex", "locktype")
WITHS, FORS = (_ast.With, _ast.AsyncWith), (_ast.For, _ast.AsyncFor)
PAIR = ("acquire", "release")
TIMEOUT_AT = {"join": 0, "result": 0, "wait": 0, "acquire": 1}
ENTERS = ("enter_context", "enter_async_context")


def resolve(node: "Any", frame: "FrameType") -> "Any":
    """The value of names, fields and items, or None. None of the app's code runs."""
    if isinstance(node, _ast.Constant):
        return node.value
    if type(node).__name__ == "Index":  # around an item's key, in Python 3.8
        return resolve(node.value, frame)
    if isinstance(node, _ast.Name):
        return frame.f_locals.get(node.id, frame.f_globals.get(node.id))
    if isinstance(node, _ast.Attribute):
        owner = resolve(node.value, frame)
        kinds = (owner if issubclass(type(owner), type) else type(owner)).__mro__
        stores = [fields_of(owner), *map(vars, kinds)]
        return next((store[node.attr] for store in stores if node.attr in store), None)
    if isinstance(node, _ast.Subscript):
        owner, index = resolve(node.value, frame), resolve(node.slice, frame)
        if issubclass(type(owner), dict) and type(index) in (str, int):
            return dict.get(owner, index)
        if type(owner) in (list, tuple) and type(index) is int and -len(owner) <= index < len(owner):
            return owner[index]
    return None


def is_lock(value: object) -> bool:
    return type(value).__name__.lower().endswith(KINDS)


def inner(lock: "Any") -> "Any":
    """A condition is its lock, and so is a project's own class around one."""
    found = [each for each in fields_of(lock).values() if is_lock(each)]
    return inner(found[0]) if len(found) == 1 and "Semaphore" not in type(lock).__name__ else lock


def key(lock: object) -> "int | str":
    """One of `multiprocessing` has its name in every process, or else its address in every fork."""
    itself = inner(lock)
    return f"/{itself.name or id(itself)}" if type(itself).__module__ == "_multiprocessing" else id(itself)


def _method(node: "Any") -> str:
    return node.func.attr if isinstance(node, _ast.Call) and isinstance(node.func, _ast.Attribute) else ""


class Reading:
    """Of the frames' source. Each file is parsed once, and each line is looked up once."""

    def __init__(self) -> None:
        self._files: dict[str, Any] = {}
        self._lines: dict[tuple[str, int], Line] = {}

    def holds(self, frame: "FrameType") -> "Iterator[dict[str, Any]]":
        """What the frame has entered or acquired, and what it is to release for another."""
        line = self._at(frame)
        for node, about in line.taken.values():
            is_refused = resolve(line.outcomes.get(node), frame) is False
            yield from () if is_refused else _held(resolve(node, frame), about)
        for node, items, about in line.turns:
            every, current = resolve(items, frame), resolve(node, frame)
            for each in every if type(every) in (list, tuple) else ():
                if each is current:
                    break
                yield from _held(each, about)

    def used(self, frame: "FrameType") -> "Iterator[tuple[object, str, str]]":
        """What the frame's line enters, awaits, calls or calls a method of: the object, its name, and the method."""
        for node, name, method in self._at(frame).used:
            if (value := resolve(node, frame)) is not None:
                yield value, name, method

    def entered(self, frame: "FrameType") -> "Iterator[tuple[str, list[object]]]":
        """The calls that head the `with` and `for` blocks in which it stands: the name, and the known arguments."""
        for call in self._at(frame).entered:
            given = (resolve(each, frame) for each in call.args if not isinstance(each, _ast.Constant))
            yield _method(call) or getattr(call.func, "id", ""), [each for each in given if each is not None]

    def is_timed(self, frame: "FrameType") -> bool:
        return any(type(resolve(each, frame)) in (int, float) for each in self._at(frame).timeouts)

    def _at(self, frame: "FrameType") -> "Line":
        place = file, line = frame.f_code.co_filename, frame.f_lineno or 0
        if file not in self._files:
            try:
                text = read(file)
                self._files[file] = parse(text), text.splitlines()
            except (OSError, SyntaxError, ValueError):
                self._files[file] = None
        if place not in self._lines:
            self._lines[place] = Line(self._files[file], file, line)
        return self._lines[place]


def _held(value: object, about: "dict[str, Any]") -> "Iterator[dict[str, Any]]":
    if is_lock(value) or inner(value) is not value:
        yield {"key": key(value), "type": type(value).__name__, "counts": "Semaphore" in type(value).__name__, **about}


class Line:
    """What its function's source says of one line, as nodes of the syntax tree."""

    def __init__(self, parsed: "Any", file: str, line: int) -> None:
        self.taken: dict[str, tuple[Any, dict[str, Any]]] = {}
        self.used: list[tuple[Any, str, str]] = []
        self.turns: list[tuple[Any, Any, dict[str, Any]]] = []
        """Of a loop that acquires each of its items."""
        self.outcomes: dict[Any, Any] = {}
        """The variable that tells whether a lock was got."""
        self.entered: list[Any] = []
        self.timeouts: list[Any] = []
        self._file, self._line = file, line
        self._refused: list[Any] = []
        self._loops: dict[str, Any] = {}
        tree, text = parsed or (None, [])
        self._text: list[bytes] = text
        nodes = list(walk(scope(tree, line))) if tree else []
        self._calls = {(self._name(each.func.value), _method(each)) for each in nodes if _method(each) in PAIR}
        for node in nodes:
            self._read(node, getattr(node, "lineno", 0), getattr(node, "end_lineno", 0))

    def _name(self, node: "Any") -> str:
        return str(self._text[node.lineno - 1][node.col_offset : node.end_col_offset].decode(errors="replace"))

    def _about(self, node: "Any", **more: object) -> "dict[str, Any]":
        return {"name": self._name(node), "file": self._file, "line": node.lineno, **more}

    def _has(self, statements: "list[Any]") -> bool:
        return bool(statements) and statements[0].lineno <= self._line <= statements[-1].end_lineno

    def _read(self, node: "Any", first: int, last: int) -> None:
        is_here = first <= self._line <= last
        if isinstance(node, WITHS) and is_here:
            for item in (item.context_expr for item in node.items):
                if self._line >= node.body[0].lineno > first:
                    self.taken[self._name(item)] = item, self._about(item)
                    if isinstance(item, _ast.Call):
                        self.entered.append(item)
                else:
                    self.used.append((item, self._name(item), "acquire"))
        elif isinstance(node, FORS) and self._has(node.body):
            if isinstance(node.iter, _ast.Call):
                self.entered.append(node.iter)
            self._loops[self._name(node.target)] = node.iter
        elif isinstance(node, (_ast.If, _ast.While)):
            test: Any = node.test
            is_negated = isinstance(getattr(test, "op", None), _ast.Not)
            if self._has(node.body if is_negated else node.orelse):
                self._refused.append(test.operand if is_negated else test)
        elif isinstance(node, _ast.Assign) and _method(node.value) == "acquire":
            self.outcomes[node.value.func.value] = node.targets[0]  # type: ignore[attr-defined]
        elif isinstance(node, _ast.Await) and is_here:
            awaited: Any = node.value
            awaited = awaited.args[0] if _method(awaited) in ("shield", "wait_for") and awaited.args else awaited
            self.used.append((awaited, self._name(awaited), "await"))
        elif isinstance(node, _ast.Call) and isinstance(node.func, _ast.Name) and is_here:
            self.used.append((node.func, self._name(node.func), "call"))
        elif _method(node) and node not in self._refused:
            self._read_call(node, is_here, last < self._line)

    def _read_call(self, call: "Any", is_here: bool, is_past: bool) -> None:
        is_entry = _method(call) in ENTERS and bool(call.args)
        owner, method = (call.args[0], "acquire") if is_entry else (call.func.value, _method(call))
        name = self._name(owner)
        if is_here:
            self.used.append((owner, name, method))
            if method in TIMEOUT_AT:
                self.timeouts += [each.value for each in call.keywords if each.arg == "timeout"]
                self.timeouts += call.args[TIMEOUT_AT[method] :][:1]
            if method == "acquire" and name in self._loops:
                self.turns.append((owner, self._loops[name], self._about(owner, loose=1)))
        elif is_past and method == "acquire":
            self.taken[name] = owner, self._about(owner, loose=not is_entry and (name, "release") not in self._calls)
        elif is_past and method == "release":
            self.taken.pop(name, None)
        elif method == "release" and (name, "acquire") not in self._calls:
            self.taken.setdefault(name, (owner, {"name": name, "given": 1}))
