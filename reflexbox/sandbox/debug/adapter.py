"""What a language tells the debugger.

A language can be debugged when `ADAPTERS` in debugger.py names a module that has

    def adapter(setup: Setup) -> Adapter

which is called on each start with the debug grant, after any build. If it raises a `Problem`, the app runs without a
debugger, and the debug tools answer with that message.

The supervisor starts `Adapter.app` as the app, and reaches the adapter as `transport` says. On each connection it sends
`initialize`, `request` (without awaiting it), on `initialized` the breakpoints and exception filters, then
`configurationDone`. The app must run none of the user's code before that.

Of an adapter it needs `setBreakpoints`, `threads`, `stackTrace`, `scopes`, `variables`, `evaluate`, `continue`, `next`,
`stepIn`, `stepOut` and `pause`, and the `stopped` event. It uses `exceptionInfo` and conditions if the adapter's
capabilities list them, and heeds the `breakpoint`, `exited` and `terminated` events. Hit counts, log
messages and traces are its own work, as are conditions where the adapter has none. Paths are absolute.
"""

import socket
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from reflexbox.sandbox.crashes.tidying import LIBRARY_FOLDERS
from reflexbox.sandbox.languages import Launch, Program

Json = dict[str, Any]
Ask = Callable[..., Awaitable[Json]]
"""Sends a request to the adapter."""


@dataclass(frozen=True)
class Setup:
    program: Program
    """How the app would run without a debugger. For a `--command` its argv is `bash -c ...`."""
    launch: Launch
    root: Path
    """The workspace."""
    env: dict[str, str]
    """All of the app's environment. The adapter's process gets it too."""
    port: int
    """A loopback port for the `connect` and `accept` transports."""


@dataclass
class Adapter:
    """Fill in the fields, and override a method for each quirk."""

    name: str
    """The `adapterID`, which messages also call it by."""
    app: Program | None
    """Its `env` goes over `Setup.env`. With None, the adapter must ask for `runInTerminal`, and that is the app."""
    argv: list[str] | None
    """The adapter's own process, for `stdio`. None if the app's process speaks the protocol itself."""
    transport: Literal["stdio", "connect", "accept"]
    """`connect` dials `Setup.port` until it answers. `accept` listens there: each process of the app may dial in."""
    request: Literal["launch", "attach"]
    arguments: Json
    exception_filters: list[str] = field(default_factory=list)
    """Those that stop on uncaught exceptions and panics."""
    function_breakpoints: list[str] = field(default_factory=list)
    """Functions of the runtime in which a stop means a panic, for an adapter that has no filter for it."""
    binds_at_once: bool = False
    """All of its program is loaded at the start, so a breakpoint that is not bound then never will be."""
    continues_late: bool = False
    """It answers a move before its `continued` event, and drops a pause that comes in between."""
    wraps_app: bool = False
    """The app's process is the adapter, and the program its child. So the exit code is taken from `exited`, `output`
    events of stdout and stderr go to the log, and the process is ended on `terminated`."""
    reports_results: bool = False
    """A step out of a call always shows its result, so a trace need not evaluate the `return` ahead of the app."""
    has_costly_libraries: bool = False
    """To read the variables of a library's frame can take it minutes."""
    steps_alone: bool = False
    """Within a line it runs only the stepped thread, so a step in a blocked one would hold up all the others."""
    has_closures: bool = False
    """What a function uses of the functions round it is in a `Closure` scope, and not among its locals."""
    native_conditions: bool = True
    """Whether it reads a condition as `evaluate` does."""
    evaluate_context: str = "repl"
    launch_seconds: int = 25
    """A start may take longer only after a build, when no call is waiting for it."""

    def frame(self, frame: Json) -> Json:
        """A DAP `StackFrame` as it should be shown."""
        return frame

    def is_library(self, frame: Json, root: Path) -> bool:
        """Whether to fold this DAP `StackFrame`. A step never ends in one."""
        path = Path(frame.get("source", {}).get("path") or "/")
        return not path.is_relative_to(root) or not LIBRARY_FOLDERS.isdisjoint(path.relative_to(root).parts)

    def refusal(self, file: Path) -> str | None:
        """Why no breakpoint in this file can stop the app, of an adapter that would call it bound."""
        return None

    def is_local(self, scope: Json) -> bool:
        """Whether a stop shows this DAP `Scope` unasked."""
        return scope.get("presentationHint") in ("locals", "arguments") or scope["name"].lower().startswith("local")

    def variable(self, variable: Json) -> Json | None:
        """A DAP `Variable` as it should be shown, or None to hide it. A `variablesReference` of 0 makes it a leaf."""
        return variable

    def was_at_work(self, thread: Json) -> bool:
        """Whether this DAP `Thread` is known to have been running."""
        return False

    def is_in_passing(self, frames: list[str]) -> bool:
        """Whether a pause, by its frames' names, caught the app where its own frame cannot be told."""
        return False

    def is_unwinding(self, frames: list[str]) -> bool:
        """Whether a thread, by its frames' names, runs a panic's handlers, out of which a step would never end."""
        return False

    def is_whole(self, variable: Json) -> bool:
        """Whether its `value` tells all, so that its children need not be fetched to show it."""
        return False

    def hides(self, variable: Json) -> bool:
        """Whether its `value` has only addresses for some of its children, so that it needs one more level."""
        return False

    async def evaluate(self, ask: Ask, expression: str, frame: int) -> Json:
        """The body of an `evaluate` response."""
        return await ask("evaluate", expression=expression, frameId=frame, context=self.evaluate_context)

    async def children(self, ask: Ask, reference: int, seconds: float) -> Json:
        """The body of a `variables` response."""
        return await ask("variables", seconds, variablesReference=reference)

    async def amendments(self, ask: Ask, frame: int) -> list[Json]:
        """`Variable`s that the scopes lack, such as a call's result, or have wrong. One with no value is hidden."""
        return []

    async def left_behind(self, ask: Ask, frame: int, function: str, line: int) -> int:
        """A reference to the locals of the call that a step has just left, if no stop comes after its last line."""
        return 0

    async def move(self, ask: Ask, command: str, thread: int) -> None:
        await ask(command, threadId=thread)

    async def stops(self, ask: Ask, event: Json, address: int) -> list[Json]:
        """Of a `stopped` event at a breakpoint: what it stands for, and one for each other thread that has stopped too.

        One whose condition nothing has checked is `unchecked`. A step that ends in another thread `came_from` its own.
        """
        return [event]

    async def tasks(self, ask: Ask, frame: int) -> list[str]:
        """At a pause, a line for each place at which something waits that is on no thread's stack."""
        return []

    async def sift(self, ask: Ask, breakpoint: int, condition: str | None) -> None:
        """Spare the supervisor the hits whose condition is false, where that is not `native_conditions`' work."""

    async def measure(self, ask: Ask, symptom: str, folder: Path) -> None:
        """Run a halted process for a diagnosis, where that has no other way into the adapter."""

    async def exception(self, ask: Ask, info: Json, frame: int) -> tuple[str | None, str | None]:
        """The kind and the message in an `exceptionInfo` response."""
        return info.get("exceptionId"), info.get("description")

    def returned(self, variable: Json) -> bool:
        """Whether this local is the result of the call that a step has just left."""
        return str(variable["name"]).lower().startswith(("(return", "(raised)", "return value", "~r"))

    def event(self, name: str, body: Json) -> tuple[str, Json]:
        """An event as the protocol would have it. A panic is `stopped` with the reason `exception` and a `text`.

        A stop that comes of the adapter's own failure has a `trouble`.
        """
        return name, body


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])
