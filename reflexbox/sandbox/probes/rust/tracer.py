"""A script that makes the runs in the file `runs`, and adds the lines that each ran to `traced`.

It puts a trap on each line that `replay.py` has noted in `addresses`, and takes it away when it is first hit. LLDB's
own breakpoints are too slow for the thousands of lines that a test runs.
"""

import ctypes
import json
import os
import platform
import signal
import struct
import subprocess
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

Json = dict[str, Any]
Place = tuple[str, int]

LEAST_PASSING, PASSING_SECONDS = 12, 2
"""After so many runs that pass, more are made only for so long."""
TRAP, COUNTER, PAST = {"x86_64": (b"\xcc", 16, 1), "aarch64": (b"\x00\x00\x20\xd4", 32, 0)}[platform.machine()]
"""The instruction, which register is the program counter, and how far past the trap that then stands."""
TRACEME, CONTINUE, DETACH, SET_OPTIONS, GET_REGISTERS, SET_REGISTERS = 0, 7, 17, 0x4200, 0x4204, 0x4205
OPTIONS = 0x10001E
"""Follow threads and forks, tell of an `exec`, and kill them all if this ends."""
EXEC, ALL_CHILDREN, ENTRY = 4, 0x40000000, 9

_libc = ctypes.CDLL(None)


def ptrace(request: int, pid: int = 0, address: int = 0, data: int = 0) -> None:
    _libc.ptrace(*map(ctypes.c_long, (request, pid, address, data)))


class Traced:
    def __init__(self, run: Json) -> None:
        quiet: Json = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        self._process = subprocess.Popen(
            run["argv"], cwd=run["cwd"], env=run["env"], preexec_fn=lambda: ptrace(TRACEME), **quiet
        )
        self.pid, self.status = self._process.pid, 0
        os.waitpid(self.pid, 0)
        ptrace(SET_OPTIONS, self.pid, 0, OPTIONS)
        with open(run["argv"][0], "rb") as program:
            [entry] = struct.unpack_from("Q", program.read(32), 24)
        self._shift = dict(struct.iter_unpack("QQ", Path(f"/proc/{self.pid}/auxv").read_bytes()))[ENTRY] - entry
        self._was: dict[int, bytes] = {}
        signal.signal(signal.SIGALRM, lambda *_: os.kill(self.pid, signal.SIGKILL))
        signal.setitimer(signal.ITIMER_REAL, run["seconds"])

    def arm(self, thread: int, addresses: list[int]) -> None:
        with open(f"/proc/{thread}/mem", "r+b", buffering=0) as memory:
            for address in addresses:
                if address not in self._was:
                    self._was[address] = os.pread(memory.fileno(), len(TRAP), address + self._shift)
                os.pwrite(memory.fileno(), TRAP, address + self._shift)

    def hits(self) -> Iterator[tuple[int, int]]:
        """Each thread that meets a trap, with its address."""
        ptrace(CONTINUE, self.pid)
        while True:
            thread, status = os.waitpid(-1, ALL_CHILDREN)
            if not os.WIFSTOPPED(status):
                if thread == self.pid:
                    signal.setitimer(signal.ITIMER_REAL, 0)
                    self.status = self._process.returncode = status
                    return
                continue
            number, event = os.WSTOPSIG(status), status >> 16
            if number == signal.SIGTRAP and not event and (address := self._undo(thread)):
                yield thread, address
                number = 0
            is_ours = event or number == signal.SIGSTOP  # with which a new thread starts
            ptrace(DETACH if event == EXEC else CONTINUE, thread, 0, 0 if is_ours else number)

    def _undo(self, thread: int) -> int | None:
        registers = (ctypes.c_ulong * 34)()
        span = (ctypes.c_ulong * 2)(ctypes.addressof(registers), ctypes.sizeof(registers))
        ptrace(GET_REGISTERS, thread, 1, ctypes.addressof(span))
        registers[COUNTER] -= PAST
        if (address := registers[COUNTER] - self._shift) not in self._was:
            return None
        with suppress(OSError), open(f"/proc/{thread}/mem", "r+b", buffering=0) as memory:  # unless it has been killed
            os.pwrite(memory.fileno(), self._was[address], address + self._shift)
        ptrace(SET_REGISTERS, thread, 1, ctypes.addressof(span))
        return int(address)


def lines(run: Json, program: Json, wanted: set[Place] | None) -> Json:
    """In the order in which they first ran. Only failing runs put a failure into words, so that is left out."""
    places = {at: (file, line) for file, line, at in program["lines"] if wanted is None or (file, line) in wanted}
    traced, ran, wording = Traced(run), dict[Place, None](), set[int]()
    traced.arm(traced.pid, [*places, *program["wording"]])
    for thread, address in traced.hits():
        if address in places:
            ran |= {} if thread in wording else {places[address]: None}
            continue
        begins = address in program["wording"]
        wording = wording | {thread} if begins else wording - {thread}
        with suppress(OSError):
            traced.arm(thread, program["worded" if begins else "wording"])
    return {"ran": list(ran), "status": traced.status}


def main() -> None:
    """Those that fail come first, since only the lines that they ran are looked for in the others."""
    programs = json.loads(Path("addresses").read_bytes())
    suspected, passed = set[Place](), list[float]()
    for run in json.loads(Path("runs").read_bytes()):
        passed += [] if run["failed"] else [time.monotonic()]
        if run["argv"][0] not in programs or (len(passed) > LEAST_PASSING and passed[-1] - passed[0] > PASSING_SECONDS):
            return
        result = lines(run, programs[run["argv"][0]], None if run["failed"] else suspected or None)
        suspected.update(result["ran"] if run["failed"] else ())
        with open("traced", "a") as traced:
            print(json.dumps(result), file=traced)


if __name__ == "__main__":
    main()
