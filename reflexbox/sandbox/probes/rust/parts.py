"""The fields, items and plain contents of a value, which is one of LLDB's or one that an expression has worked out."""

import json
import re
from ast import literal_eval
from dataclasses import dataclass
from itertools import islice
from typing import Any

import lldb  # type: ignore[import-not-found]

from .stored import SLICE, TEXT, TREE, extent, item_at, kind_of, text_of, tree_of
from .values import DEPTH, SEQUENCE, less_generics, opened, shown, variants_of, wrapped

MAP = re.compile(r"[\w:]+::(Hash|BTree)Map<")
MOST_ITEMS = 10_000
"""That are searched or sliced."""
MOST_FIELDS = 500
MOST_BYTES = 10_000_000


@dataclass(frozen=True)
class Written:
    """A value that is neither a number nor text, as it is shown."""

    text: str


def text(value: Any) -> str:
    if isinstance(value, list | bytes):
        return f"[{', '.join(map(text, value))}]"
    if isinstance(value, lldb.SBValue):
        return shown(value, DEPTH + 1)
    return value.text if isinstance(value, Written) else json.dumps(value, ensure_ascii=False)


def plain(value: Any) -> Any:
    """As a number, a truth or text, or else `Written`."""
    if not isinstance(value, lldb.SBValue):
        return Written(text(value)) if isinstance(value, list | bytes) else value
    value = _within(value)
    if TEXT.fullmatch(kind_of(value)):
        own, size = text_of(value, MOST_BYTES)
        if own is None or size > MOST_BYTES:
            raise ValueError(f"It is no text of up to {MOST_BYTES:,} bytes.")
        return own
    written = text(value)
    if written in ("true", "false"):
        return written == "true"
    if value.GetType().GetTypeFlags() & lldb.eTypeIsFloat:
        return float(written)
    return literal_eval(written) if re.match(r"[-\d']", written) else Written(written)


def _pointee(value: Any) -> Any:
    while value.GetType().IsPointerType():
        value = value.Dereference()
    return value


def _within(value: Any) -> Any:
    """Past references, boxes, counters, cells and locks; and of an enum, its variant."""
    if not isinstance(value, lldb.SBValue):
        raise TypeError(f"{text(value)} has no fields or items.")
    chosen = opened(value := _pointee(value))
    if kind_of(value).startswith("alloc::borrow::Cow<"):
        return _within(chosen.GetChildAtIndex(0))
    return _within(held) if chosen is value and (held := wrapped(value)) else chosen


def _rows(value: Any) -> list[list[Any]]:
    """A collection's items, each as its key and value or else alone."""
    if length(value := _within(value)) > MOST_ITEMS:
        raise ValueError(f"It has over {MOST_ITEMS:,} items, which is too many to search.")
    if TREE.match(value.GetTypeName()):
        return list(tree_of(value)[1])
    if SLICE.match(kind_of(value)):
        return [[each] for _, each in members(value, MOST_ITEMS)]
    return [[field(each, "0"), field(each, "1")] if MAP.match(value.GetTypeName()) else [each] for each in value]


def members(value: Any, most: int) -> list[tuple[str, Any]]:
    """Its first fields or items, each with its name. Text has none."""
    if TREE.match(kind := kind_of(value := _within(value))):
        return [(text(row[0]), row[-1]) for row in islice(tree_of(value)[1], most)]
    if SLICE.match(kind):
        pointer, size = extent(value)
        return [(f"[{index}]", item_at(pointer, index)) for index in range(min(size, most))]
    named = () if TEXT.fullmatch(kind) else (each for each in islice(value, most) if each.GetName())
    return [(each.GetName().removeprefix("__"), each) for each in named]


def field(owner: Any, name: str) -> Any:
    if name not in (fields := dict(members(owner, MOST_FIELDS))):
        raise LookupError(f"{text(owner)[:200]} has no field `{name}`.")
    return fields[name]


