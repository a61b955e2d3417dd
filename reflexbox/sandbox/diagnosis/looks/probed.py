"""Python and Node, whose probes measure from inside."""

import asyncio
import itertools
import re
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil

from reflexbox.sandbox.diagnosis.looks import inspector, pipes, pyspy
from reflexbox.sandbox.diagnosis.sight import Json, Sight
from reflexbox.sandbox.probes.channel import Probes
from reflexbox.sandbox.processes import Child, has_signal

ANSWER_SECONDS = 0.7
INTERRUPTS = 2
"""Node's probe may use the first to prepare its look."""
REPORT_SECONDS = {"stuck": 60, "slow": 15, "growing": 60, "fails": 15}
"""The longer ones read the heap of each of a process's threads."""
HELPERS = re.compile(r"multiprocessing\.(resource_tracker|forkserver)|^(\S*node \S*/)?(npm|npx|pnpm|yarn)\b")
PARENTS = re.compile(r"^\S*node (?!.*isolation[= ]none)(-\S+ )*--(test|watch)( |$)")
"""They only start the processes that run the project's code."""

_numbers = itertools.count(1)


def runtime_of(process: psutil.Process) -> str | None:
    with suppress(psutil.Error, OSError):
        name = Path(process.exe()).name
        line = " ".join(process.cmdline())
        if not (HELPERS.search(line) or PARENTS.search(line)) or _is_forked_by_server(process, line):
            return "node" if name.startswith("node") else "python" if name.startswith(("python", "uwsgi")) else None
    return None


def _is_forked_by_server(process: psutil.Process, line: str) -> bool:
    """The workers of Python's fork server keep its command line."""
    return "forkserver" in line and psutil.Process(process.ppid()).cmdline() == process.cmdline()


def _is_listening(process: psutil.Process) -> bool:
    """Whether it has a handler for the probes' signal."""
    return has_signal(process.pid, "SigCgt", signal.SIGURG)


def _runs_and_waits(process: psutil.Process) -> bool:
    """Of a Node process that does not answer. `execSync` has an event loop of its own, which nothing interrupts."""
    with suppress(OSError, psutil.Error):
        return bool(process.children()) and "poll" in Path(f"/proc/{process.pid}/wchan").read_text()
    return False


def is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


class Probed:
    def __init__(self, child: Child, symptom: str, root: Path, probes: Probes, sight: Sight) -> None:
        self._child, self._symptom, self._root, self._probes, self._sight = child, symptom, root, probes, sight
        self._order, self._number = Path(f"{probes.address}.{child.mark}"), next(_numbers)
        self._hold = Path(f"{self._order}.hold")
        self._heard: dict[int, float] = {}
        self._done: set[int] = set()
        self._began = time.monotonic()

    def hear(self, message: Json) -> None:
        pid = int(message["pid"])
        # A thread sends these even while the main one cannot answer.
        if not message.keys() & {"runs", "trail", "returns", "swallowed"}:
            self._heard[pid] = time.monotonic()
        self._sight.take(message, pid)
        if message.get("done"):
            self._done.add(pid)

    def hold(self) -> None:
        """Has each Python that starts wait for `release`."""
        self._hold.touch()

    def release(self) -> None:
        self._hold.unlink(missing_ok=True)

    async def begin(self) -> None:
        await self._order_all("watch")

    async def end(self) -> None:
        ordered = time.monotonic()
        processes = await self._order_all("look")
        # One that is measuring may be too busy with its report to answer the signal.
        since = ordered if self._symptom == "stuck" else 0
        answering = [each for each in processes if self._heard.get(each.pid, 0) > since]
        await self._until(answering, lambda pid: pid in self._done, REPORT_SECONDS[self._symptom])
        for process in processes:
            if process.pid not in self._done and is_alive(process):
                await self._look_from_outside(process, ordered - self._heard.get(process.pid, self._began))
        if self._symptom != "stuck":
            self._tell_of_lost()

    def _tell_of_lost(self) -> None:
        gone = self._heard.keys() - {each.pid for each in self._child.tree() if is_alive(each)}
        self._probes.drain()
        if lost := gone - self._done:
            self._sight.unseen.append(f"{len(lost)} of {len(self._heard)} processes, which ended before they reported.")

    def close(self) -> None:
        for path in [self._order, *self._order.parent.glob(f"{self._order.name}.*")]:
            path.unlink(missing_ok=True)

    async def _order_all(self, phase: str) -> list[psutil.Process]:
        draft = self._order.with_name(f"{self._order.name}.new")
        draft.write_text(f"{self._number} {self._symptom} {phase} {self._root}/")
        draft.replace(self._order)
        sent = time.monotonic()
        processes = [each for each in self._child.tree() if runtime_of(each) and each.pid not in self._done]
        # A signal cuts a write short, and unbuffered Python then drops the rest and goes on.
        spared = {pid for pid, *_ in await pipes.stalled([each for each in processes if runtime_of(each) == "python"])}
        listening = [each for each in processes if _is_listening(each) and each.pid not in spared]
        for process in listening:
            with suppress(psutil.Error):
                process.send_signal(signal.SIGURG)

        def answered(pid: int) -> bool:
            return self._heard.get(pid, 0) > sent or pid in self._done

        await self._until(listening, answered, ANSWER_SECONDS)
        for process in listening * INTERRUPTS:
            if not answered(process.pid) and runtime_of(process) == "node" and not _runs_and_waits(process):
                await inspector.interrupt(process)
                await self._until([process], answered, ANSWER_SECONDS)
        return processes

    async def _until(self, processes: list[psutil.Process], is_over: Callable[[int], bool], seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline and any(not is_over(each.pid) and is_alive(each) for each in processes):
            await asyncio.sleep(0.01)
        self._probes.drain()

    async def _look_from_outside(self, process: psutil.Process, silent: float) -> None:
        """It has no probe, or is in native code that never gives way to one."""
        if runtime_of(process) == "python" and self._symptom in ("stuck", "slow"):
            return self._sight.take(await pyspy.look(process, self._symptom, silent), process.pid)
        why = "did not answer, as in a native call" if _is_listening(process) else "runs without the probe"
        with suppress(psutil.Error):
            children = [" ".join(each.cmdline()).removeprefix("/bin/sh -c ")[:60] for each in process.children()]
            why += f", and has started {', '.join(f'`{each}`' for each in children[:2])}" if children else ""
            if runtime_of(process) == "node" and _is_listening(process) and _runs_and_waits(process):
                self._sight.children.append({"command": children[-1], "arguments": process.cmdline()[1:]})
        return self._sight.unseen.append(f"Process {process.pid}, which {why}.")
