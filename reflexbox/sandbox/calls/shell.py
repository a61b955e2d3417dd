import asyncio
import signal
import time
from typing import Any

from reflexbox.errors import Code, Problem
from reflexbox.sandbox import endings
from reflexbox.sandbox.box import Box
from reflexbox.wire.channel import Channel


async def run(
    box: Box, channel: Channel, command: str, cwd: str, env: dict[str, str], wait: float, until_paused: bool = False
) -> dict[str, Any]:
    """Returns when the shell does. What it left in the background lives on, and its output is dropped.

    With `until_paused` it also returns, and leaves the command running, when the debugger stops the app.
    """
    box.workspace.root.mkdir(parents=True, exist_ok=True)
    folder = box.workspace.resolve(cwd)
    if not folder.is_dir():
        raise Problem(Code.NOT_FOUND, f"{cwd} is not a folder in the workspace.")
    oom_kills, started, env = endings.oom_kills(), time.monotonic(), box.environment(env)
    shell = box.shells.start(command, folder, env)
    child, stdout, stderr = shell.child, shell.stdout, shell.stderr
    waits: list[asyncio.Task[object]] = [asyncio.create_task(child.wait())]
    if until_paused and box.app.status.state != "paused":
        waits.append(asyncio.create_task(box.news.until(lambda: box.app.status.state == "paused", wait + 1)))
    try:
        ended, _ = await asyncio.wait(waits, timeout=wait, return_when=asyncio.FIRST_COMPLETED)
    except BaseException:
        child.signal_tree(signal.SIGKILL)
        raise
    finally:
        for task in waits:
            task.cancel()
    if (status := child.status) is not None:
        reason = endings.describe(status, oom_kills)
    elif ended:
        reason = "goes on in the background, as the debugger has paused the app"
    else:
        reason = f"timed out after {wait:g} s"
        await child.end_tree()
    box.shells.expect(folder, env)
    return {
        "exit_code": None if status is None else endings.exit_code(status),
        "reason": reason,
        "stdout": stdout.text(),
        "stderr": stderr.text(),
        "output_bytes": stdout.size + stderr.size,
        "seconds": round(time.monotonic() - started, 3),
    }
