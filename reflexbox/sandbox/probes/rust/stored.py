"""Text and B-trees, read from their memory. The toolchain's formatters read text unescaped and whole, and no tree."""

import re
from collections.abc import Iterator
from typing import Any

import lldb  # type: ignore[import-not-found]

TEXT = re.compile(r"(&(mut )?)?(str|(alloc|std)::([\w:]+::)(String|OsString|PathBuf|Path))|alloc::boxed::Box<str,.*")
TREE = re.compile(r"alloc::collections::btree::\w+::BTree(Map|Set)<")
MOST_LEVELS = 20
"""Of a tree. One that claims more has been moved away."""


def _leaves(value: Any) -> Iterator[Any]:
    plain = value.GetNonSyntheticValue()
    if plain.GetType().IsAggregateType():
        for index in range(plain.GetNumChildren()):
            yield from _leaves(plain.GetChildAtIndex(index))
    else:
        yield plain


def text_of(value: Any, most: int) -> tuple[str | None, int]:
    """Its first bytes as text, if they can be read, and its length."""
    leaves = list(_leaves(value))
    start = next((each.GetValueAsUnsigned() for each in leaves if each.GetType().IsPointerType()), 0)
    length = next((each.GetValueAsUnsigned() for each in leaves if each.GetName() in ("len", "length")), 0)
    data = value.GetProcess().ReadMemory(start, min(length, most), lldb.SBError()) if length else b""
    return None if data is None else data.decode(errors="replace"), length


def _member(value: Any, *names: str) -> Any:
    for name in names:
        value = value.GetNonSyntheticValue().GetChildMemberWithName(name)
    return value.GetNonSyntheticValue()


def tree_of(value: Any) -> tuple[int, Iterator[list[Any]]]:
    """Its length, and each key in order, with its value if it is a map."""
    is_set = value.GetTypeName().startswith("alloc::collections::btree::set")
    tree = _member(value, "map") if is_set else value
    length = _member(tree, "length").GetValueAsUnsigned()
    root = {each.GetName(): each for each in _leaves(_member(tree, "root"))} if length else {}
    if not (root and root["height"].GetValueAsUnsigned() < MOST_LEVELS):
        return length, iter(())
    return length, _walk(
        root["pointer"], root["height"].GetValueAsUnsigned(), ("keys",) if is_set else ("keys", "vals")
    )


def _walk(pointer: Any, height: int, columns: tuple[str, ...]) -> Iterator[list[Any]]:
    """A node above the leaves is a leaf with the pointers to its children after it."""
    node, size = pointer.Dereference(), pointer.GetByteSize()
    count, edges = _member(node, "len").GetValueAsUnsigned(), pointer.GetValueAsUnsigned() + node.GetByteSize()
    for index in range(count + 1):
        if height:
            edge = pointer.CreateValueFromAddress("edge", edges + index * size, pointer.GetType())
            yield from _walk(edge.GetNonSyntheticValue(), height - 1, columns)
        if index < count:
            yield [_member(node, column).GetChildAtIndex(index) for column in columns]
