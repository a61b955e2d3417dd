"""Child processes. Start every one through here: as the container's init, we reap them all ourselves."""

import asyncio
import fcntl
import itertools
import os
import re
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, Self

from reflexbox.errors import Code, Problem

MARK = "REFLEXBOX_TREE"
LOCAL_MARK = "REFLEXBOX_SANDBOX"
"""The local runtime sets it, and all that we start inherits it."""
STANDBY = "reflexbox-trial"
"""The name of a test runner's copy, which a diagnosis needs after the command has ended, and then ends itself."""
COMPILERS = {"compile", "link", "vet", "asm", "cgo", "rustc", "cc", "cc1", "ld", "collect2", "build-script-bu"}
READ_BYTES = 2**18
F_SETPIPE_SZ = 1031
PR_SET_PTRACER = 0x59616D61
FLOOD_READS = 100
REST_SECONDS = 0.002

_children: dict[int, "Child"] = {}
_resting: set["Pipe"] = set()
_marks = (f"{os.urandom(4).hex()}-{number}" for number in itertools.count())


def reap_children() -> None:
    def reap() -> None:
        with suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if child := _children.pop(ended[0], None):
                    child.note_exit(os.waitstatus_to_exitcode(ended[1]))

    asyncio.get_running_loop().add_signal_handler(signal.SIGCHLD, reap)


def kill_all() -> None:
    """Every process of the sandbox but the supervisor, and what the runtime started to carry its stream."""
    import psutil

    def doomed(process: psutil.Process) -> bool:
        if os.getpid() == 1:
            return process.ppid() != 0
        return process.pid != os.getpid() and process.environ()[LOCAL_MARK] == os.environ[LOCAL_MARK]

    _signal_container(signal.SIGSTOP)  # in one stroke, which no fork can slip past
    try:
        for process in psutil.process_iter():
            with suppress(psutil.Error, KeyError):
                if doomed(process):
                    process.kill()
    finally:
        _signal_container(signal.SIGCONT)


def _signal_container(number: int) -> None:
    if os.getpid() == 1:
        with suppress(ProcessLookupError):
            os.kill(-1, number)


def name_of(process: Any) -> str:
    import psutil

    with suppress(psutil.Error):
        return str(process.name())
    return ""


def status_of(pid: int, name: str) -> str:
    """A field of the process's status, which is "0" once it is gone."""
    with suppress(OSError):
        return str(re.findall(rf"{name}:\s*(\w+)", Path(f"/proc/{pid}/status").read_text())[0])
    return "0"


def is_debugged(pid: int) -> bool:
    return status_of(pid, "TracerPid") != "0"


def has_signal(pid: int, mask: str, number: int) -> bool:
    """Whether it is in one of the masks of the process's status."""
    return bool(int(status_of(pid, mask), 16) >> number - 1 & 1)


@cache
def _admitting_tracers() -> Callable[[], object] | None:
    """Under Yama only an ancestor may trace a process. A child that calls this admits all that we start."""
    with suppress(OSError):
        if Path("/proc/sys/kernel/yama/ptrace_scope").read_text().strip() == "1":
            import ctypes

            return partial(ctypes.CDLL(None).prctl, PR_SET_PTRACER, os.getpid(), 0, 0, 0)
    return None


class Pipe:
    """Hands what a child writes to `consume`, for as long as anything holds the other end.

    Waking a reader costs a writer more than the write does. So in a flood of small writes the pipe rests for a moment
    after each read, and is read in batches.
    """

    def __init__(self, consume: Callable[[bytes], object]) -> None:
        self._consume = consume
        self._source, self.sink = os.pipe()
        self._open = True
        self._streak, self._read_at = 0, 0.0
        with suppress(OSError):  # Linux only
            fcntl.fcntl(self._source, F_SETPIPE_SZ, READ_BYTES)
        os.set_blocking(self._source, False)
        self._listen()

    def drain(self) -> int:
        """Take what is in the pipe now, which is all that an ended process wrote."""
        with suppress(BlockingIOError):
            if self._open and (data := os.read(self._source, READ_BYTES)):
                self._consume(data)
                return len(data)
            if self._open:
                self._open = False
                asyncio.get_running_loop().remove_reader(self._source)
                os.close(self._source)
        return 0

    def _listen(self) -> None:
        _resting.discard(self)
        if self._open:
            asyncio.get_running_loop().add_reader(self._source, self._read)

    def _read(self) -> None:
        for pipe in _resting:  # so that a traceback does not overtake the flood before it
            pipe.drain()
        size, now = self.drain(), time.monotonic()
        self._streak = self._streak + 1 if now - self._read_at < 5 * REST_SECONDS else 0
        self._read_at = now
        if self._streak > FLOOD_READS and 0 < size < READ_BYTES // 2:
            _resting.add(self)
            asyncio.get_running_loop().remove_reader(self._source)
            asyncio.get_running_loop().call_later(REST_SECONDS, self._listen)


