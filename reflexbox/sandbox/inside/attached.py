"""A supervisor for an app that runs elsewhere. It keeps the app's log and state on the server, and runs nothing."""

from reflexbox.errors import Code, Problem

CALLS = {"box.greet", "box.events", "app.status", "crashes.read", "waiting.until"}
MODULES = {"logs", "inside", "outside", "watches"}


def check(method: str) -> None:
    if method not in CALLS and method.partition(".")[0] not in MODULES:
        raise Problem(
            Code.DENIED,
            "This app runs outside a sandbox, so its session has only its log, its state and its own tools. "
            "For files, commands and the debugger, start it with `reflexbox ENTRY`.",
        )
