"""How debugpy shows values."""

from __future__ import annotations

import importlib
import runpy
import sys
import traceback
from pathlib import Path
from types import MemberDescriptorType, SimpleNamespace
from typing import Any

VALUES = runpy.run_path(str(Path(__file__).parents[2] / "probes/python/values.py"))
"""The crash probe's way of showing a value, which runs none of the app's code."""
LINE, RESULT = 160, 1200
"""The room for a variable, and for what was asked for."""


def part(name: str) -> Any:
    return importlib.import_module(f"_pydevd_bundle.pydevd_{name}")


class ReflexboxText:
    """Stands for a value, as text that is ready to be shown."""

    def __init__(self, text: str) -> None:
        self.text = text


def is_in_disguise(value: object) -> bool:
    """A lazy proxy does its work as soon as it is asked for its class, as `isinstance` asks."""
    return any("__class__" in vars(kind) for kind in type(value).__mro__[:-1])


def look_without_running() -> None:
    """List what an object stores, and call none of its properties, nor its `__repr__`, which could do anything."""
    frames = part("suspended_frames")
    get_var_data, group = frames._AbstractVariable.get_var_data, frames._AbstractVariable._group_entries

    def get_names(_: object, value: object) -> tuple[list[str], bool]:
        kinds = type(value).__mro__
        slots = [name for kind in kinds for name, held in vars(kind).items() if type(held) is MemberDescriptorType]
        try:
            stored = object.__getattribute__(value, "__dict__")
            return [*(name for name in stored if name not in VALUES["debuggers"](stored)), *slots], False
        except (AttributeError, TypeError):
            return slots, False

    def harmless(value: object) -> object:
        is_leaf = is_in_disguise(value) or VALUES["is_table"](value)
        return ReflexboxText(VALUES["show"](value)) if is_leaf else value

    def described(variable: Any, *rest: Any, **options: Any) -> Any:
        kind, value = type(variable.value), variable.value
        if kind is ReflexboxText or kind.__name__ == "ReflexboxRaised":
            name = f"(return) {variable.name}" if variable._is_return_value else variable.name
            return {"name": name, "value": value.text, "type": kind.__name__, "variablesReference": 0}
        found = get_var_data(variable, *rest, **options)
        is_ours = kind.__module__.startswith("_pydev") or kind in (str, bytes) or callable(value)
        room = RESULT if options.get("context") == "repl" else LINE
        return found if is_ours else dict(found, value=VALUES["show"](value, room=room))

    part("resolver").DefaultResolver.get_names = get_names
    part("xml")._str_from_providers = lambda *_: None
    part("safe_repr").SafeRepr._repr = lambda self, value, level: (
        self._repr_str(value, level) if type(value) in (str, bytes) else [_named(value)]
    )
    frames._AbstractVariable.get_var_data = described
    frames._AbstractVariable._group_entries = lambda self, entries, *rest, **options: group(
        self, [(name, harmless(value), way) for name, value, way in entries], *rest, **options
    )


def _named(value: Any) -> str:
    """Of what can be called. The supervisor hides those that are only definitions, by their names."""
    if type(value).__name__ in ("method", "builtin_function_or_method"):
        return f"<method {value.__qualname__}>"
    return str(VALUES["show"](value)) if callable(value) else ""


def left_behind(function: str, line: int) -> object:
    """The locals of a call that a step has just left from this line. Its frame is on the stack until the next move."""
    frames = (frame for frame, at in traceback.walk_stack(sys._getframe()) if at == line)
    names = next((each.f_locals for each in frames if each.f_code.co_name == function), {})
    results = names.get(part("constants").RETURN_VALUES_DICT, {})
    raised = {f"(raised) {name}": each for name, each in results.items() if type(each).__name__ == "ReflexboxRaised"}
    return SimpleNamespace(**{name: each for name, each in names.items() if not name.startswith("__pydevd")}, **raised)
