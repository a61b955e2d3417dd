"""Test runners catch what fails, so their reports are read instead. A diagnosis hears where tests start and end."""

from . import crashes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

listeners: "list[Callable[[str, bool], None]]" = []
"""Each is told, between two tests, which has ended (if any) and whether it failed."""
_current, _failed = "", False


def turn(name: str = "") -> None:
    global _current, _failed
    for listener in listeners:
        listener(_current, _failed)
    _current, _failed = name, False


def has_failed() -> bool:
    """Of the test that is under way."""
    return _failed


def fail(error: BaseException, name: str) -> None:
    global _failed
    _failed = True
    try:
        crashes.report(error, "test", None, name)
    except Exception:  # the tests must end as they would have
        return


def hook_pytest(runner: "Any", precede: "Any") -> None:
    def reported(call: "Any", report: "Any") -> None:
        if report.failed and call.excinfo:
            error = call.excinfo.value
            fail((error.__cause__ or error) if type(error).__name__ == "CollectError" else error, report.nodeid)
        if report.when == "teardown":
            turn()

    precede(runner, "runtestprotocol", lambda item, *_, **options: turn(item.nodeid))
    precede(runner, "check_interactive_exception", reported)


def hook_unittest(result: "Any", precede: "Any") -> None:
    def failed(_: object, test: "Any", *details: "Any") -> None:
        if details and details[-1]:  # a subtest that passed has None
            fail(details[-1][1], test.id())

    precede(result.TestResult, "startTest", lambda _, test: turn(test.id()))
    precede(result.TestResult, "stopTest", lambda *_: turn())
    for name in ("addError", "addFailure", "addSubTest"):
        precede(result.TestResult, name, failed)
