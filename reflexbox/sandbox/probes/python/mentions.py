"""The fields and globals that a frame's line names. Its locals leave those out, or bury them among other fields."""

from __future__ import annotations

import sys

from .syntax import read
from .values import SLOT, behind, fields_of, is_library, show

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

MOST = 4
IN_SIGHT = 100
"""A field is left out if it stands within so many characters of its owner's value."""
MODULE = type(sys)


def of(frame: FrameType, line: int, shown: dict[str, str]) -> dict[str, str]:
    """Less those that are in sight among the values that are `shown`."""
    try:
        return _of(frame, line, shown)
    except Exception:  # such as a dict that another thread is changing, which must not cost the report
        return {}


def keys(frame: FrameType, line: int) -> dict[str, str]:
    """Of the dicts on a line that raised a `KeyError`, if their own text leaves some out."""
    try:
        named = {**frame.f_globals, **frame.f_locals}
        words = (word.split(".") for word in _words(frame.f_code.co_filename, line))
        found = (_follow([first], named[first], fields) for first, *fields in words if first in named)
        cut = ((path, each) for path, each in found if issubclass(type(each), dict) and len(show(each)) > IN_SIGHT)
        return {f"{'.'.join(path)}.keys()": show(list(dict.keys(each))) for path, each in cut}
    except Exception:
        return {}


def _of(frame: FrameType, line: int, shown: dict[str, str]) -> dict[str, str]:
    found: dict[str, str] = {}
    named = frame.f_locals
    for word in _words(frame.f_code.co_filename, line):
        first, *fields = word.split(".")
        is_local = first in named
        if len(found) < MOST and (is_local or (first in frame.f_code.co_names and first in frame.f_globals)):
            path, value = _follow([first], named[first] if is_local else frame.f_globals[first], fields)
            name = ".".join(path)
            if name in shown or _is_code(value) or not (path[1:] or is_local or _is_data(value)):
                continue
            text = show(value)
            if text != name and f"{path[-1]}={text}" not in shown.get(first, "")[:IN_SIGHT]:
                found[name] = text
    return found


def _words(path: str, line: int) -> list[str]:
    text = read(path).splitlines()[line - 1].decode(errors="replace")
    return "".join(each if each.isalnum() or each in "_." else " " for each in text[:500]).split()


def _follow(path: list[str], value: Any, fields: list[str]) -> tuple[list[str], Any]:
    """As far as the fields are stored, and are no methods or properties."""
    for name in fields:
        kind: Any = type(value := behind(value))
        if kind is MODULE and is_library(vars(value).get("__file__") or "<frozen"):
            break
        classes = (value if issubclass(kind, type) else kind).__mro__
        keys = [name, *(f"_{each.__name__.lstrip('_')}{name}" for each in classes if name.startswith("__"))]
        own = vars(value) if kind is MODULE else {} if issubclass(kind, type) else fields_of(value)
        held = [scope[key] for scope in (own, *map(vars, classes)) for key in keys if key in scope]
        if not held or _is_method(held[0]) or any(_overrides(vars(each), name) for each in kind.__mro__):
            break
        path, value = [*path, name], held[0]
    return path, value


def _overrides(members: Any, name: str) -> bool:
    """Whether a class's code decides on the name, whatever is stored. An ORM's or a cache's gives what is stored."""
    kind = type(member := members.get(name))
    is_property = kind is not SLOT and _is_data(member) and any("__set__" in vars(each) for each in kind.__mro__)
    return is_property or type(members.get("__getattribute__")) is type(of)


def _is_method(value: object) -> bool:
    return any("__get__" in vars(each) for each in type(value).__mro__)


def _is_code(value: object) -> bool:
    return issubclass(type(value), (type, MODULE, type(len))) or type(value).__name__ == "method" or _is_method(value)


def _is_data(value: object) -> bool:
    """A logger, an app or a library's proxy is on many lines, and tells nothing of one."""
    module = type(value).__module__
    return module != "logging" and "-packages/" not in (getattr(sys.modules.get(module), "__file__", None) or "")
