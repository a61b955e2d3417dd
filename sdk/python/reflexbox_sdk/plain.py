"""Any value as JSON of bounded size."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterable, Mapping
from itertools import islice
from types import FunctionType, ModuleType
from typing import Any

DEPTH = 6
ITEMS = 100
CHARACTERS = 16_000


def plain(root: object) -> Any:
    room = CHARACTERS

    def members(pairs: Iterable[tuple[Any, Any]], size: int, parents: tuple[int, ...]) -> dict[str, Any]:
        kept = {}
        for key, item in list(islice(pairs, ITEMS)):  # in one step, since another thread may be changing it
            if room > 0:
                kept[walk(str(key), parents)] = walk(item, parents)
        return {**kept, "…": f"… {size - len(kept)} more"} if size > len(kept) else kept

    def walk(value: Any, parents: tuple[int, ...]) -> Any:
        nonlocal room
        room -= 4
        if isinstance(value, str):
            kept = value[: max(room, 40)]
            room -= len(kept)
            return kept if len(kept) == len(value) else f"{kept}… ({len(value)} long)"
        if value is None or (isinstance(value, (int, float)) and -math.inf < value < math.inf and abs(value) < 1e300):
            return value
        if id(value) in parents:
            return "[circular]"
        if len(parents) >= DEPTH:
            return "…"
        inside = (*parents, id(value))
        if isinstance(value, BaseException):
            return walk(f"{type(value).__name__}: {value}", inside)
        if isinstance(value, Mapping):
            return members(value.items(), len(value), inside)
        if isinstance(value, (list, tuple, set, frozenset, deque)):
            return list(members(enumerate(value), len(value), inside).values())
        named = isinstance(value, (type, FunctionType, ModuleType)) or hasattr(type(value), "__members__")
        fields = {} if named else getattr(value, "__dict__", {})
        public = [field for field in list(fields.items()) if not field[0].startswith("_")]
        return members(public, len(public), inside) if public else walk(repr(value), inside)

    try:
        return walk(root, ())
    except Exception:
        return "[unreadable]"


def text_of(value: object) -> str:
    return value if isinstance(value, str) else str(plain(value))
