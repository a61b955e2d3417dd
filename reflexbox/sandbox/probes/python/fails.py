"""Before a failure: the lines that ran, the values that the project's calls ended with, and the last queries."""

import sys
import time

from . import lines, queries, stacks, tests, values

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, FrameType
    from typing import Any

MOST_CALLS = 20
"""Of one function in one test. With more, no single call tells much."""
MOST_FAILURES, LOCALS, QUERIES = 3, 12, 10
FREE_SECONDS, SHARE = 1, 0.15
"""Values cannot be kept, which would change what is alive. Putting them into words may take this much of the run."""
IS_FUNCTION = 1
"""The flag that the code of a class or a module lacks."""
RETURN_VALUE = 83
"""The opcode, before Python 3.12."""


class Watcher(lines.Watcher):
    def __init__(self) -> None:
        self._calls: dict[CodeType, list[dict[str, Any]]] = {}
        self._fresh: dict[CodeType, list[int]] = {}
        """The lines that have run for the first time since their function last returned."""
        self._cut: set[CodeType] = set()
        """Functions whose last call is not among the `_calls`."""
        self._returns: list[dict[str, Any]] = []
        self._queries: dict[str, Any] = {}
        """By its text, the stack of each, the latest last."""
        self._repeats: list[dict[str, Any]] = []
        self._failures = 0
        self._began, self._spent = time.monotonic(), 0.0
        super().__init__()

    def _callbacks(self) -> "dict[str, Any]":
        """To hear calls slows each test down, so it is done only where there may be queries."""
        calls = {"CALL": self._called} if queries.has_driver() or not self._runs else {}
        return dict(super()._callbacks(), PY_RETURN=self._return, **calls)

    def finish(self) -> "dict[str, list[Any]]":
        return dict(super().finish(), returns=self._returns, repeats=self._repeats)

    def _turn(self, test: str, failed: bool) -> None:
        calls, cut, asked = self._calls, self._cut, self._queries
        self._calls, self._fresh, self._cut, self._queries = {}, {}, set(), {}
        if (failed and self._failures < MOST_FAILURES) or (self._over and not self._failures):
            self._failures += 1
            for code, each in list(calls.items()):
                told = {"test": test, "file": code.co_filename, "start": code.co_firstlineno, "function": code.co_name}
                self._returns.append(dict(told, calls=each, more=int(code in cut)))
            for text, stack in list(asked.items()):
                self._repeats.append({"test": test, "frames": stacks.told(stack), "count": 1, "text": text})
        super()._turn(test, failed)

    def _ran(self, frame: "FrameType", line: int) -> None:
        self._fresh.setdefault(frame.f_code, []).append(line)
        super()._ran(frame, line)

    def _called(self, code: "CodeType", offset: int, called: object, first: object) -> object:
        if tests.has_failed() or not queries.is_query(called):
            return self._monitoring.DISABLE
        if text := queries.text_in(caller := sys._getframe(1)).replace("%s", "?"):  # as a lower layer may have it
            self._queries.pop(text, None)
            self._queries = dict([*list(self._queries.items())[-QUERIES:], (text, queries.own_stack(caller))])
        return None

    def _return(self, code: "CodeType", offset: int, result: object) -> object:
        is_wanted = stacks.is_own(code.co_filename) and self._returned(sys._getframe(1), result)
        return None if is_wanted else self._monitoring.DISABLE

    def _trace(self, frame: "FrameType", event: str, argument: "Any") -> "Any":
        if event == "return" and frame.f_code.co_code[frame.f_lasti] == RETURN_VALUE:  # not a yield or an error
            self._returned(frame, argument)
        return super()._trace(frame, event, argument)

    def _returned(self, frame: "FrameType", result: object) -> bool:
        """Whether the function's next call is wanted too."""
        code, now = frame.f_code, time.monotonic()
        if (
            not code.co_flags & IS_FUNCTION
            or code.co_name[0] == "<"
            or code in self._cut
            or tests.has_failed()
            or self._reporting
        ):
            return False
        calls = self._calls.setdefault(code, [])
        if len(calls) == MOST_CALLS or self._spent > FREE_SECONDS + SHARE * (now - self._began):
            self._cut.add(code)
            return False
        named = [(name, each) for name, each in list(frame.f_locals.items())[:LOCALS] if name.isidentifier()]
        shown = [
            {"name": name, "value": values.show(each, 2, 150)} for name, each in [(f"{code.co_name}()", result), *named]
        ]
        calls.append({"line": frame.f_lineno, "first": self._fresh.pop(code, []), "locals": shown})
        self._spent += time.monotonic() - now
        return True
