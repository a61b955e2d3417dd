"""Which hits of a breakpoint count, and which of those stop."""

from reflexbox.sandbox.debug import values
from reflexbox.sandbox.debug.breakpoints import Breakpoint
from reflexbox.sandbox.debug.target import Binding, Halt
from reflexbox.sandbox.log import Log


async def is_due(halt: Halt, binding: Binding) -> bool:
    if not (condition := binding.breakpoint.condition):
        return not halt.is_nested
    checked = not (binding.emulated or halt.event.get("unchecked")) and halt.reason != "step"
    return checked or await values.holds(halt.target, condition, halt.top)


async def count(halt: Halt, breakpoint: Breakpoint, log: Log) -> bool:
    """Count a hit, and say whether it stops."""
    breakpoint.hits += 1
    if breakpoint.hits < (breakpoint.hit_count or 0):
        return False
    if breakpoint.log_message:
        text = await values.interpolate(halt.target, breakpoint.log_message, halt.top)
        log.note(f"{breakpoint.file}:{halt.top.line}: {text}")
    return not breakpoint.log_message
