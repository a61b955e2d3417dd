"""Formatters for lldb-dap.

The toolchain's take some enums for another variant, and may then read garbage for ever. LLDB's own summaries end
after a time, so a value that has not changed would seem to.
"""

from typing import Any

import lldb  # type: ignore[import-not-found]

from .values import opened, shown

MISSHOWN = ("char", "char32_t", "float", "double")


def install(debugger: Any) -> None:
    """The category that is enabled last comes first."""
    category = debugger.CreateCategory("reflexbox")
    enums, composed = (
        lldb.SBTypeNameSpecifier(f"{__name__}.{test}", lldb.eFormatterMatchCallback)
        for test in ("is_enum", "is_composed")
    )
    category.AddTypeSummary(composed, lldb.SBTypeSummary.CreateWithFunctionName(f"{__name__}.summary"))
    category.AddTypeSynthetic(enums, lldb.SBTypeSynthetic.CreateWithClassName(f"{__name__}.Members"))
    category.SetEnabled(True)


def is_composed(kind: Any, _: object) -> bool:
    """Or a pointer, or a byte, which LLDB would show as a character, or a float, to which it would add digits."""
    return bool(kind.IsAggregateType() or kind.IsPointerType() or kind.GetName().endswith(MISSHOWN))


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
        self._chosen = opened(self._value.Dereference() if self._value.GetType().IsPointerType() else self._value)

    def num_children(self) -> int:
        return int(self._chosen.GetNumChildren())

    def get_child_index(self, name: str) -> int:
        return int(self._chosen.GetIndexOfChildWithName(name))

    def get_child_at_index(self, index: int) -> Any:
        return self._chosen.GetChildAtIndex(index)
