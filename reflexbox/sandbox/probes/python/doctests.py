"""A doctest's example that fails raises nothing, and has no frame of its own."""

from . import crashes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def failure(test: "Any", example: "Any", outcome: "Any") -> "dict[str, Any]":
    """`outcome` is what it printed, or the `exc_info` of what it raised."""
    place = {"file": test.filename or "", "line": (test.lineno or 0) + example.lineno + 1, "function": test.name}
    if isinstance(outcome, str):
        message = f"expected {example.want.strip() or 'nothing'}, got {outcome.strip() or 'nothing'}"
        return {"type": "DocTestFailure", "message": message[:2000], "frames": [place]}
    error = crashes.describe(outcome[1])
    return dict(error, frames=[*error["frames"], place])


def failure_in(error: "Any") -> "dict[str, Any] | None":
    """Of what pytest raises for one."""
    kind = type(error)
    if kind.__name__ == "MultipleDoctestFailures":
        return failure_in(error.failures[0])
    if kind.__module__ != "doctest":
        return None
    return failure(error.test, error.example, error.got if kind.__name__ == "DocTestFailure" else error.exc_info)
