"""How large the project's collections are. tracemalloc sees what comes into a full cache, but not what leaves it."""

import gc
import sys

from . import stacks, values

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

LEAST_MEMBERS = 8
MOST_OWNERS, MOST_COLLECTIONS = 5000, 300
SAMPLES, SAMPLE_OBJECTS = 20, 50
HEAVIER = 1.5
"""Members that weigh so much more than before are growing themselves."""
CODE = (type, type(sys), type(len), type(stacks.is_own))
BUILT_IN: "Any" = type(object.__sizeof__)


def size_of(value: object) -> int:
    sizer: Any = type(value).__sizeof__
    return int((sizer if type(sizer) is BUILT_IN else object.__sizeof__)(value))


def _collections() -> "Iterator[tuple[tuple[int, object], Any, int]]":
    """Each with its owner's id and its name there, which stay when it is replaced, and its length."""
    modules = [each for each in list(sys.modules.values()) if type(each) is type(sys)]
    owners = [each for each in modules if stacks.is_own(str(vars(each).get("__file__")))]
    seen = set(map(id, modules))
    for owner in owners:
        for name, value in _named(owner):
            if id(value) in seen or (issubclass(type(value), CODE) and not _is_own_class(value)):
                continue
            seen.add(id(value))
            if (length := _length(value)) >= LEAST_MEMBERS:
                yield (id(owner), name), value, length
            elif gc.is_tracked(value) and len(owners) < MOST_OWNERS:
                owners.append(value)


def _is_cache(value: object) -> bool:
    return type(value).__name__ == "_lru_cache_wrapper"


def _length(value: "Any") -> int:
    base = values.container(type(value))
    return int(value.cache_info().currsize if _is_cache(value) else base.__len__(value) if base else 0)


def _is_own_class(value: object) -> bool:
    module = sys.modules.get(vars(value).get("__module__", "")) if issubclass(type(value), type) else None
    return type(module) is type(sys) and stacks.is_own(str(vars(module).get("__file__")))


def _named(owner: "Any") -> "list[tuple[object, Any]]":
    if issubclass(type(owner), (type, type(sys))):
        return [each for each in list(vars(owner).items()) if not each[0].startswith("__")]
    if type(owner) is dict:
        return [each for each in list(owner.items()) if type(each[0]) is str]
    return list(values.fields_of(owner).items())


def _weight(collection: object) -> float:
    """Of one of its members, with what that leads to."""
    members = gc.get_referents(collection)
    chosen = members[:: len(members) // SAMPLES | 1]
    total = 0
    for member in chosen:
        found = [member]
        for each in found:
            if not issubclass(type(each), CODE):
                total += size_of(each)
                found += gc.get_referents(each)[: SAMPLE_OBJECTS - len(found)]
    return total / max(1, len(chosen))


class Census:
    def __init__(self) -> None:
        longest = sorted(_collections(), key=lambda each: -each[2])[:MOST_COLLECTIONS]
        self._before = {slot: (length, _weight(each)) for slot, each, length in longest}

    def steady(self) -> "list[object]":
        """Those that are no larger than they were."""
        found = []
        for slot, each, length in _collections():
            before, weight = self._before.get(slot, (0, 0))
            if length <= before and (_is_cache(each) or _weight(each) <= HEAVIER * weight):
                found.append(each)
        return found
