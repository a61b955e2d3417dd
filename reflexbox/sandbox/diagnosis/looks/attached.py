"""What attaches to each process while it is watched: a debugger to Go and Rust, and py-spy to a slow Python."""

import asyncio
import json
import mmap
import signal
import tempfile
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, suppress
from pathlib import Path

import psutil

from reflexbox.errors import Code, Problem
from reflexbox.sandbox import probes
from reflexbox.sandbox.diagnosis.looks import delve, go, goerrors, goroutines, pyspy
from reflexbox.sandbox.diagnosis.looks.probed import is_alive, runtime_of
from reflexbox.sandbox.diagnosis.project import Project
from reflexbox.sandbox.diagnosis.sight import Json, Sight
from reflexbox.sandbox.processes import COMPILERS, Child, is_debugged, name_of

Lending = Callable[[int], AbstractAsyncContextManager[Callable[[str, Path], Awaitable[None]]]]
"""Has the session's debugger leave a process of the app alone for a time."""
LOOKS = {"stuck": go.stuck, "slow": go.slow, "growing": go.growing, "fails": goerrors.fails}
SIGNS = {"go": b"\xff Go buildinf:", "rust": b"/library/core/src/"}
DEBUG_INFO = b"debug_info\0"
TOOLS = ("/usr/", "/opt/", "/bin/")
DRIVERS = {"go", "cargo", "rustdoc", "dlv", "esbuild"}
GLANCE_SECONDS = 0.05
END_SECONDS, FOLLOWING_SECONDS = 30, 10
MOST_PROCESSES = 4
DEBUGGED = "Another debugger has it, and a process takes only one."
HANDLED = "Errors that a running Rust app handles. debug_trace of the handler shows them."
LLDB_ENV = {"PYTHONPATH": str(probes.FOLDER), "PYTHONDONTWRITEBYTECODE": "1"}


def lldb(module: str, *arguments: object) -> list[str]:
    """The command that calls `run` in a module of `probes/rust`."""
    return ["lldb", "-x", "-b", "-o", f"script from rust import {module}; {module}.run(*{arguments!r})"]


def language_of(process: psutil.Process) -> str | None:
    with suppress(psutil.Error, OSError):
        if not (process.exe().startswith(TOOLS) or process.name() in COMPILERS | DRIVERS or runtime_of(process)):
            return next((language for language, sign in SIGNS.items() if _has(process, sign)), None)
    return None


def _has(process: psutil.Process, sign: bytes) -> bool:
    """Whether its program's file does."""
    with (
        suppress(OSError, ValueError),
        open(f"/proc/{process.pid}/exe", "rb") as file,
        mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as data,
    ):
        return data.find(sign) >= 0
    return False


def _delve_of(process: psutil.Process) -> str:
    """The address of the one that has started it for the session's debugger."""
    words = parent.cmdline() if (parent := process.parent()) and name_of(parent) == "dlv" else []
    return next((word.partition("=")[2] for word in words if word.startswith("--listen=")), "")


def is_building(child: Child) -> bool:
    """Whether a compiler runs, or `go` or `cargo` has yet to start a program."""
    names = set(map(name_of, processes := child.tree()))
    return bool(names & COMPILERS) or (bool(names & {"go", "cargo"}) and not any(map(language_of, processes)))


