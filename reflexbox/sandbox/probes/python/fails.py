"""Before a failure: the lines that ran, the values that the project's calls ended with, and the last queries."""

from . import lines, queries, stacks, tests, values
from .crashes import PACKAGE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, FrameType
    from typing import Any

MOST_CALLS, FEW_CALLS = 20, 2
"""Of one function in one test, while there is time and after that."""
MOST_FAILURES, LOCALS, QUERIES, CALLERS = 3, 12, 5, 2
FREE_SECONDS, SHARE = 0.5, 0.1
"""Putting objects into words may take this much of the run."""
PLAIN = {type(None), bool, int, float, str, bytes}
IS_FUNCTION = 1
"""The flag that the code of a class or a module lacks."""
RETURN_VALUE = 83
"""The opcode, before Python 3.12."""


class Words(str):
    """What was kept in place of an object."""


LATE = Words("…")


class Watcher(lines.Watcher):
    def __init__(self) -> None:
        self._calls: dict[int, tuple[CodeType, list[Any]]] = {}
        """By the code's id, here and below: its hash is computed anew from all its instructions each time."""
        self._fresh: dict[int, list[int]] = {}
        """The lines that have run for the first time since their function last returned."""
        self._cut: set[int] = set()
        """Functions whose last call is not among the `_calls`."""
        self._imported: dict[str, list[int]] = {}
        """A line of each file that a test has loaded."""
        self._returns: list[dict[str, Any]] = []
        self._queries: dict[str, Any] = {}
        """By its text, the stack of each, the latest last."""
        self._repeats: list[dict[str, Any]] = []
        self._failures, self._is_late = 0, False
        self._began, self._spent = PACKAGE.now(), 0.0
        self._codes: dict[int, CodeType] = {}
        """All of the project's that has run."""
        super().__init__()
        if monitoring := self._monitoring:
            lines.listen(monitoring.events.PY_RETURN, self._return)
        queries.listen(self._queried)

    def finish(self) -> "dict[str, list[Any]]":
        queries.stop()
        if self._monitoring:
            self._monitoring.set_events(lines.TOOL, 0)  # so that no more are added
        for code in list(self._codes.values()):
            self._monitoring.set_local_events(lines.TOOL, code, 0)
        self._runs += [{"test": "", "failed": 0, "lines": self._imported}] if self._imported else []
        return dict(super().finish(), returns=self._returns, repeats=self._repeats)

    def _line(self, frame: "FrameType", line: int) -> object:
        """To hear every function's returns would double the time of a test."""
        if stacks.is_own((code := frame.f_code).co_filename):
            if id(code) not in self._codes:
                self._codes[id(code)] = code
                self._monitoring.set_local_events(lines.TOOL, code, self._monitoring.events.PY_RETURN)
            self._ran(frame, line)
        return self._monitoring.DISABLE

    def _turn(self, test: str, failed: bool) -> None:
        calls, cut, asked = self._calls, self._cut, self._queries
        late, self._is_late = int(self._is_late), False
        self._calls, self._fresh, self._cut, self._queries = {}, {}, set(), {}
        if (failed and self._failures < MOST_FAILURES) or (self._over and not self._failures):
            self._failures += 1
            for code, each in list(calls.values()):
                told = {"test": test, "file": code.co_filename, "start": code.co_firstlineno, "function": code.co_name}
                self._returns.append(
                    dict(told, calls=[_told(*call) for call in each], more=int(id(code) in cut), late=late)
                )
            for text, stack in list(asked.items()):
                self._repeats.append({"test": test, "frames": stacks.told(stack), "count": 1, "text": text})
        super()._turn(test, failed)

    def _ran(self, frame: "FrameType", line: int) -> None:
        """The top of a file is no part of the test that happens to import it first."""
        is_top = not frame.f_code.co_flags & IS_FUNCTION
        if is_top and tests.is_under_way() and getattr(frame.f_globals.get("__spec__"), "_initializing", False):
            self._imported[frame.f_code.co_filename] = [line]
            return
        self._fresh.setdefault(id(frame.f_code), []).append(line)
        super()._ran(frame, line)

    def _queried(self, layer: object, owner: object, text: str) -> None:
        if (text := text.replace("%s", "?")) and not tests.has_failed():  # as a lower layer may have it
            self._queries.pop(text, None)
            self._queries = dict([*list(self._queries.items())[-QUERIES:], (text, queries.asked_at(1))])

    def _return(self, frame: "FrameType", offset: int, result: object) -> object:
        return None if self._returned(frame, result) else self._monitoring.DISABLE

    def _trace(self, frame: "FrameType", event: str, argument: "Any") -> "Any":
        if event == "return" and frame.f_code.co_code[frame.f_lasti] == RETURN_VALUE:  # not a yield or an error
            self._returned(frame, argument)
        return super()._trace(frame, event, argument)

    def _returned(self, frame: "FrameType", result: object) -> bool:
        """Whether the function's next call is wanted too."""
        code = frame.f_code
        if not code.co_flags & IS_FUNCTION or code.co_name[0] == "<" or tests.has_failed() or self._reporting:
            return False
        (_, calls), now = self._calls.setdefault(id(code), (code, [])), PACKAGE.now()
        has_time = self._spent < FREE_SECONDS + SHARE * (now - self._began)
        self._is_late |= not has_time
        if id(code) in self._cut or len(calls) >= (MOST_CALLS if has_time else FEW_CALLS):
            self._cut.add(id(code))
            return False
        named = [(f"{code.co_name}()", result), *list(frame.f_locals.items())[:LOCALS]]
        # To keep an object would change what is alive, so it is put into words at once.
        kept = [(name, each if type(each) in PLAIN else _words(each) if has_time else LATE) for name, each in named]
        calls.append((frame.f_lineno, self._fresh.pop(id(code), []), kept, stacks.own_places(frame.f_back, CALLERS)))
        self._spent += (PACKAGE.now() - now) * has_time
        return True


def _words(value: object) -> Words:
    return Words(values.show(value, 2, 150))


def _told(line: int, first: "list[int]", named: "list[tuple[str, object]]", callers: "Any") -> "dict[str, Any]":
    shown = [{"name": name, "value": each if type(each) is Words else values.show(each)} for name, each in named]
    return {"line": line, "first": first, "locals": shown, "frames": stacks.told(callers)}
