"""Rust's values as short text. It needs the toolchain's formatters for most collections."""

import ctypes
import json
import os
import re
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any

import lldb  # type: ignore[import-not-found]

from . import apart, lifetimes
from .frames import Json
from .stored import SLICE, TEXT, TREE, extent, item_at, kind_of, text_of, tree_of

LOCALS = 30
ITEMS, DEPTH, BYTES = 8, 3, 100
CHARACTERS = 1000
"""Of a text that is no part of something else."""
LINE = 200
OS_ERROR = 2
"""The tag, in the lowest bits of an `io::Error`, that says that the highest are a code."""
MOST_PARTS = 80
"""Of one variable, or of each of its own members."""
SEQUENCE = re.compile(r"&(mut )?\[|(alloc|std)::[\w:]+::(Vec|VecDeque|HashMap|HashSet)<")
OF_BYTES = re.compile(r"&(mut )?\[u8\]|alloc::vec::Vec<(u8|unsigned char),|\[(u8|unsigned char) ?\[\d+\]\]")
WRAPPER = re.compile(
    r"((core|alloc|std)::(cell|sync|ptr|mem|num|pin|rc)|(tokio::sync|lock_api)::(mutex|rwlock)|tokio::\S+::unsafe_cell)::"
)
CONTENTS = ("data", "lock", "c", "mutex", "rwlock")
"""The field that leads to what one of those holds."""
ITERATOR = re.compile(r"(?:core|alloc|std)::[\w:]+::(\w*Iter(?:Mut)?|Drain|Keys|Values(?:Mut)?)\b")
"""Its pointers may lie past the end."""
FLAG = re.compile(r"core::sync::atomic::Atomic(Bool|<bool>)")
UNTOLD = re.compile(r"core::marker::Phantom|alloc::alloc::Global")
MADE_UP = re.compile(r"core::(panicking::AssertKind|result::Result<core::convert::Infallible|task::wake::Context)")
"""The types of the variables that `assert_eq!`, `?` and `async` make."""


def variants_of(kind: Any) -> tuple[dict[str, Any], tuple[Any, int] | None]:
    """An enum's, and its discriminant's type and offset. `$variant$` fills a niche, and has no discriminant."""
    variants = (each.GetType() for each in kind.fields if each.GetName() == "$variants$")
    named = [(each.GetName(), each.GetType().fields) for union in variants for each in union.fields]
    if len(parts := dict(named)) < len(named):  # LLDB reads every discriminant of 128 bits as 16
        parts = {f"$variant${index}": members for index, (_, members) in enumerate(named)}
    mark = next((members[0] for members in parts.values() if len(members) > 1), None)
    # LLDB gives its offset in bytes as the width of a bit field.
    placed = (mark.GetType(), mark.GetOffsetInBytes() or mark.GetBitfieldSizeInBits()) if mark else None
    return {name: members[-1].GetType() for name, members in parts.items()}, placed


def variant(value: Any) -> Any:
    """What an enum now is, or any other value itself."""
    plain = value.GetNonSyntheticValue()
    kinds, mark = variants_of(plain.GetType())
    found = kinds.get("$variant$")
    if mark:
        kind, offset = mark
        number = int.from_bytes(
            plain.GetData().ReadRawData(lldb.SBError(), offset, kind.GetByteSize()) or b"", "little"
        )
        if not (found and number < 2**63 and _has_capacity(found, offset)):
            found = kinds.get(f"$variant${number % 2**32}", found)  # LLDB keeps 32 bits of it
    return plain.Cast(found) if found else value


def opened(value: Any) -> Any:
    """Its variant, with the members that the toolchain's formatters give. They take an array of slices for a slice."""
    if value.GetType().IsArrayType():
        return value.GetNonSyntheticValue()
    (chosen := variant(value)).SetPreferSyntheticValue(True)
    return chosen


def _has_capacity(kind: Any, offset: int) -> bool:
    """That of a `Vec` or `String` at this offset, whose niche is the numbers with the highest bit set."""
    inside = ((each.GetType(), offset - each.GetOffsetInBytes()) for each in kind.fields)
    return kind.GetName().endswith(("::UsizeNoHighBit", "raw_vec::Cap")) or any(
        0 <= at < member.GetByteSize() and _has_capacity(member, at) for member, at in inside
    )


