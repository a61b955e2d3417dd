"""A pool kills its processes, so each is first asked for its report, by the marks of `node/diagnosis/workers.cjs`."""

import posix  # pyfakefs would replace its functions, if they had names here
from _io import FileIO

from .crashes import PACKAGE

ASKED, REPORTING = 1, 2
PATIENCE_SECONDS = {ASKED: 3, REPORTING: 50}
STEP_SECONDS = 0.005
ON_DISK = 0.1
"""What time counts for while the worker waits for the disk."""
FATAL = (9, 15)


class Mark:
    def __init__(self, order: str, pid: int) -> None:
        self._path = f"{order}.{pid}.0"

    def make(self) -> None:
        FileIO(self._path, "w").close()

    def state(self) -> int:
        try:
            return posix.stat(self._path).st_size
        except OSError:
            return -1

    def advance(self, state: int) -> None:
        """Both sides do so at once, and writing cannot make a file shorter."""
        try:
            if 0 <= self.state() < state:
                with FileIO(self._path, "r+") as file:
                    file.write(bytes(state))
        except OSError:  # its process has just reported
            return

    def remove(self) -> None:
        try:
            posix.unlink(self._path)
        except OSError:  # the diagnosis is over
            return


def _states(pid: int) -> "set[bytes]":
    """Of its threads that are alive."""
    found = set()
    try:
        for thread in posix.listdir(f"/proc/{pid}/task"):
            with FileIO(f"/proc/{pid}/task/{thread}/stat") as file:
                found.add(file.read().rpartition(b") ")[2][:1])
    except OSError:  # a thread has just ended, or the process has
        return {b"R"} if posix.access(f"/proc/{pid}", 0) else set()
    return found - {b"Z"}


def before_signal(order: str, pid: int, number: int) -> None:
    if number in FATAL and pid != posix.getpid():
        mark, waited = Mark(order, pid), 0.0
        mark.advance(ASKED)
        while waited < PATIENCE_SECONDS.get(mark.state(), 0) and (states := _states(pid)):
            PACKAGE.sleep(STEP_SECONDS)
            waited += STEP_SECONDS * (ON_DISK if b"D" in states else 1)