class Child:
    """A process in a session of its own, with a mark that all its descendants inherit. `async with` ends them all."""

    def __init__(
        self,
        argv: Sequence[str | Path],
        *,
        cwd: Path,
        env: dict[str, str],
        stdout: Callable[[bytes], object],
        stderr: Callable[[bytes], object],
        stdin: Any = subprocess.DEVNULL,
        needed: bool = True,
    ) -> None:
        self.mark = next(_marks)
        self._exited = asyncio.Event()
        self._pipes = Pipe(stdout), Pipe(stderr)
        try:
            self._popen = subprocess.Popen(
                argv,
                cwd=cwd,
                env=env | {MARK: self.mark},
                stdin=stdin,
                stdout=self._pipes[0].sink,
                stderr=self._pipes[1].sink,
                start_new_session=True,
                preexec_fn=_admitting_tracers(),
            )
        except BlockingIOError:
            if not needed:
                raise
            kill_all()  # or nothing could ever be started again
            raise Problem(
                Code.UNAVAILABLE,
                "The sandbox was at its limit of processes (REFLEXBOX_MAX_PROCESSES), so all were killed. Try again.",
            ) from None
        except OSError as error:
            name = error.filename or argv[0]
            raise Problem(Code.UNAVAILABLE, f"Cannot start {name}: {error.strerror}.") from error
        finally:
            for pipe in self._pipes:
                os.close(pipe.sink)
        self.pid = self._popen.pid
        _children[self.pid] = self
        with suppress(OSError):  # when memory runs out, the kernel should kill it and not us
            Path(f"/proc/{self.pid}/oom_score_adj").write_text("1000")

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.end_tree()

    @property
    def status(self) -> int | None:
        """The exit code, or minus the signal that killed it; None while it runs."""
        return self._popen.returncode

    async def wait(self, seconds: float | None = None) -> int | None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._exited.wait()
        return self.status

    def note_exit(self, status: int) -> None:
        self._popen.returncode = status
        self.drain()
        self._exited.set()

    def drain(self) -> None:
        for pipe in self._pipes:
            pipe.drain()

    def tree(self) -> list[Any]:
        """The live `psutil` processes that descend from this one, however they have detached themselves."""
        import psutil

        found = set()
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                ours = os.getsid(process.pid) == self.pid or process.environ().get(MARK) == self.mark
                if ours and process not in found and process.status() != psutil.STATUS_ZOMBIE:
                    found |= {process, *process.children(recursive=True)}
        return [each for each in found if name_of(each) != STANDBY]

    def cpu_seconds(self) -> float:
        import psutil

        total = 0.0
        for process in self.tree():
            with suppress(psutil.Error):
                total += sum(process.cpu_times()[:2])
        return total

    def signal_tree(self, number: int) -> bool:
        """Whether anything was there to signal."""
        members = self.tree()
        with suppress(OSError):
            os.killpg(self.pid, number)
        for process in members:
            with suppress(OSError):
                if os.getpgid(process.pid) != self.pid:
                    os.kill(process.pid, number)
        return bool(members)

    async def end_tree(self, grace: float = 0) -> bool:
        """Ask the whole tree to end, and kill what is left after `grace` seconds. Returns whether anything was left."""
        deadline = asyncio.get_running_loop().time() + grace
        if grace:
            await self._end_the_debugged(deadline)
        if grace and self.signal_tree(signal.SIGTERM):
            await self.wait(max(0, deadline - asyncio.get_running_loop().time()))
            while self.tree() and asyncio.get_running_loop().time() < deadline:
                await asyncio.sleep(0.02)
        passes = 0
        while passes < 100 and self.signal_tree(signal.SIGKILL):  # a tree that forks while it dies takes several
            passes += 1
            await asyncio.sleep(0.01)
        await self.wait(1)
        self.drain()
        return passes > 0

    async def _end_the_debugged(self, deadline: float) -> None:
        """They go first, since a debugger that ends kills its program before any handler has run."""
        debugged = [each.pid for each in self.tree() if is_debugged(each.pid)]
        for pid in debugged:
            with suppress(OSError):
                os.kill(pid, signal.SIGTERM)
        while any(map(is_debugged, debugged)) and asyncio.get_running_loop().time() < deadline:
            await asyncio.sleep(0.005)


async def capture(
    argv: Sequence[str | Path],
    *,
    cwd: Path,
    env: dict[str, str],
    seconds: float,
    stdin: Any = subprocess.DEVNULL,
) -> tuple[int, bytes, bytes]:
    """Run a program of our own choosing to its end: its status, stdout and stderr. `stdin` may be bytes."""
    if isinstance(stdin, bytes):
        with tempfile.TemporaryFile() as given:
            given.write(stdin)
            given.seek(0)
            return await capture(argv, cwd=cwd, env=env, seconds=seconds, stdin=given)
    out, err = bytearray(), bytearray()
    child = Child(argv, cwd=cwd, env=env, stdout=out.extend, stderr=err.extend, stdin=stdin)
    try:
        status = await child.wait(seconds)
    finally:
        if child.status is None:
            child.signal_tree(signal.SIGKILL)
    if status is None:
        raise Problem(Code.TIMEOUT, f"{argv[0]} took over {seconds:g} s. Ask for something narrower.")
    return status, bytes(out), bytes(err)