def _shown(value: Any, depth: int, allowance: Iterator[int]) -> str:
    """No value is asked for its summary, which holds all that is beneath it and may never end."""
    kind = kind_of(value)
    if next(allowance, None) is None:
        return "…"
    if TEXT.fullmatch(kind):
        return quoted(value, CHARACTERS if depth >= DEPTH else BYTES)
    if value.GetType().IsPointerType():
        is_null = not value.GetNonSyntheticValue().GetValueAsUnsigned()
        return "null" if is_null else _shown(value.Dereference(), depth, allowance)
    if TREE.match(kind):
        length, entries = tree_of(value)
        rows = [_items(each, depth, allowance) for each in islice(entries, ITEMS if depth > 0 else 0)]
        return _listed([f"({', '.join(each)})" if each[1:] else each[0] for each in rows], length)
    if plain := value.GetValue():
        return _scalar(value, plain)
    if iterator := ITERATOR.match(kind):
        return f"<{iterator[1]}>"
    if SLICE.match(kind):
        return _slice(value.GetNonSyntheticValue(), depth, allowance)
    if kind == "std::io::error::Error" and (bits := value.GetData().uint64s[0]) % 4 == OS_ERROR:
        return f"Os {{ code: {bits >> 32}, message: {json.dumps(os.strerror(bits >> 32 & 0xFFFF))} }}"
    if FLAG.match(kind):
        return str(any(value.GetData().uint8s[:1])).lower()
    chosen = opened(value)
    if OF_BYTES.match(kind):
        return _bytes(list(map(chosen.GetChildAtIndex, range(chosen.GetNumChildren(BYTES + 1)))))
    members = map(chosen.GetChildAtIndex, range(chosen.GetNumChildren(ITEMS + 1)))
    fields = {each.GetName(): each for each in members if each.GetName() and not UNTOLD.match(each.GetTypeName() or "")}
    if SEQUENCE.match(kind) or value.GetType().IsArrayType():
        items = _items(list(fields.values()), depth, allowance)
        return _listed([] if items == ["…"] else items[:ITEMS], chosen.GetNumChildren())
    if "vtable" in fields and (trait := re.search(r"dyn (?:\w+::)*(\w+)", kind)):
        return f"<dyn {trait[1]}>"
    if not (fields or chosen.GetType().IsAggregateType()):  # its memory cannot be read
        return "…"
    if chosen is value and (held := wrapped(value)):
        return _shown(held, depth, allowance)
    items = _items(list(fields.values()), depth, allowance)
    name = re.sub(r"^\(.*", "", less_generics(chosen.GetTypeName() or "")).rpartition("::")[2]
    if name in ("Ok", "Err", "Some") and not fields and kind.startswith("core::"):  # LLDB leaves out a `()`
        return f"{name}(())"
    if all(each.strip("_").isdecimal() for each in fields):
        return name + (f"({', '.join(items)})" if items or not name else "")
    return f"{name} {{ {'…' if items == ['…'] else ', '.join(map('{}: {}'.format, fields, items))} }}"


def wrapped(value: Any) -> Any:
    """What a counter, a cell, a lock or their like holds. None for any other value."""
    if not WRAPPER.match(kind := kind_of(value)) or TEXT.fullmatch(kind) or SLICE.match(kind):
        return None
    if kind.startswith(("core::mem::maybe_uninit", "core::cell::Ref")):
        return value.GetNonSyntheticValue().GetChildMemberWithName("value")
    value.SetPreferSyntheticValue(True)
    members = [each for each in value if each.GetName() and not UNTOLD.match(each.GetTypeName() or "")]
    return next((each for each in members if each.GetName() in CONTENTS or len(members) == 1), None)


def quoted(value: Any, most: int) -> str:
    text, length = text_of(value, most)
    if text is None:
        return "…"
    return json.dumps(text, ensure_ascii=False) + (f"…({length} long)" if length > most else "")


