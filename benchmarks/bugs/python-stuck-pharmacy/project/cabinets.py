import queue
from contextlib import contextmanager


class Cabinet:
    def __init__(self, name):
        self.name = name
        self.picks = 0

    def pick(self, drug, units):
        self.picks += 1
        return f"{self.name}-{self.picks:04d} {drug} x{units}"


class CabinetBank:
    def __init__(self, names):
        self._idle = queue.Queue()
        for name in names:
            self._idle.put(Cabinet(name))

    def _next(self):
        return self._idle.get()

    def available(self):
        return self._idle.qsize()

    @contextmanager
    def session(self):
        cabinet = self._next()
        yield cabinet
        self._idle.put(cabinet)
