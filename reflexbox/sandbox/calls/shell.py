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


async def run(box: Box, channel: Channel, command: str, cwd: str, env: dict[str, str], wait: float) -> dict[str, Any]:
    """Returns when the shell does. What it left in the background lives on, and its output is dropped."""
    box.workspace.root.mkdir(parents=True, exist_ok=True)
    folder = box.workspace.resolve(cwd)
    if not folder.is_dir():
        raise Problem(Code.NOT_FOUND, f"{cwd} is not a folder in the workspace.")
    stdout, stderr, oom_kills, started = Ends(), Ends(), endings.oom_kills(), time.monotonic()
    child = Child(["bash", "-c", command], cwd=folder, env=box.environment(env), stdout=stdout.add, stderr=stderr.add)
    try:
        status = await child.wait(wait)
    except BaseException:
        child.signal_tree(signal.SIGKILL)
        raise
    if status is None:
        await child.end_tree()
    return {
        "exit_code": None if status is None else endings.exit_code(status),
        "reason": f"timed out after {wait:g} s" if status is None else endings.describe(status, oom_kills),
        "stdout": stdout.text(),
        "stderr": stderr.text(),
        "output_bytes": stdout.size + stderr.size,
        "seconds": round(time.monotonic() - started, 3),
    }
