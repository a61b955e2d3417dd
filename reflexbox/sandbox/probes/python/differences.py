"""Two long values that a test found unequal, each cut down to where it differs. None of the app's code runs."""

from __future__ import annotations

from .values import PLAIN_MODULES, fields_of, show

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    Pair = tuple[str, str]

SHORT = 60
"""Values that are no longer than this are read at a glance."""
PLACES, DEPTH, COMPARISONS = 4, 20, 100_000
CONTEXT = 15
"""Of a long text, the characters that are shown before its first difference."""
SCALARS = (object, type(None), int, float, complex, str, bytes)
CONTAINERS = (dict, list, tuple, set)
ABSENT = object()


def as_locals(left: object, right: object) -> list[dict[str, str]]:
    """Nothing if the values, as they are shown whole, tell as much."""
    whole = show(left), show(right)
    pair = Comparison().apart(left, right, 0) if max(map(len, whole)) > SHORT else None
    sides = zip(("left", "right"), pair) if pair and pair != whole else ()
    return [{"name": f"{side}, where they differ", "value": text} for side, text in sides]


class Comparison:
    def __init__(self) -> None:
        self._left, self._places = COMPARISONS, PLACES

    def apart(self, one: Any, other: Any, depth: int) -> Pair | None:
        """None if they are equal, or if only an `__eq__` of the app's could tell, as for `ANY` and `approx`."""
        kind, other_kind = _kind(one), _kind(other)
        self._left -= 1 + (len(one) + len(other) if kind is other_kind in CONTAINERS else 0)
        if one is other or depth > DEPTH or self._left < 0:
            return None
        if one is ABSENT or other is ABSENT:
            return self._place(one, other)
        if not (kind and other_kind):
            return None
        if kind is not other_kind:
            return self._place(one, other)
        if kind is object:
            return None if one == other else self._texts(one, other) or self._place(one, other)
        if kind is set:
            return self._sets(*({show(item, 2) for item in each} for each in (one, other)))
        if kind is dict:
            one, other = ({show(key, 2): item for key, item in dict.items(each)} for each in (one, other))
            return self._members("{}", _by_name(one, other, ": "), depth)
        if kind in (list, tuple):
            return self._members("[]" if kind is list else "()", self._by_index(kind, one, other, depth), depth)
        pair = self._members("()", _by_name(_compared(one), _compared(other), "="), depth)
        return pair and (kind.__name__ + pair[0], kind.__name__ + pair[1])

    def _place(self, *values: object) -> Pair:
        self._places -= 1
        one, other = ("" if each is ABSENT else show(each, 2, 80) for each in values)
        return one, other

    def _texts(self, one: Any, other: Any) -> Pair | None:
        if type(one) is type(other) and type(one) in (str, bytes):
            start = next((at for at, pair in enumerate(zip(one, other)) if pair[0] != pair[1]), None)
            start = (min(len(one), len(other)) if start is None else start) - CONTEXT
            if start > CONTEXT:
                ends = self._place(one[start:], other[start:])
                return f"…({start} alike){ends[0]}", f"…({start} alike){ends[1]}"
        return None

    def _sets(self, one: set[str], other: set[str]) -> Pair | None:
        if one == other:
            return None
        self._places -= 1
        only = [", ".join(["…", *sorted(each)[:PLACES]]) for each in (one - other, other - one)]
        return f"{{{only[0]}}}", f"{{{only[1]}}}"

    def _by_index(self, kind: Any, one: Any, other: Any, depth: int) -> Iterable[tuple[str, Any, Any]]:
        """An item too many would shift all those after it, so what is alike at both ends is left out."""
        one, other = list(kind.__iter__(one)), list(kind.__iter__(other))
        places = self._places
        while len(one) != len(other) and one and other and self._left > 0:
            if self.apart(one[-1], other[-1], depth + 1):
                break
            del one[-1], other[-1]
        self._places = places
        for index in range(max(len(one), len(other))):
            items = [each[index] if index < len(each) else ABSENT for each in (one, other)]
            yield f"{index}: ", items[0], items[1]

    def _members(self, brackets: str, members: Iterable[tuple[str, Any, Any]], depth: int) -> Pair | None:
        parts: tuple[list[str], list[str]] = ["…"], ["…"]
        for label, one, other in members:
            if self._left <= 0 or self._places <= 0:
                break
            for side, text in zip(parts, self.apart(one, other, depth + 1) or ()):
                side += [label + text] if text else []
        if parts == (["…"], ["…"]):
            return None
        return brackets[0] + ", ".join(parts[0]) + brackets[1], brackets[0] + ", ".join(parts[1]) + brackets[1]


def _by_name(one: dict[str, Any], other: dict[str, Any], joint: str) -> Iterable[tuple[str, Any, Any]]:
    return ((name + joint, one.get(name, ABSENT), other.get(name, ABSENT)) for name in {**one, **other})


def _kind(value: object) -> type | None:
    """How it is compared: as a container, by its fields, or, for `object`, by an `==` that is harmless."""
    base = _equality(type(value))
    package = base.__module__.partition(".")[0]
    if package in ("builtins", "collections") and issubclass(base, (*CONTAINERS, frozenset)):
        return next((kind for kind in CONTAINERS if issubclass(base, kind)), set)
    if base in SCALARS or (package in PLAIN_MODULES and package != "numpy"):
        return object
    return type(value) if _compared(value) else None


def _equality(kind: type) -> type:
    return next(base for base in kind.__mro__ if "__eq__" in vars(base))


def _compared(value: object) -> dict[str, Any]:
    """The fields by which a dataclass, or a class of attrs or Pydantic, is compared."""
    fields, made = fields_of(value), vars(_equality(type(value)))
    if "__dataclass_fields__" in made:
        names = [name for name, field in made["__dataclass_fields__"].items() if field.compare]
    elif "__attrs_attrs__" in made:
        names = [field.name for field in made["__attrs_attrs__"] if field.eq]
    else:
        names = list(fields) if made.get("__module__", "").startswith("pydantic.") else []
    return {name: fields[name] for name in names if name in fields}
