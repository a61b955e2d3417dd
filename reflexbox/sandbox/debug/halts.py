"""What a halt means to the trace, to the breakpoints and to the step that are under way."""

from collections.abc import Awaitable, Callable

from reflexbox.sandbox.debug import hits
from reflexbox.sandbox.debug.breakpoints import Breakpoint
from reflexbox.sandbox.debug.stepping import Step
from reflexbox.sandbox.debug.stops import exception
from reflexbox.sandbox.debug.target import Halt
from reflexbox.sandbox.debug.tracing import Trace
from reflexbox.sandbox.log import Log
from reflexbox.sandbox.news import News


class Halts:
    def __init__(self, log: Log, news: News, rebind: Callable[[], Awaitable[None]]) -> None:
        self._log, self._news, self._rebind = log, news, rebind

    async def weigh(self, halt: Halt, reason: str, trace: Trace | None, step: Step | None) -> str | Breakpoint | None:
        """The next move; or, to stop, the breakpoint that says so if there is one."""
        recording = trace.recording if trace else None
        if trace and recording and recording.entry.same_thread(halt) and reason == "exception":
            trace.finish("raised", await exception(halt))
            await self._rebind()
        if reason != "step" and "breakpoint" not in reason:
            return None
        if trace and recording and recording.entry.target is halt.target:
            move = await trace.advance(halt) if recording.entry.same_thread(halt) else "continue"
            if not trace.recording:
                await self._rebind()
            if trace.has_enough or not trace.recording:
                self._news.announce()
            return move
        here = halt.target.bindings_at(halt)
        due = [each.breakpoint for each in here if await hits.is_due(halt, each)]
        if trace and not (trace.over or recording) and any(each is trace.entry for each in due):
            trace.has_muted |= any(each.breakpoint is not trace.entry for each in halt.target.all_bindings)
            await trace.enter(halt)
            await halt.target.bind([])
            return "next"
        stopping = [each for each in due if each.id != "trace" and await hits.count(halt, each, self._log)]
        step = step if step and step.start.same_thread(halt) else None
        if stopping and (reason != "step" or not step):
            return stopping[0]
        if step and (reason == "step" or not step.has_left):
            return await self._step_on(step, halt)
        # One of ours may have been removed since the hit. Any other is the program's own: `breakpoint()` or `debugger`.
        return "continue" if here or reason == "step" or halt.target.had_breakpoint_at(halt) else None

    async def _step_on(self, step: Step, halt: Halt) -> str | None:
        was_stepping, move = not step.has_left, step.next_move(halt)
        if was_stepping and step.has_left:
            self._log.note(await step.farewell(halt))
            self._news.announce()
        return move
