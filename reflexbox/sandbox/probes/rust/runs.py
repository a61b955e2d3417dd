"""One run of a program under LLDB, as the stops that it makes."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import lldb  # type: ignore[import-not-found]

from .frames import Json, frames_of
from .values import locals_of

FATAL = (signal.SIGSEGV, signal.SIGBUS, signal.SIGILL, signal.SIGFPE, signal.SIGABRT)
FRAMES_WITH_LOCALS = 4


class Run:
    def __init__(self, target: Any, told: Json, root: str) -> None:
        """`told` has its `argv`, `cwd` and `env`, its `seconds`, and a file for what is `printed`."""
        target.DeleteAllBreakpoints()
        self.target, self._told, self._root = target, told, root
        self.status = 0

    def stops(self) -> Iterator[tuple[Any, int]]:
        """Each thread that stops, with its breakpoint's number, or else with minus a fatal signal's."""
        process = self.target.Launch(self._launch(), error := lldb.SBError())
        if error.Fail():
            raise SystemExit(error.GetCString())
        timer = threading.Timer(self._told["seconds"], _kill, [process.GetProcessID()])
        timer.start()
        try:
            while process.GetState() == lldb.eStateStopped:
                for thread in process:
                    reason, data = thread.GetStopReason(), thread.GetStopReasonDataAtIndex
                    if reason == lldb.eStopReasonBreakpoint:
                        numbers = [data(index) for index in range(0, thread.GetStopReasonDataCount(), 2)]
                        yield from ((thread, number) for number in numbers)
                    elif reason == lldb.eStopReasonSignal and data(0) in FATAL:
                        yield thread, -data(0)
                process.Continue()
            self.status = process.GetExitStatus()
        finally:
            timer.cancel()
            process.Kill()

    def _launch(self) -> Any:
        launch, env = lldb.SBLaunchInfo(self._told["argv"][1:]), os.environ | self._told["env"]
        launch.SetWorkingDirectory(self._told["cwd"])
        launch.SetEnvironmentEntries([f"{name}={value}" for name, value in env.items()], False)
        launch.SetLaunchFlags(0)  # the default turns ASLR off, which Docker forbids
        launch.AddSuppressFileAction(0, True, False)
        launch.AddOpenFileAction(1, f"{self._told['printed']}.out", False, True)
        launch.AddOpenFileAction(2, f"{self._told['printed']}.err", False, True)
        return launch

    def own(self, frames: list[Json]) -> list[Json]:
        return [each for each in frames if each["file"].startswith(self._root)]

    def stack(self, thread: Any, with_locals: int = FRAMES_WITH_LOCALS) -> list[Json]:
        """With the locals of so many of the project's frames."""
        frames = frames_of(thread)
        own = [index for index, frame in enumerate(frames) if frame["file"].startswith(self._root)]
        for index in own[:with_locals]:
            frames[index]["locals"] = locals_of(thread.GetFrameAtIndex(index))
        return frames


def _kill(pid: int) -> None:
    with suppress(OSError):
        os.kill(pid, signal.SIGKILL)
