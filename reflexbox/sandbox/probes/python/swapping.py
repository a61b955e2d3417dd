"""Gives functions other code, in memory."""

import os
import sys

from . import stacks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import CodeType
    from typing import Any

LAZY_ANNOTATIONS = 0x1000000


def own_functions() -> "dict[str, list[Any]]":
    """By their file's real path."""
    by_name: dict[str, list[Any]] = {}
    for function in stacks.instances("types", "FunctionType"):
        by_name.setdefault(function.__code__.co_filename, []).append(function)
    return {os.path.realpath(name): each for name, each in by_name.items() if stacks.is_own(name)}


def swap(file: str, source: str, functions: "dict[str, list[Any]]") -> None:
    """Those of the file that are in `source` get the code that they have there, now or once the file is imported."""
    if file in functions:
        old = functions[file][0].__code__
        whole = compile(source, old.co_filename, "exec", old.co_flags & LAZY_ANNOTATIONS, dont_inherit=True)
        new = {(code.co_name, code.co_firstlineno): code for code in _within(whole) if code.co_name[0] != "<"}
        for each in functions[file]:
            each.__code__ = new.get((each.__code__.co_name, each.__code__.co_firstlineno), each.__code__)
    elif file:
        loader = sys.modules["_frozen_importlib_external"].SourceFileLoader
        load = loader.exec_module

        def exec_module(self: "Any", module: object) -> None:
            load(self, module)
            if os.path.realpath(self.path) == file:
                swap(file, source, own_functions())

        loader.exec_module = exec_module


def _within(code: "CodeType") -> "Iterator[CodeType]":
    for each in code.co_consts:
        if isinstance(each, type(code)):
            yield each
            yield from _within(each)
