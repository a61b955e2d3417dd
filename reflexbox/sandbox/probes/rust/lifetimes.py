"""LLDB shows a variable before a pattern has bound it, and after its value has moved away. Only the source tells."""

import re
import sys
from collections.abc import Iterator
from typing import Any

from .frames import AWAITS, Json, future_of, lines_of, name_of, place_of, text_at

MOVED = "<moved at line {}>"
MATCHING = re.compile(r"\b(if|while) let\b")
OWNING = re.compile(r"alloc::(string::String|vec::Vec|boxed::Box|sync::Arc|rc::Rc|collections::)|std::collections::")
"""Such a type is never copied, and nor is one that holds it."""
LEAVES = re.compile(r"\s*(return|continue|break)\b")
DEPTH = 6
BY_VALUE = (
    r"(?:[(,\[{{]|[^=!<>]=|:(?<!::)) *{0} *[,)\]}};]|(?<![\w.]){0}(\.(into\w*|unwrap\w*|expect)\(|\?)|\bin {0} \{{"
)
UNWRAPS = r"\s*if let Some\([a-z]\w*\) = {0} \{{"
BORROWING = re.compile(r"\b(?!vec!)\w+!|\||\b(if|match|else|while|let .* else)\b|=>|&&|//")
"""A macro may borrow what it is given, and a closure or a branch may not run."""


def named(frame: Any) -> dict[str, list[Any]]:
    """A name that is bound again has several variables. An async function has a copy of each argument."""
    found: dict[str, list[Any]] = {}
    for each in filter(name_of, frame.GetVariables(True, True, False, True)):
        found.setdefault(name_of(each), []).append(each)
    return found


def meant(variables: list[Any], frame: Any) -> Any:
    """Of those with one name, the one that has its value. None if none has."""
    *outer, last = variables
    made, here = place_of(last.GetDeclaration()), place_of(frame.GetLineEntry())
    if made == here and MATCHING.search(text_at(here)):
        return meant(outer, frame) if outer else None
    has_awaited = _is_past_an_await(made, here) and future_of(frame)
    if not (has_awaited and frame.GetSP() <= last.GetLoadAddress() < frame.GetCFA()):
        return last
    # The function has returned meanwhile, and has left on the stack what it no longer needs.
    is_copy = outer and place_of(outer[-1].GetDeclaration()) == made and f"mut {last.GetName()}" not in text_at(made)
    return outer[-1] if is_copy else None


def _is_past_an_await(made: Json, here: Json) -> bool:
    """One of its own statement does not count, and nor does one of an async block, which runs apart."""
    if made["file"] != here["file"]:
        return False
    code = "\n".join(lines_of(here["file"])[made["line"] - 1 : here["line"] - 1])
    after = code.partition(";" if code.lstrip().startswith("let ") else "\n")[2]
    return bool(AWAITS.search(after.partition("async ")[0]))


def moved_at(variable: Any, frame: Any) -> int | None:
    """The line that has surely given it away, if none has assigned it since."""
    made, here = place_of(variable.GetDeclaration()), place_of(frame.GetLineEntry())
    if made["file"] != here["file"] or not 0 < made["line"] < here["line"]:
        return None
    name, lines = re.escape(variable.GetName()), lines_of(here["file"])
    depth = _indent(text_at(here))
    for number in range(here["line"] - 1, made["line"], -1):
        if re.search(rf"(?<![\w.]){name} = ", text := re.sub(r'"(?:\\.|[^"\\])*"', '""', lines[number - 1])):
            return None
        depth = min(depth, _indent(text)) if text.strip() else depth
        is_whole = text.rstrip().endswith((";", "{")) and _indent(text) <= depth
        gives = re.search(BY_VALUE.format(name), text) and not BORROWING.search(text)
        if is_whole and (gives or re.match(UNWRAPS.format(name), text)):
            return number if _owns(variable.GetType(), DEPTH) else None
    return None


def is_given_up(guard: str, made: Json, here: Json) -> bool:
    """Whether a lock's guard may have gone to a call, or is lent to a wait. A branch that leaves was not taken."""
    lines = lines_of(here["file"])[made["line"] - 1 : here["line"]]
    if lines and re.search(rf"\bwait\w*\((&mut )?{guard}\b", lines[-1]):
        return True
    for text in _on_the_way(lines[1:]):
        if re.search(rf"(?<![\w.]){guard} = ", text):
            return False
        if re.search(rf"\w\((?:[^()]*, )?{guard}[,)]", text):
            return True
    return False


def _on_the_way(lines: list[str]) -> Iterator[str]:
    """From the last one back, less the blocks that end by leaving."""
    depth = left = sys.maxsize
    for text in filter(str.strip, reversed(lines)):
        if _indent(text) < left:
            depth = min(depth, _indent(text))
            left = _indent(text) if LEAVES.match(text) and _indent(text) > depth else sys.maxsize
            yield text


def _indent(text: str) -> int:
    return len(text) - len(text.lstrip())


def _owns(kind: Any, depth: int) -> bool:
    if not (depth and kind.IsAggregateType()):
        return False
    return bool(OWNING.match(kind.GetName() or "")) or any(_owns(each.GetType(), depth - 1) for each in kind.fields)
