"""Rust's values as short text. It needs the toolchain's formatters for strings and collections."""

import re
from collections.abc import Iterator
from typing import Any

import lldb  # type: ignore[import-not-found]

from .frames import Json

LOCALS = 30
ITEMS, DEPTH, BYTES = 8, 3, 100
MOST_PARTS = 80
"""Of one variable."""
TEXT = re.compile(r"(&(mut )?)?(str|(alloc|std)::([\w:]+::)(String|OsString|PathBuf|Path))")
SEQUENCE = re.compile(r"&(mut )?\[|(alloc|std)::[\w:]+::(Vec|VecDeque|HashMap|HashSet)<")
OF_BYTES = re.compile(r"&(mut )?\[u8\]|alloc::vec::Vec<(u8|unsigned char),")
UNTOLD = re.compile(r"core::marker::Phantom|alloc::alloc::Global")


def variant(value: Any) -> Any:
    """What an enum now is, or any other value itself. The variant that fills a niche has no discriminant."""
    plain, found = value.GetNonSyntheticValue(), None
    variants = next((each.GetType() for each in plain.GetType().fields if each.GetName() == "$variants$"), None)
    for each in variants.fields if variants else ():
        *marks, member = each.GetType().fields
        if not marks or each.GetName() == f"$variant${_discriminant(plain, marks[0])}":
            found = member.GetType()
            if marks:
                break
    return plain.CreateChildAtOffset("variant", 0, found) if found else value


def _discriminant(enum: Any, mark: Any) -> int:
    """LLDB gives its offset in bytes as the width of a bit field, and keeps 32 bits of its value."""
    offset = mark.GetOffsetInBytes() or mark.GetBitfieldSizeInBits()
    data = enum.GetData().ReadRawData(lldb.SBError(), offset, mark.GetType().GetByteSize())
    return int.from_bytes(data or b"", "little") % 2**32


def _shown(value: Any, depth: int, allowance: Iterator[int]) -> str:
    """Only text is asked for its summary. That of anything else holds all that is beneath it, and may never end."""
    kind = value.GetTypeName() or ""
    if next(allowance, None) is None:
        return "…"
    if TEXT.fullmatch(kind):
        return value.GetSummary() or "…"
    if value.GetType().IsPointerType():
        return _shown(value.Dereference(), depth, allowance)
    if plain := value.GetValue():
        return _scalar(value, plain)
    chosen = variant(value)
    chosen.SetPreferSyntheticValue(True)
    if OF_BYTES.match(kind):
        return _bytes(chosen)
    name = re.sub(r"^\(.*", "", _less_generics(chosen.GetTypeName() or "")).rpartition("::")[2]
    members = map(chosen.GetChildAtIndex, range(chosen.GetNumChildren(ITEMS + 1)))
    fields = {each.GetName() or "": each for each in members if not UNTOLD.match(each.GetTypeName() or "")}
    if "vtable" in fields and "dyn " in kind:
        return _less_generics(kind[kind.index("dyn ") :]).rpartition("::")[2].rstrip(">)").join(("<dyn ", ">"))
    below = depth - (len(fields) > 1)  # a wrapper, such as `Some`, is no level of its own
    shown = [_shown(each, below, allowance) for each in list(fields.values())[: ITEMS if below >= 0 else 0]]
    items = shown + ["…"] * (len(shown) < len(fields))
    if SEQUENCE.match(kind) or value.GetType().IsArrayType():
        return f"[{', '.join(items)}]"
    if all(each.strip("_[]").isdecimal() for each in fields):
        return name + (f"({', '.join(items)})" if items or not name else "")
    return f"{name} {{ {', '.join([*map('{}: {}'.format, fields, shown), *items[len(shown) :]])} }}"


def _bytes(sequence: Any) -> str:
    count = sequence.GetNumChildren(BYTES + 1)
    data = bytes(sequence.GetChildAtIndex(index).GetValueAsUnsigned() % 256 for index in range(min(count, BYTES)))
    return f'b"{repr(data)[2:-1]}{"…" * (count > BYTES)}"'


def _scalar(value: Any, plain: str) -> str:
    """LLDB shows a byte as a character, and a character as a number."""
    if plain.startswith("U+"):
        return repr(chr(value.GetValueAsUnsigned() % 0x110000))
    if plain.startswith("'"):
        return str(value.GetValueAsUnsigned() if value.GetTypeName().startswith("u") else value.GetValueAsSigned())
    return plain


def _less_generics(name: str) -> str:
    while (shorter := re.sub(r"<[^<>]*>", "", name)) != name:
        name = shorter
    return name


def locals_of(frame: Any) -> list[Json]:
    """A name that is bound again hides the first."""
    named = {each.GetName(): each for each in frame.GetVariables(True, True, False, True) if each.GetName()}
    return [{"name": name, "value": _shown(value, DEPTH, iter(range(MOST_PARTS)))} for name, value in list(named.items())[:LOCALS]]
