"""The app's source as a syntax tree, without the import of `ast`, whose name the app may have taken."""

import _ast
from _io import FileIO

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

SOURCE_BYTES = 2**20
FUNCTIONS = (_ast.FunctionDef, _ast.AsyncFunctionDef, _ast.Lambda, _ast.ClassDef)


def read(path: str) -> bytes:
    """A test may have mocked `open`."""
    with FileIO(path) as file:
        return file.read(SOURCE_BYTES)


def parse(text: bytes) -> "Any":
    """With most escapes blanked out, since Python would warn the app of each that is wrong."""
    first, *rest = text.replace(b"\\\\", b"__").split(b"\\")
    parts = ((b"\\" if each[:1] in b"'\"\r\n" else b"_") + each for each in rest)
    return compile(b"".join([first, *parts]), "", "exec", _ast.PyCF_ONLY_AST)


def _children(node: "Any") -> "Iterator[Any]":
    for name in node._fields:
        field = getattr(node, name, None)
        yield from (each for each in (field if isinstance(field, list) else [field]) if isinstance(each, _ast.AST))


def walk(node: "Any") -> "Iterator[Any]":
    """Without the functions that are defined inside."""
    for child in _children(node):
        if not isinstance(child, FUNCTIONS):
            yield child
            yield from walk(child)


def scope(node: "Any", line: int) -> "Any":
    """The innermost function whose body has the line."""
    for child in (inner for outer in (node, *walk(node)) for inner in _children(outer)):
        if isinstance(child, FUNCTIONS) and child.lineno < line <= (child.end_lineno or 0):
            return scope(child, line)
    return node
