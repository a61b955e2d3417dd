"""What the app's processes have made of a breakpoint."""

from contextlib import suppress
from pathlib import Path

from reflexbox.sandbox.debug.adapter import Json
from reflexbox.sandbox.debug.breakpoints import Breakpoint
from reflexbox.sandbox.debug.target import Binding, Target


def unbound(binding: Binding) -> str:
    why = binding.answer.get("message") or "the program has no code at that line, as when nothing calls it"
    return f"cannot bind: {why}"


def complaint(binding: Binding) -> str:
    return f"Breakpoint {binding.breakpoint.file}:{binding.sent_line} {unbound(binding)}"


def placement(breakpoint: Breakpoint, targets: list[Target], root: Path, why_off: str | None) -> Json:
    own = [each for target in targets for each in target.all_bindings if each.breakpoint is breakpoint]
    bound = next((each for each in own if each.answer.get("verified")), None)
    line = bound.line if bound and bound.sent_line == breakpoint.line else breakpoint.line
    status = "pending" if not bound else "bound" if line == breakpoint.asked_line else "moved"
    message = None if bound else next((each.answer.get("message") for each in own), why_off)
    if own and not bound and all(target.adapter.binds_at_once for target in targets):
        message = unbound(own[0])
    with suppress(OSError, ValueError):
        if (root / breakpoint.file).stat().st_ctime > max(target.started_at for target in targets):
            message = "the file was edited after the app started, so restart_process first"
    return vars(breakpoint) | {"line": line, "status": status, "message": message}
