"""Formatters for lldb-dap. The toolchain's take some enums for another variant, and may then read garbage for ever."""

from typing import Any

import lldb  # type: ignore[import-not-found]

from . import namesakes
from .values import shown, variant


def install(debugger: Any) -> None:
    """The category that is enabled last comes first."""
    category = debugger.CreateCategory("reflexbox")
    enums = lldb.SBTypeNameSpecifier(f"{__name__}.is_enum", lldb.eFormatterMatchCallback)
    category.AddTypeSummary(enums, lldb.SBTypeSummary.CreateWithFunctionName(f"{__name__}.summary"))
    category.AddTypeSynthetic(enums, lldb.SBTypeSynthetic.CreateWithClassName(f"{__name__}.Members"))
    category.SetEnabled(True)
    hook = f"target stop-hook add --script-class {__name__}.AtStop"
    debugger.GetCommandInterpreter().HandleCommand(hook, lldb.SBCommandReturnObject())  # which prints nothing


class AtStop:
    def __init__(self, target: Any, arguments: object, _: object) -> None:
        return

    def handle_stop(self, context: Any, stream: object) -> bool:
        if context.GetThread().GetStopReason() != lldb.eStopReasonExec:
            namesakes.meet(context.GetTarget())
        return True


def is_enum(kind: Any, _: object) -> bool:
    return bool(kind.IsAggregateType() and kind.GetFieldAtIndex(0).GetName() == "$variants$")


def summary(value: Any, _: object) -> str:
    return shown(value)


class Members:
    """Those of the variant that it is."""

    def __init__(self, value: Any, _: object) -> None:
        self._value = value
        self.update()

    def update(self) -> None:
        self._chosen = variant(self._value.Dereference() if self._value.GetType().IsPointerType() else self._value)
        self._chosen.SetPreferSyntheticValue(True)

    def num_children(self) -> int:
        return int(self._chosen.GetNumChildren())

    def get_child_index(self, name: str) -> int:
        return int(self._chosen.GetIndexOfChildWithName(name))

    def get_child_at_index(self, index: int) -> Any:
        return self._chosen.GetChildAtIndex(index)
