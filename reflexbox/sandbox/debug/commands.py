"""A command of the shell under the debugger, beside the app."""

import asyncio
import re
import signal
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from reflexbox.sandbox import endings
from reflexbox.sandbox.debug import placing
from reflexbox.sandbox.debug.adapter import Json
from reflexbox.sandbox.debug.attachment import Attachment
from reflexbox.sandbox.debug.breakpoints import Breakpoint
from reflexbox.sandbox.debug.target import Binding, Target
from reflexbox.sandbox.shells import BUILD_SECONDS, Shell

TICK_SECONDS = 0.1
SETS_FLAGS = re.compile(r"\bGOFLAGS=(?!.*\$\{?GOFLAGS)")
CLIENT = re.compile(r"\b(curl|wget)\b|\bhttp://(localhost|127\.0\.0\.1)\b")
PANIC = re.compile(r"panicked at .*\n(.*)")


@dataclass(eq=False)
class Command:
    line: str
    breakpoints: list[Breakpoint]
    """Those that were set for it, and go with it."""
    attachments: list[Attachment] = field(default_factory=list)
    """One for each language that it has a breakpoint in."""
    shell: Shell | None = None
    evidence: Callable[[], Json | None] = lambda: None
    """Why it failed, once it has ended."""
    running: asyncio.Task[None] | None = None
    reason: str | None = None
    """How it ended."""
    was_debugged: bool = False
    """Whether any of its processes has dialled in."""
    missed: list[str] = field(default_factory=list)
    told: list[str] | None = None
    """Its output when the call that started it returned. The rest, and its end, go to the log."""
    _bound: set[str] = field(default_factory=set)
    _unbound: dict[str, Binding] = field(default_factory=dict)

    @property
    def is_client(self) -> bool:
        """If so, its breakpoints are meant for the app."""
        return bool(CLIENT.search(self.line))

    def note(self, target: Target) -> None:
        """What a process has made of its breakpoints."""
        for each in target.all_bindings:
            if each.answer.get("verified"):
                self._bound.add(each.breakpoint.id)
            elif each.answer.get("refused") or target.adapter.binds_at_once:
                self._unbound[each.breakpoint.id] = each

    def unbound(self) -> list[str]:
        """Of those that its processes so far cannot stop at."""
        bindings = (self._unbound.get(each.id) for each in self.breakpoints if each.id not in self._bound)
        return [placing.complaint(each) for each in bindings if each]

    def why_missed(self, breakpoint: Breakpoint) -> str:
        if breakpoint.id in self._bound:
            return "it was never hit"
        if (binding := self._unbound.get(breakpoint.id)) and binding.answer.get("refused"):
            return str(binding.answer["message"])
        if self.was_debugged:
            return "no process of the command had code there"
        displaced = ". Its GOFLAGS displace the debugger's: add `$GOFLAGS`" if SETS_FLAGS.search(self.line) else ""
        return f"no process of the command ran under the debugger{displaced}"

    def last_panic(self) -> str | None:
        said = PANIC.findall("\n".join(self.shell.output())) if self.shell else []
        return f"panic: {said[-1]}" if said else None

    def _is_building(self, shell: Shell) -> bool:
        return any(each.adapter.binds_at_once and not each.targets for each in self.attachments) and shell.is_compiling

    async def run(
        self, shell: Shell, seconds: float, is_paused: Callable[[], bool], ended: Callable[[], Awaitable[None]]
    ) -> None:
        """Its time does not run while it is paused, nor while it compiles, which for a debugger it must do afresh."""
        oom_kills, left, ticked = endings.oom_kills(), seconds, time.monotonic()
        built_by = ticked + BUILD_SECONDS
        try:
            while left > 0 and await shell.child.wait(TICK_SECONDS) is None:
                passed, ticked = time.monotonic() - ticked, time.monotonic()
                left -= 0 if is_paused() or (ticked < built_by and self._is_building(shell)) else passed
        finally:
            if (status := shell.child.status) is None:
                self.reason = "was ended by the next one" if left > 0 else shell.timed_out(seconds)
                shell.child.signal_tree(signal.SIGKILL)
            else:
                self.reason = endings.describe(status, oom_kills)
            await ended()
