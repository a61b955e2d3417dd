"""Text and B-trees, read from their memory. The toolchain's formatters read text unescaped and whole, and no tree."""

import re
from collections.abc import Iterator
from typing import Any

import lldb  # type: ignore[import-not-found]

OWNER = r"alloc::(boxed::Box|rc::Rc|sync::Arc)<"
TEXT = re.compile(rf"(&(mut )?)?(str|(alloc|std)::([\w:]+::)(String|OsString|PathBuf|Path))|{OWNER}str,.*")
SLICE = re.compile(rf"{OWNER}\[|bytes::bytes(_mut)?::Bytes")
"""A pointer and a length, for which there is no formatter."""
COUNTED = re.compile(r"alloc::(rc::Rc|sync::Arc)<")
TREE = re.compile(r"alloc::collections::btree::\w+::BTree(Map|Set)<")
MOST_LEVELS = 20
"""Of a tree. One that claims more has been moved away."""


def kind_of(value: Any) -> str:
    """Its type's name. LLDB calls an `Arc<str>` or an `Rc<[T]>` after one item, and only the pointer in it tells."""
    kind = str(value.GetTypeName() or "")
    if value.GetType().IsArrayType():  # which LLDB names as C does, so that it starts like its items' type
        return f"[{kind}]"
    if counted := COUNTED.match(kind):
        pointer = value.GetNonSyntheticValue().GetChildAtIndex(0).GetNonSyntheticValue().GetChildAtIndex(0)
        if held := re.fullmatch(r"\*const [\w:]+<(str|\[.*\]) ?>", pointer.GetTypeName() or ""):
            return f"{counted[0]}{held[1]}, _>"
    return kind


def _leaves(value: Any) -> Iterator[Any]:
    plain = value.GetNonSyntheticValue()
    if plain.GetType().IsAggregateType():
        for index in range(plain.GetNumChildren()):
            yield from _leaves(plain.GetChildAtIndex(index))
    else:
        yield plain


def extent(value: Any) -> tuple[Any, int]:
    """Of a text or a `SLICE`, the pointer to its first item, and its length."""
    leaves = list(_leaves(value))
    pointer = next((each for each in leaves if each.GetType().IsPointerType()), None)
    if pointer and COUNTED.match(value.GetTypeName() or ""):  # the items come after the two counts
        pointer = pointer.Dereference().GetNonSyntheticValue().GetChildAtIndex(2).AddressOf()
    return pointer, next((each.GetValueAsUnsigned() for each in leaves if each.GetName() in ("len", "length")), 0)


def item_at(pointer: Any, index: int) -> Any:
    kind = pointer.GetType().GetPointeeType()
    return pointer.CreateValueFromAddress(f"[{index}]", pointer.GetValueAsUnsigned() + index * kind.GetByteSize(), kind)


def text_of(value: Any, most: int) -> tuple[str | None, int]:
    """Its first bytes as text, if they can be read, and its length."""
    pointer, length = extent(value)
    start = pointer.GetValueAsUnsigned() if pointer else 0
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
