"""Commands in the sandbox."""

import asyncio
from typing import Annotated

from reflexbox.errors import Code, Problem
from reflexbox.models.sessions import Text
from reflexbox.models.tools import Reply
from reflexbox.orchestrator.sessions import calls
from reflexbox.orchestrator.sessions.replies import Finished
from reflexbox.orchestrator.tools.toolbox import Call, doc, tool
from reflexbox.orchestrator.tools.waiting import standing
from reflexbox.toolkit import records


def guard_actions() -> tuple[dict[str, str] | None, str]:
    """What the guard is to do, or else why it is off."""
    try:
        return records.chosen_actions(), ""
    except ValueError as error:
        return None, f"[The guard is off, because the server's {records.ACTIONS_FILE} is wrong: {error}.]"


async def _guarded(call: Call, command: str, cwd: str, wait: float) -> tuple[Finished, str]:
    """How the command ended, and the advice of the sandbox's guard, if any. Raises if that blocks it."""
    actions, advice = guard_actions()
    env = call.session.row.env
    request = calls.guard_run(command=command, actions=actions, cwd=cwd, env=env, wait=wait, until_paused=True)
    verdict, finished = await call.ask(request)
    if actions is not None:  # once the reply has gone
        asyncio.get_running_loop().call_soon(records.count, verdict.decision, verdict.tool, verdict.on_path)
    if verdict.decision == "block" or not finished:
        raise Problem(Code.DENIED, verdict.message)
    return finished, f"[{verdict.message}]" if verdict.decision == "advise" else advice


@tool("destroy", "shell", in_reviews="running")
async def exec_shell(
    call: Call,
    command: Annotated[Text, doc("Run by bash.", min_length=1, max_length=30_000)],
    cwd: Annotated[Text, doc("From the project's root.")] = ".",
    timeout: Annotated[int, doc("Milliseconds, after which it is killed.", ge=1, le=3_600_000)] = 30_000,
) -> Reply:
    """Run a command in the sandbox, beside the app and with its environment.

    Each call is a fresh shell with no stdin. What it starts in the background keeps running. A crash or a failed test
    comes back with its locals, and a timeout with where it waited.
    """
    finished, advice = await _guarded(call, command, cwd, timeout / 1000)
    if finished.exit_code is None and (app := await call.ask(calls.app_status())).state == "paused":
        advice = "\n".join([*await standing(call, app), advice])
    return Reply(text=f"{finished.render()}\n{advice}".rstrip(), data=finished)