def length(value: Any) -> int:
    if isinstance(value, list | bytes):
        return len(value)
    if isinstance(own := plain(value), str):
        return len(own.encode())
    if SEQUENCE.match(kind_of(value := _within(value))) or value.GetType().IsArrayType():
        return int(value.GetNumChildren())
    if TREE.match(kind_of(value)):
        return tree_of(value)[0]
    if SLICE.match(kind_of(value)):
        return extent(value)[1]
    raise TypeError(f"{text(value)[:200]} is none of the standard library's collections. Name one of its fields.")


def contents(value: Any) -> str | list[Any]:
    return own if isinstance(own := plain(value), str) else [plain(row[0]) for row in _rows(value)]


def entries(value: Any) -> dict[Any, Any]:
    return {plain(key): held for key, held in _rows(value)}


def item(owner: Any, index: Any) -> Any:
    if isinstance(owner, lldb.SBValue) and MAP.match(_within(owner).GetTypeName()):
        if index not in (found := entries(owner)):
            raise LookupError(f"It has no key {text(index)}.")
        return found[index]
    if not isinstance(index, int):
        raise TypeError(f"{text(index)[:200]} is no number. For a part, write out the range, as in `[a..b]`.")
    if not 0 <= index < (size := length(owner)):
        raise LookupError(f"The length is {size}, but the index is {index}.")
    if isinstance(owner, list | bytes):
        return owner[index]
    if isinstance(own := plain(owner), str):
        return own.encode()[index]
    is_slice = SLICE.match(kind_of(owner := _within(owner)))
    return item_at(extent(owner)[0], index) if is_slice else owner.GetChildAtIndex(index)


def span(owner: Any, bounds: slice) -> str | list[Any]:
    size = length(owner)
    start, end = bounds.start or 0, size if bounds.stop is None else bounds.stop
    if not 0 <= start <= end <= size:
        raise LookupError(f"The length is {size}, but the range is {start}..{end}.")
    if isinstance(own := plain(owner), str):
        if inside := [at for at in (start, end) if at < size and own.encode()[at] >> 6 == 2]:
            raise ValueError(f"Byte {inside[0]} is inside a character.")
        return own.encode()[bounds].decode()
    return [item(owner, index) for index in range(start, end)[:MOST_ITEMS]]


def string(value: Any) -> str:
    if not isinstance(own := plain(value), str):
        raise TypeError(f"{text(value)[:200]} is neither text nor a character.")
    return own


def holds(owner: Any, part: Any) -> bool:
    return string(part) in held if isinstance(held := contents(owner), str) else plain(part) in held


def inverted(value: Any) -> int:
    """`!`. A number that has been worked out has no width, and so counts as signed."""
    if isinstance(own := plain(value), bool):
        return not own
    if not isinstance(own, int):
        raise TypeError(f"{text(value)[:200]} is neither a truth nor a whole number.")
    kind = _within(value).GetType() if isinstance(value, lldb.SBValue) else None
    return ~own % 256 ** int(kind.GetByteSize()) if kind and not kind.GetTypeFlags() & lldb.eTypeIsSigned else ~own


def variant_names(value: Any) -> list[str]:
    """Empty if it is no enum."""
    if not isinstance(value, lldb.SBValue):
        return []
    kind = _pointee(value).GetNonSyntheticValue().GetType()
    names = [each.GetName() for each in (*kind.GetEnumMembers(), *variants_of(kind)[0].values())]
    return [less_generics(name).rpartition("::")[2] for name in names]


def strong_count(value: Any) -> Any:
    value = _pointee(value)
    if not (count := value.GetChildMemberWithName("strong")):
        raise TypeError(f"{text(value)[:200]} is no Rc or Arc.")
    return count


def variant_name(value: Any) -> str:
    return text(plain(value)).partition("(")[0]


def unwrapped(value: Any) -> Any:
    if variant_name(value) in ("None", "Err"):
        raise ValueError(f"It is {text(value)}.")
    return field(value, "0") if variant_name(value) in ("Some", "Ok") else value  # as after `lock()`