def _listed(items: list[str], length: int) -> str:
    more = [f"… {length - len(items)} {'more' if items else 'in all'}"] if length > len(items) else []
    return f"[{', '.join(items + more)}]"


def _items(members: list[Any], depth: int, allowance: Iterator[int]) -> list[str]:
    below = depth - (len(members) > 1)  # a wrapper, such as `Some`, is no level of its own
    chosen = members[: ITEMS if below >= 0 else 0]
    if depth == DEPTH and members[1:]:
        texts = [shown(each, below) for each in chosen]
        if sum(map(len, texts)) > LINE:  # the first must not crowd out the last
            texts = [_shorter(each, text, below) for each, text in zip(chosen, texts, strict=True)]
    else:
        texts = [_shown(each, below, allowance) for each in chosen]
    return [*texts, "…"] if len(texts) < len(members) else texts


def _shorter(value: Any, text: str, depth: int) -> str:
    return _shorter(value, shown(value, depth - 1), depth - 1) if len(text) > LINE // 3 and depth else text


def _slice(value: Any, depth: int, allowance: Iterator[int]) -> str:
    pointer, length = extent(value)
    members = [item_at(pointer, index) for index in range(min(length, BYTES + 1))]
    if pointer.GetType().GetPointeeType().GetName() in ("u8", "unsigned char"):
        return _bytes(members)
    return f"[{', '.join(_items(members, depth, allowance))}]"


def _bytes(members: list[Any]) -> str:
    """As text, if most of them can be read so."""
    data = bytes(each.GetValueAsUnsigned() % 256 for each in members[:BYTES])
    if 2 * len(re.findall(rb"[ -~\s]", data)) < len(data):
        return f"[{', '.join(map(str, data[: 2 * ITEMS]))}{', …' if len(data) > 2 * ITEMS else ''}]"
    return f'b"{repr(data)[2:-1]}{"…" if len(members) > BYTES else ""}"'


def _scalar(value: Any, plain: str) -> str:
    """LLDB shows a byte as a character, and a character as a number."""
    if plain.startswith("U+"):
        return repr(chr(value.GetValueAsUnsigned() % 0x110000))
    if plain.startswith("'"):
        return str(value.GetValueAsUnsigned() if value.GetTypeName().startswith("u") else value.GetValueAsSigned())
    return _shortest(float(plain), value.GetByteSize()) if value.GetType().GetTypeFlags() & lldb.eTypeIsFloat else plain


def _shortest(number: float, size: int) -> str:
    """As Rust prints it. LLDB shows 0.1 as 0.100000001."""
    stored = ctypes.c_float if size == 4 else ctypes.c_double
    rounded = (float(f"{number:.{digits}g}") for digits in range(1, 18))
    return repr(next((each for each in rounded if stored(each).value == stored(number).value), number))


def less_generics(name: str) -> str:
    while (shorter := re.sub(r"<[^<>]*>", "", name)) != name:
        name = shorter
    return name


def shown(value: Any, depth: int = DEPTH) -> str:
    return _shown(value, depth, iter(range(MOST_PARTS)))


def _variable(frame: Any, namesakes: list[Any]) -> Json:
    if (value := lifetimes.meant(namesakes, frame)) is None or MADE_UP.match(kind_of(value).removeprefix("&mut ")):
        return {}
    line = lifetimes.moved_at(value, frame)
    return {"name": value.GetName(), "value": lifetimes.MOVED.format(line) if line else shown(value)}


def locals_of(frame: Any) -> list[Json]:
    found = apart.each_of(partial(_variable, frame), list(lifetimes.named(frame).values())[: 2 * LOCALS])
    named = list(filter(None, found))[:LOCALS]
    if unread := found.count(None):
        named.append({"name": f"{unread} more", "value": "<LLDB cannot read the type>"})
    return named


def residual(frame: Any) -> list[Json]:
    """The error, in the frame of `from_residual`."""
    found = apart.each_of(lambda name: shown(frame.FindVariable(name)), ["residual"])
    return [{"name": "?", "value": each} for each in found if each is not None]
