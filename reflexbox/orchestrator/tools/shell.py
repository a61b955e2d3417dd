"""Commands in the sandbox."""

from typing import Annotated

from pydantic import BaseModel

from reflexbox.models.sessions import AppState, Text
from reflexbox.models.tools import Reply
from reflexbox.orchestrator import rendering
from reflexbox.orchestrator.guarding import run_guarded
from reflexbox.orchestrator.toolbox import Call, doc, tool
from reflexbox.orchestrator.tools.waiting import standing


class Finished(BaseModel):
    exit_code: int | None
    """None when the command timed out, or was left running."""
    reason: str
    stdout: str
    stderr: str
    output_bytes: int
    seconds: float

    def render(self, room: int = rendering.BODY_BYTES) -> str:
        stdout, stderr = (rendering.plain(text).rstrip("\n") for text in (self.stdout, self.stderr))
        errors = rendering.clip(stderr, max(room // 2, room - len(stdout.encode())))
        output = rendering.clip(stdout, room - len(errors.encode()))
        parts = [output, errors and f"[stderr]\n{errors}", f"[The command {self.reason}.]"]
        if (output, errors) != (stdout, stderr):
            parts.append(f"[It printed {self.output_bytes} bytes. Filter them, or send them to a file.]")
        return "\n".join(filter(None, parts))


@tool("destroy", "shell")
async def exec_shell(
    call: Call,
    command: Annotated[Text, doc("Run by bash.", min_length=1, max_length=30_000)],
    cwd: Annotated[Text, doc("From the project's root.")] = ".",
    timeout: Annotated[int, doc("Milliseconds, after which it is killed.", ge=1, le=3_600_000)] = 30_000,
) -> Reply:
    """Run a command in the sandbox, beside the app and with its environment.

    Each call is a fresh shell with no stdin. What it starts in the background keeps running.
    """
    finished, advice = await run_guarded(
        call.session, Finished, command, cwd=cwd, env=call.session.row.env, wait=timeout / 1000, until_paused=True
    )
    if finished.exit_code is None and (app := await call.session.ask(AppState, "app.status")).state == "paused":
        advice = "\n".join([*await standing(call, app), advice])
    return Reply(text=f"{finished.render()}\n{advice}".rstrip(), data=finished)
