import asyncio
import signal
import time
from typing import Any

from reflexbox.errors import Code, Problem
from reflexbox.sandbox import endings
from reflexbox.sandbox.box import Box
from reflexbox.sandbox.log import shown
from reflexbox.sandbox.processes import Child
from reflexbox.wire.channel import Channel

END_BYTES = 2**15


class Ends:
    """The start and the end of an output of any size."""

    def __init__(self) -> None:
        self._head, self._tail, self.size = b"", b"", 0

    def add(self, data: bytes) -> None:
        room = END_BYTES - len(self._head)
        self._head += data[:room]
        self._tail = (self._tail + data[room:])[-END_BYTES:]
        self.size += len(data)

    def text(self) -> str:
        cut = self.size - len(self._head) - len(self._tail)
        data = self._head + (f"\n[…{cut} bytes cut…]\n".encode() if cut else b"") + self._tail
        return "\n".join(map(shown, data.split(b"\n")))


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
    stdout, stderr, oom_kills, started = Ends(), Ends(), endings.oom_kills(), time.monotonic()
    child = Child(["bash", "-c", command], cwd=folder, env=box.environment(env), stdout=stdout.add, stderr=stderr.add)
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
    return {
        "exit_code": None if status is None else endings.exit_code(status),
        "reason": reason,
        "stdout": stdout.text(),
        "stderr": stderr.text(),
        "output_bytes": stdout.size + stderr.size,
        "seconds": round(time.monotonic() - started, 3),
    }
