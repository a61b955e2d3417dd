"""A frame's locals are read when its error is reported. By then a handler or a `finally` may have changed some."""

from __future__ import annotations

import _ast

from .syntax import parse, read, scope, walk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import FrameType
    from typing import Any

LOOPS = (_ast.For, _ast.AsyncFor, _ast.While)
CHANGES = {"append", "add", "clear", "pop", "popleft", "remove", "discard", "update", "extend", "close", "rollback"}


_known: dict[tuple[str, int, int], set[str]] = {}


def changed(frame: FrameType, line: int) -> set[str]:
    """The names that it may have changed since it raised at this line."""
    key = frame.f_code.co_filename, line, frame.f_lineno or line
    try:
        if key not in _known:
            _known[key] = _between(*key, frame.f_code.co_firstlineno)
    except Exception:  # such as a tree too deep to walk, which must not cost the report
        return set()
    return _known[key]


def _between(file: str, line: int, now: int, start: int) -> set[str]:
    text = read(file)
    if not any(b"try:" in each for each in text.splitlines()[start - 1 : line]):
        return set()
    parts = _since(list(walk(scope(parse(text), line))), line, now)
    return {name for part in parts for each in (part, *walk(part)) if (name := _changed_by(each))}


def _has(statements: list[Any], line: int) -> bool:
    return bool(statements) and statements[0].lineno <= line <= statements[-1].end_lineno


def _since(nodes: list[Any], line: int, now: int) -> Iterator[Any]:
    """The statements that may have run between the two lines."""
    tries = [each for each in nodes if isinstance(each, _ast.Try) and _has(each.body, line)]
    for block in tries:
        handling = [each for each in block.handlers if _has([each], now)]
        yield from (each for handler in handling for each in handler.body if each.end_lineno < now)  # type: ignore[operator]
        yield from block.finalbody if now == line or _has(block.finalbody, now) else ()
    if tries and not _has(tries[:1], now):  # it has dealt with the error, and kept it
        yield from (each for each in nodes if isinstance(each, LOOPS) and _has([each], line))
        yield from (each for each in nodes if isinstance(each, _ast.stmt) and line < each.lineno < now)


def _changed_by(node: Any) -> str | None:
    if isinstance(node, _ast.Call) and getattr(node.func, "attr", "") in CHANGES:
        node = node.func
    elif not isinstance(getattr(node, "ctx", None), (_ast.Store, _ast.Del)):
        return None
    while isinstance(node, (_ast.Attribute, _ast.Subscript)):
        node = node.value
    return getattr(node, "id", None)
