"""Commands in the sandbox."""

import asyncio
from typing import Annotated

from reflexbox.errors import Code, Problem
from reflexbox.models.debug import NewBreakpoint
from reflexbox.models.sessions import Text
from reflexbox.models.tools import Reply
from reflexbox.orchestrator.launching import services
from reflexbox.orchestrator.sessions import calls
from reflexbox.orchestrator.sessions.replies import Finished
from reflexbox.orchestrator.text import debugging
from reflexbox.orchestrator.tools.debug import traced
from reflexbox.orchestrator.tools.guarding import guard_actions
from reflexbox.orchestrator.tools.toolbox import Call, doc, tool
from reflexbox.orchestrator.tools.waiting import standing
from reflexbox.toolkit import records

STOPPED_BYTES = 2000
"""Of the output of a command that has come to a stop."""
LIKELY_SECONDS = 500
"""A smaller timeout was most likely meant as seconds."""


async def _guarded(call: Call, command: str, cwd: str, wait: float) -> tuple[Finished, str]:
    """How the command ended, and the advice of the sandbox's guard, if any. Raises if that blocks it."""
    actions, advice = guard_actions()
    env = call.session.command_env
    request = calls.guard_run(command=command, actions=actions, cwd=cwd, env=env, wait=wait, until_paused=True)
    verdict, finished = await call.ask(request)
    if actions is not None:  # once the reply has gone
        asyncio.get_running_loop().call_soon(records.count, verdict.decision, verdict.tool, verdict.on_path)
    if verdict.decision == "block" or not finished:
        raise Problem(Code.DENIED, verdict.message)
    return finished, f"[{verdict.message}]" if verdict.decision == "advise" else advice


async def _debugged(call: Call, command: str, cwd: str, wait: float, breakpoints: list[NewBreakpoint]) -> Reply:
    call.need("debug", "Setting breakpoints")
    wanted = [each.model_dump() | {"file": call.session.relative(each.file)} for each in breakpoints]
    actions, env = guard_actions()[0], call.session.command_env
    finished = await call.ask(
        calls.debug_run_command(command=command, wanted=wanted, actions=actions, cwd=cwd, env=env, wait=wait)
    )
    state = await call.ask(calls.debug_state())
    rows = debugging.state_rows(state) if state.stop else []
    return Reply(text="\n".join([finished.render(STOPPED_BYTES) if rows else finished.render(), *rows]), data=finished)


@tool("destroy", "shell", fresh=True, in_reviews="running")
async def exec_shell(
    call: Call,
    command: Annotated[Text, doc("Run by bash.", min_length=1, max_length=30_000)],
    cwd: Annotated[Text, doc("From the project's root.")] = ".",
    timeout: Annotated[int, doc("Milliseconds, after which it is killed.", ge=1, le=3_600_000)] = 30_000,
    breakpoints: Annotated[
        list[NewBreakpoint] | None,
        doc("Debug it, and reply with the first stop. Needs the debug grant.", max_length=50),
    ] = None,
) -> Reply:
    """Run a command in the sandbox, beside the app and with its environment.

    Each call is a fresh shell with no stdin. What it starts in the background keeps running. A crash or a failed test
    comes back with its locals, and a timeout with where it waited.
    """
    await services.save_before_command(call.session, command)
    if breakpoints:
        return await _debugged(call, command, cwd, timeout / 1000, breakpoints)
    finished, advice = await _guarded(call, command, cwd, timeout / 1000)
    advice = "\n".join([*await traced(call), advice])
    if finished.exit_code is None and (app := await call.ask(calls.app_status())).state == "paused":
        advice = "\n".join([*await standing(call, app), advice])
    if finished.exit_code is None and timeout < LIKELY_SECONDS:
        advice = f"[`timeout` is in milliseconds.]\n{advice.lstrip()}"
    return Reply(text=f"{finished.render()}\n{advice}".rstrip(), data=finished)
