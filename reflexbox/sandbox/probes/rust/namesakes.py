"""LLDB 19 takes the variant `Set(Set)` and the struct in it for one type if their sizes are equal.

The one that it met first stands for both. If that is the variant, it holds itself, and LLDB crashes. So the types that
symbols name are looked up beforehand.
"""

import re
from typing import Any

TYPE = re.compile(r"(?<![\w.:])(?!(?:core|std|alloc)\b)(?:[a-z_][a-z_\d]*(?:::|\.\.))+[A-Z]\w*")
ESCAPE = re.compile(r"\$\w+\$")

_met: set[str] = set()


def meet(target: Any) -> None:
    """This also has LLDB index the program, for which it needs its threads."""
    module = target.GetModuleAtIndex(0)
    if (program := module.GetFileSpec().fullpath) and program not in _met:
        _met.add(program)
        symbols = ESCAPE.sub(" ", " ".join(each.GetName() or "" for each in module))
        for name in {"Result", *TYPE.findall(symbols)}:
            module.FindFirstType(name.replace("..", "::"))
