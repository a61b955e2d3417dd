"""A pool kills its processes, so each is first asked for its report, by the marks of `node/diagnosis/workers.cjs`."""

from _io import FileIO
from posix import getpid, stat, truncate, unlink

from .crashes import PACKAGE

ASKED, REPORTING = 1, 2
PATIENCE_SECONDS = {ASKED: 3, REPORTING: 50}
FATAL = (9, 15)


class Mark:
    def __init__(self, order: str, pid: int) -> None:
        self._path = f"{order}.{pid}.0"

    def make(self) -> None:
        FileIO(self._path, "w").close()

    def state(self) -> int:
        try:
            return stat(self._path).st_size
        except OSError:
            return -1

    def advance(self, state: int) -> None:
        try:
            if 0 <= self.state() < state:
                truncate(self._path, state)
        except OSError:  # its process has just reported
            return

    def remove(self) -> None:
        try:
            unlink(self._path)
        except OSError:  # the diagnosis is over
            return


def before_signal(order: str, pid: int, number: int) -> None:
    if number in FATAL and pid != getpid():
        mark, began = Mark(order, pid), PACKAGE.now()
        mark.advance(ASKED)
        while PACKAGE.now() - began < PATIENCE_SECONDS.get(mark.state(), 0):
            PACKAGE.sleep(0.005)
