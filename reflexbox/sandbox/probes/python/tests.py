"""Test runners catch what fails, so their reports are read instead. A diagnosis hears where tests start and end."""

import os
import sys

from . import crashes, differences, doctests
from .values import fields_of, is_library

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

listeners: "list[Callable[[str, bool], None]]" = []
"""Each is told, between two tests, which has ended (if any) and whether it failed."""
VARIABLE = "REFLEXBOX_TEST"
"""During a diagnosis, it tells a process which test has started it."""
STANDBY = "REFLEXBOX_STANDBY"
"""A diagnosis wants to run tests again, on changed code."""
SERVER_ERRORS = ("500", "502", "503", "504")
EQUALITIES = ("assertEqual", "assertDictEqual", "assertListEqual", "assertTupleEqual", "assertSequenceEqual")
_current, _failed = "", False
_unequal: "dict[tuple[str, int], list[dict[str, str]]]" = {}
"""At the line of pytest's last `assert` that failed on an `==`, how the sides differed."""


def turn(name: str = "") -> None:
    global _current, _failed
    for listener in listeners:
        listener(_current, _failed)
    _current, _failed = name, False
    crashes.logged.clear()
    if listeners:
        os.environ[VARIABLE] = name


def is_under_way() -> bool:
    return bool(_current)


def has_failed() -> bool:
    """Of the test that is under way."""
    return _failed


def fail(error: "BaseException | dict[str, Any]", name: str) -> None:
    global _failed
    _failed = True
    try:
        told = error if isinstance(error, dict) else doctests.failure_in(error) or crashes.describe(error)
        try:
            if isinstance(error, AssertionError):
                _add_differences(error, told["frames"])
                if "cause" not in told and (caught := _caught_for(error)) is not None:
                    told["cause"] = crashes.describe(caught)
                elif crashes.logged and any(status in told["message"] for status in SERVER_ERRORS):
                    told.setdefault("cause", crashes.logged[0])
        finally:
            crashes.send(told, "test", name)
    except Exception:  # the tests must end as they would have
        return


def _caught_for(error: AssertionError) -> "Exception | None":
    """An error that a library caught and handed to the test, as in the result of Click's `CliRunner`."""
    frames = [frame for frame, _ in sys.modules["traceback"].walk_tb(error.__traceback__)]
    own = [frame for frame in frames if not is_library(frame.f_code.co_filename)]
    for holder in reversed([*own[-1].f_locals.values()]) if own else ():
        for each in fields_of(holder).values():
            if issubclass(type(each), Exception) and each is not error and crashes.passed_project(each):
                return each  # type: ignore[no-any-return]
    return None


def _add_differences(error: AssertionError, frames: "list[dict[str, Any]]") -> None:
    own = next((each for each in frames if not is_library(each["file"]) and "locals" in each), None)
    found = _unequal.pop((frames[0]["file"], frames[0]["line"]), []) if frames else []
    for frame, _ in sys.modules["traceback"].walk_tb(error.__traceback__):
        if frame.f_code.co_name in EQUALITIES and frame.f_globals.get("__name__") == "unittest.case":
            found = differences.as_locals(*map(frame.f_locals.get, frame.f_code.co_varnames[1:3]))
            break
    if own:
        own["locals"][:0] = found


def explaining(signs: "tuple[str, ...]", results: object, texts: object, sides: "tuple[object, ...]") -> None:
    """pytest calls this for each comparison in an `assert` that has failed."""
    if signs == ("==",) and results == (False,):
        frame = sys._getframe(2)
        _unequal.clear()
        _unequal[frame.f_code.co_filename, frame.f_lineno] = differences.as_locals(*sides)


def hook_pytest(runner: "Any", precede: "Any") -> None:
    def reported(call: "Any", report: "Any") -> None:
        if report.failed and call.excinfo:
            error = call.excinfo.value
            fail((error.__cause__ or error) if type(error).__name__ == "CollectError" else error, report.nodeid)
        if report.when == "teardown":
            turn()

    def collecting(*_: object) -> None:
        """pytest imports its plugins past our hooks."""
        plugin = sys.modules.get("pytest_timeout")
        if plugin and not hasattr(plugin.timeout_timer, "__wrapped__"):
            precede(plugin, "timeout_timer", _timed_out)

    def began(item: "Any", *_: object, **options: object) -> None:
        _stand_by(lambda names: _run_items(item.session, names))
        turn(item.nodeid)

    precede(runner, "collect_one_node", collecting)
    precede(runner, "runtestprotocol", began)
    precede(runner, "check_interactive_exception", reported)


def _run_items(session: "Any", names: "list[str]") -> None:
    items, plugins = [each for each in session.items if each.nodeid in names], session.config.pluginmanager
    for each in plugins.get_plugins():
        if type(each).__name__ == "WorkerInteractor":  # xdist's, which expects only the test that it was sent
            plugins.unregister(each)
    for item, following in zip(items, [*items[1:], None]):
        item.repr_failure = item._repr_failure_py = lambda *_, **options: ""  # which takes longer than most tests
        item.ihook.pytest_runtest_protocol(item=item, nextitem=following)


def hook_suite(module: "Any", precede: "Any") -> None:
    def cases(suite: "Any") -> "list[Any]":
        return [case for each in suite for case in cases(each)] if isinstance(suite, module.TestSuite) else [suite]

    def began(suite: "Any", *_: object, **options: object) -> None:
        def run(names: "list[str]") -> None:
            chosen = module.TestSuite(each for each in cases(suite) if each.id() in names)
            chosen.run(sys.modules["unittest.result"].TestResult())

        _stand_by(run)

    precede(module.TestSuite, "run", began)


def _stand_by(run: "Callable[[list[str]], object]") -> None:
    """Once, and not in what a test starts."""
    if key := os.environ.pop(STANDBY, ""):
        crashes.PACKAGE.part("standby").start(key, run)


def hook_unittest(result: "Any", precede: "Any") -> None:
    def failed(_: object, test: "Any", *details: "Any") -> None:
        if details and details[-1]:  # a subtest that passed has None
            fail(details[-1][1], test.id())

    precede(result.TestResult, "startTest", lambda _, test: turn(test.id()))
    precede(result.TestResult, "stopTest", lambda *_: turn())
    for name in ("addError", "addFailure", "addSubTest"):
        precede(result.TestResult, name, failed)


def hook_doctest(doctest: "Any", precede: "Any") -> None:
    """Under another runner, a doctest is one of that runner's tests."""
    own = [""]

    def began(_: object, test: "Any", *rest: object, **options: object) -> None:
        if _current in ("", own[0]):
            turn(test.name)
            own[0] = test.name

    def failed(_: object, out: object, test: "Any", example: object, outcome: object) -> None:
        if _current == own[0] and not _failed:
            fail(doctests.failure(test, example, outcome), test.name)

    precede(doctest.DocTestRunner, "run", began)
    precede(doctest.DocTestRunner, "summarize", lambda *_, **options: turn() if _current == own[0] else None)
    for name in ("report_failure", "report_unexpected_exception"):
        precede(doctest.DocTestRunner, name, failed)


def _timed_out(item: "Any", *_: object) -> None:
    """This thread of pytest-timeout's ends the process, so pytest never hears of it."""
    frame = sys._current_frames()[sys.modules["threading"].main_thread().ident]
    frames = crashes.frames_of(list(sys.modules["traceback"].walk_stack(frame)), True)
    fail({"type": "Timeout", "message": "pytest-timeout ended it", "frames": frames}, item.nodeid)
    turn()
