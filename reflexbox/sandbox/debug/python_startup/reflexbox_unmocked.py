"""A test that mocks `time.sleep` or `json.dumps` does so for the whole process. So the debugger keeps copies."""

from __future__ import annotations

import os
import sys
from types import FunctionType, SimpleNamespace

MOCKED = ("time", "os", "posixpath", "genericpath", "json", "socket", "threading", "linecache", "inspect", "traceback")
STATELESS = ("posixpath", "genericpath", "linecache")
"""Their functions call those of `os`, and can be copied too."""
PATCHES_THE_APP = "pydev_monkey"


def keep_own_modules(folders: tuple[str, ...]) -> None:
    """For the modules that were loaded from these. Its timers' thread starts now, since `threading` may be mocked."""
    sys.modules["pydevd"].get_global_debugger().timeout_tracker.call_on_timeout(0, lambda: None)
    originals = [sys.modules[name] for name in MOCKED if name in sys.modules]
    copies: dict[int, object] = {id(each): SimpleNamespace(**vars(each)) for each in originals}
    homes = [vars(copies[id(sys.modules[name])]) for name in STATELESS]
    for home in homes:
        for each in home.values():
            if type(each) is FunctionType and each.__module__ == home["__name__"]:
                copies[id(each)] = copy = FunctionType(each.__code__, home, None, each.__defaults__, each.__closure__)
                copy.__kwdefaults__ = each.__kwdefaults__
    ours = [
        vars(module)
        for name, module in list(sys.modules.items())
        if str(vars(module).get("__file__")).startswith(folders) and not name.endswith((PATCHES_THE_APP, "unmocked"))
    ]
    for names in (*ours, *homes, vars(copies[id(os)])):
        names.update({name: copies[id(each)] for name, each in names.items() if id(each) in copies})
