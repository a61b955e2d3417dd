"""Python's locks do not know who holds them. A frame's source does: the `with` blocks that it stands in."""

import _ast

from .values import fields_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import FrameType
    from typing import Any

KINDS = ("lock", "semaphore", "condition", "mutex", "locktype")
FUNCTIONS = (_ast.FunctionDef, _ast.AsyncFunctionDef, _ast.Lambda, _ast.ClassDef)
WITHS = (_ast.With, _ast.AsyncWith)


def _children(node: "Any") -> "Iterator[Any]":
    for name in node._fields:
        field = getattr(node, name, None)
        yield from (each for each in (field if isinstance(field, list) else [field]) if isinstance(each, _ast.AST))


def _walk(node: "Any") -> "Iterator[Any]":
    """Without the functions that are defined inside."""
    for child in _children(node):
        if not isinstance(child, FUNCTIONS):
            yield child
            yield from _walk(child)


def _scope(node: "Any", line: int) -> "Any":
    """The innermost function whose body has the line."""
    for child in (inner for outer in (node, *_walk(node)) for inner in _children(outer)):
        if isinstance(child, FUNCTIONS) and child.lineno < line <= (child.end_lineno or 0):
            return _scope(child, line)
    return node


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


def key(lock: object) -> int:
    """A condition is its lock, and so is a project's own class around one."""
    inner = [each for each in fields_of(lock).values() if is_lock(each)]
    return key(inner[0]) if len(inner) == 1 and "Semaphore" not in type(lock).__name__ else id(lock)


def _method(node: "Any") -> str:
    return node.func.attr if isinstance(node, _ast.Call) and isinstance(node.func, _ast.Attribute) else ""


class Reading:
    """Of the frames' source. Each file is parsed once, and each line is looked up once."""

    def __init__(self) -> None:
        self._files: dict[str, Any] = {}
        self._lines: dict[tuple[str, int], Any] = {}

    def taken(self, frame: "FrameType") -> "Iterator[tuple[object, str, int]]":
        """What the frame has entered or acquired: the object, its name, and the line."""
        for node, name, line in self._at(frame)[0]:
            if (value := resolve(node, frame)) is not None and (is_lock(value) or key(value) != id(value)):
                yield value, name, line

    def used(self, frame: "FrameType") -> "Iterator[tuple[object, str, str]]":
        """What the frame's line enters, awaits, calls or calls a method of: the object, its name, and the method."""
        for node, name, method in self._at(frame)[1]:
            if (value := resolve(node, frame)) is not None:
                yield value, name, method

    def _at(self, frame: "FrameType") -> "Any":
        place = file, line = frame.f_code.co_filename, frame.f_lineno or 0
        if file not in self._files:
            try:
                with open(file, "rb") as source:
                    text = source.read()
                self._files[file] = compile(text, file, "exec", _ast.PyCF_ONLY_AST), text.splitlines()
            except (OSError, SyntaxError, ValueError):
                self._files[file] = None
        if place not in self._lines:
            self._lines[place] = _read(self._files[file], line) if self._files[file] else ([], [])
        return self._lines[place]


def _read(parsed: "Any", line: int) -> "Any":
    tree, lines = parsed

    def name(node: "Any") -> str:
        return str(lines[node.lineno - 1][node.col_offset : node.end_col_offset].decode(errors="replace"))

    taken, used = {}, []
    for node in _walk(_scope(tree, line)):
        first, last = getattr(node, "lineno", 0), getattr(node, "end_lineno", 0)
        if isinstance(node, WITHS) and first <= line <= last:
            for item in (item.context_expr for item in node.items):
                if line >= node.body[0].lineno > first:
                    taken[name(item)] = item, name(item), first
                else:
                    used.append((item, name(item), "acquire"))
        elif isinstance(node, _ast.Await) and first <= line <= last:
            awaited: Any = node.value
            awaited = awaited.args[0] if _method(awaited) in ("shield", "wait_for") and awaited.args else awaited
            used.append((awaited, name(awaited), "await"))
        elif isinstance(node, _ast.Call) and isinstance(node.func, _ast.Name) and first <= line <= last:
            used.append((node.func, name(node.func), "call"))
        elif method := _method(node):
            owner = node.func.value
            if first <= line <= last:
                used.append((owner, name(owner), method))
            elif last < line and method == "acquire":
                taken[name(owner)] = owner, name(owner), first
            elif last < line and method == "release":
                taken.pop(name(owner), None)
    return list(taken.values()), used