class Attached:
    def __init__(
        self,
        child: Child,
        symptom: str,
        project: Project,
        env: dict[str, str],
        sight: Sight,
        printed: Callable[[], str] | None,
        release: Callable[[], object],
        lending: Lending,
    ) -> None:
        """`printed` gives the output of a command, which is to be killed afterwards. The app has none.
        `release` lets the Python go on that was held for py-spy."""
        self._child, self._symptom, self._project, self._env = child, symptom, project, env
        self._sight, self._printed, self._release, self._lending = sight, printed, release, lending
        self._over = asyncio.Event()
        self._looks: dict[psutil.Process, asyncio.Task[None]] = {}
        self._finding: asyncio.Task[None] | None = None
        self._recorded: dict[int, list[Json]] = {}

    async def begin(self) -> None:
        if self._symptom in ("slow", "growing") or (self._symptom == "fails" and not self._printed):
            ready = self._find()
            self._finding = asyncio.create_task(self._keep_finding())
            for attached in ready:
                await attached.wait()

    async def end(self) -> None:
        self._over.set()
        if self._symptom == "stuck":
            self._find()
        if self._looks:
            await asyncio.wait(self._looks.values(), timeout=END_SECONDS)
        for pid, recorded in self._recorded.items():
            pyspy.refine(self._sight, recorded, pid, self._project)
        if self._symptom == "stuck" and self._printed:
            self._child.drain()
            dumped = goroutines.from_dump(self._printed())
            self._sight.take({"waiters": [goroutines.as_waiter(each, self._project) for each in dumped]}, 0)

    def close(self) -> None:
        """The looks end by themselves, once they have let their processes go."""
        self._over.set()

    async def _keep_finding(self) -> None:
        while not self._over.is_set():
            self._find()
            await asyncio.sleep(GLANCE_SECONDS)

    def _find(self) -> list[asyncio.Event]:
        ready = []
        for process in self._child.tree():
            busy = sum(not look.done() for look in self._looks.values())
            if process not in self._looks and busy < MOST_PROCESSES and (language := self._language(process)):
                ready.append(attached := asyncio.Event())
                self._looks[process] = asyncio.create_task(self._look(process, language, attached))
        return ready

    def _language(self, process: psutil.Process) -> str | None:
        if self._symptom == "fails":
            return language_of(process)
        is_recorded = self._symptom == "slow" and runtime_of(process) == "python" and pyspy.can_read(process)
        return "python" if is_recorded else language_of(process)

    def _is_borrowed(self, process: psutil.Process) -> bool:
        """Whether it is the app's, and the session's debugger has it."""
        return not self._printed and is_debugged(process.pid)

    async def _look(self, process: psutil.Process, language: str, attached: asyncio.Event) -> None:
        found: Json = {"pid": process.pid, "was running": not self._printed}
        is_borrowed = self._is_borrowed(process)
        try:
            if language == "python":
                await self._with_pyspy(process, attached)
            elif language == "rust" and self._symptom == "fails":
                found["unseen"] = [HANDLED]
            elif language == "rust":
                await self._with_lldb(process, attached, found)
            elif self._symptom == "stuck" and self._printed:
                if _has(process, DEBUG_INFO):  # which a plain `go test` or `go run` leaves out
                    with suppress(Problem):
                        await self._with_delve(process, attached, found)
                if not found.get("waiters"):
                    await self._have_it_dump(process)
            else:
                await self._with_delve(process, attached, found)
        except (Problem, psutil.Error) as problem:
            if is_alive(process):
                why = DEBUGGED if self._printed and is_debugged(process.pid) else problem
                found["unseen"] = [f"{language.title()} process {process.pid}: {why}"]
        finally:
            attached.set()
            self._sight.take(found, process.pid)
        if is_borrowed and not is_alive(process):  # its debugger, and with that the app, ends a moment later
            await self._child.wait(FOLLOWING_SECONDS)

    async def _with_pyspy(self, process: psutil.Process, attached: asyncio.Event) -> None:
        def begun() -> None:
            attached.set()
            self._release()

        try:
            self._recorded[process.pid] = await pyspy.record(process, self._project, begun, self._over)
        finally:
            begun()

    async def _with_delve(self, process: psutil.Process, attached: asyncio.Event, found: Json) -> None:
        async with AsyncExitStack() as stack:
            if not self._printed and (address := _delve_of(process)):
                await stack.enter_async_context(self._lending(process.pid))
                client = await stack.enter_async_context(delve.joined(process.pid, address))
            else:
                client = await stack.enter_async_context(delve.attached(process.pid, self._env))
            client.on_run = attached.set
            found["modules"] = [{"file": file} for file in await client.files(self._project)]
            await LOOKS[self._symptom](client, self._project, self._over, found)

    async def _have_it_dump(self, process: psutil.Process) -> None:
        process.send_signal(signal.SIGQUIT)
        await self._child.wait(1)

    async def _with_lldb(self, process: psutil.Process, attached: asyncio.Event, found: Json) -> None:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            measuring = asyncio.create_task(self._measure(process, folder))
            while not measuring.done():
                await asyncio.wait([measuring], timeout=GLANCE_SECONDS)
                if (folder / "attached").exists():
                    attached.set()
                if self._over.is_set():
                    (folder / "over").touch()
            last_words = measuring.result()
            if not (folder / "sight").exists():
                raise Problem(Code.UNAVAILABLE, last_words)
            found |= json.loads((folder / "sight").read_bytes())
        for each in found.get("samples", ()):  # a command's long wait may have begun just before LLDB came
            each["still"] |= each.pop("stayed") and not self._printed

    async def _measure(self, process: psutil.Process, folder: Path) -> str:
        """Returns LLDB's last words."""
        if self._is_borrowed(process):
            async with self._lending(process.pid) as measure:
                await measure(self._symptom, folder)
            return "The debugger could not read it."
        said, argv = bytearray(), lldb("look", process.pid, self._symptom)
        async with Child(argv, cwd=folder, env=self._env | LLDB_ENV, stdout=said.extend, stderr=said.extend) as child:
            await child.wait()
        return said.decode(errors="replace").strip().rpartition("\n")[2]
