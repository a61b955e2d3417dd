"""The process's one connection to its session. `reflexbox/sandbox/inside` has the messages.

The app's threads only count and append: they take no lock, so a signal handler or the collector may call in too.
Ours are started below `threading`, where an app that joins all its threads does not find them.
"""

from __future__ import annotations

import atexit
import itertools
import json
import os
import socket
from _thread import allocate_lock, start_new_thread
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from time import monotonic, sleep, time  # as they are before the app, or its tests, replace them
from typing import TYPE_CHECKING, Any, Dict, NamedTuple, Protocol

from reflexbox_sdk.plain import plain, text_of

if TYPE_CHECKING:
    from concurrent.futures import Future

FLUSH_SECONDS = 0.2
RETRY_SECONDS = 2
EXIT_SECONDS = 3
BURST = 500
RECORDS_PER_FLUSH = 4
MAX_UNSENT = 4 * 2**20
PIECE = 50_000

Json = Dict[str, Any]


class ReflexboxError(Exception):
    """There is no answer to be had, and the message says why."""


class Refused(ReflexboxError):
    """The session is over, so there is no use in dialling again."""


class Ready(NamedTuple):
    """All three are None in a sandbox, whose session the command line has already named."""

    session: str | None = None
    url: str | None = None
    port: int | None = None


class Line(Protocol):
    def sendall(self, data: bytes, /) -> None: ...
    def recv(self, size: int, /) -> bytes: ...
    def close(self) -> None: ...


def _dial_sandbox() -> tuple[Line, Ready]:
    line = socket.socket(socket.AF_UNIX)
    line.settimeout(None)  # whatever the app has made the default
    if line.connect_ex(os.environ.get("REFLEXBOX_PROBE", "")):
        line.close()
        raise ReflexboxError("The sandbox's supervisor is gone.")
    return line, Ready()


class Link:
    def __init__(self) -> None:
        self.state: Json = {}
        self.methods: dict[str, Callable[..., object]] = {"flush": lambda: None}
        """What the supervisor may ask for, by name. Each call gets a thread."""
        self.dial: Callable[[], tuple[Line, Ready]] = _dial_sandbox
        self.before_sending: Callable[[], object] = lambda: None
        self._facts: Json = {"kind": "hello", "language": "python"}
        self._numbers = itertools.count(1)
        self._line: Line | None = None
        self._begin()
        atexit.register(self._finish)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._begin)

    def _begin(self) -> None:
        """A fork has none of our threads. It connects by itself, if it ever has something to say."""
        if self._line:
            self._line.close()
        self.started, self._line, self._fault = False, None, ""
        self._ready: Ready | None = None
        self._awaiting: list[Callable[[Ready], object]] = []
        self._outbox: deque[Json] = deque()
        self._changed: set[str] = set()
        self._questions: dict[int, Future[Any]] = {}
        self._admitted: dict[tuple[str, str], int] = {}
        self._totals: dict[str, list[float]] = {}
        self._queued = self._unprinted = 0
        self._introduced = self._counted = False
        self._sending = allocate_lock()

    def start(self) -> None:
        if not self.started:
            self.started = True
            with suppress(RuntimeError):  # no thread is to be had, or the interpreter is ending
                start_new_thread(self._keep_connected, ())
                start_new_thread(self._keep_flushing, ())

    def introduce(self, **facts: object) -> None:
        self._facts.update(facts)
        self._introduced = False

    def when_ready(self, callback: Callable[[Ready], object]) -> None:
        self._awaiting.append(callback)
        self._announce()

    def set_state(self, key: str, value: object) -> None:
        self.state[key] = value
        self._changed.add(key)
        self.start()

    def admits(self, category: str, level: str) -> bool:
        """Whether there is room for a record, so that a flood costs only this count. Each level has its own room."""
        count = self._admitted.get((category, level), 0)
        if count < BURST and self._queued < MAX_UNSENT:
            self._admitted[category, level] = count + 1
            return True
        self.tally("skipped", 0, False)
        return False

    def record(self, category: str, level: str, message: str, data: object = None) -> None:
        facts = {"category": category, "level": level, "message": message[:4000], "data": data, "time": time()}
        self._queue({"kind": "record", **facts}, 1000)

    def tally(self, name: str, ms: float, failed: bool) -> None:
        total = self._totals.get(name) or self._totals.setdefault(name, [0, 0, 0, 0])
        total[0] += 1
        total[1] += failed
        total[2] += ms
        if ms > total[3]:
            total[3] = ms
        self._counted = True

    def print(self, stream: str, text: str) -> None:
        if self._queued >= MAX_UNSENT:
            self._unprinted += len(text)
            return
        for at in range(0, len(text), PIECE):
            self._queue({"kind": "output", "stream": stream, "text": (piece := text[at : at + PIECE])}, len(piece) + 20)

    def ask(self, question: Json) -> Future[Any]:
        from concurrent.futures import Future

        number = next(self._numbers)
        answer = self._questions[number] = Future()
        answer.set_running_or_notify_cancel()
        if self._fault:
            self._settle(number, error=self._fault)
        else:
            self._queue(dict(question, id=number), 0)
            start_new_thread(self._flush, ())
        return answer

    def _queue(self, message: Json, weight: int) -> None:
        self._outbox.append(message)
        self._queued += weight
        self.start()

    def _gathered(self) -> Iterator[Json]:
        self.before_sending()
        self._queued = 0
        if not self._introduced:
            self._introduced = True
            yield dict(self._facts, pid=os.getpid())
        for key in [self._changed.pop() for _ in range(len(self._changed))]:
            yield {"kind": "state", "key": key[:200], "value": plain(self.state[key])}
        if self._counted:
            self._counted, fields = False, ("count", "failed", "total_ms", "max_ms")
            totals = {name: dict(zip(fields, total)) for name, total in self._totals.copy().items()}
            yield {"kind": "totals", "totals": totals}
        for _ in range(len(self._outbox)):
            if (message := self._outbox.popleft())["kind"] != "chat" or message["id"] in self._questions:
                yield message
        if self._unprinted:
            unprinted, self._unprinted = self._unprinted, 0
            yield {"kind": "output", "stream": "stderr", "text": f"\n[{unprinted} characters were not sent]\n"}

    def _flush(self) -> None:
        with self._sending, suppress(OSError):  # the reading thread notices too
            if (line := self._line) and (text := "".join(json.dumps(each) + "\n" for each in self._gathered())):
                line.sendall(text.encode())

    def _keep_flushing(self) -> None:
        while True:
            sleep(FLUSH_SECONDS)
            self._admitted = {kind: max(0, count - RECORDS_PER_FLUSH) for kind, count in self._admitted.copy().items()}
            self._flush()

    def _keep_connected(self) -> None:
        while True:
            try:
                line, self._ready = self.dial()
                with closing(line):
                    self._converse(line)
                raise ReflexboxError("The Reflexbox server is gone.")
            except ReflexboxError as error:
                self._line, self._fault = None, str(error)
                for number in list(self._questions):
                    self._settle(number, error=self._fault)
                if isinstance(error, Refused):
                    return
            sleep(RETRY_SECONDS)

    def _converse(self, line: Line) -> None:
        self._changed.update(list(self.state))
        self._introduced, self._counted, self._line, self._fault = False, bool(self._totals), line, ""
        self._flush()
        self._announce()
        rest = b""
        with suppress(OSError):
            while data := line.recv(PIECE):
                *whole, rest = (rest + data).split(b"\n")
                for message in map(json.loads, whole):
                    if message["kind"] == "answer":
                        self._settle(message["id"], message.get("value"), message.get("error"))
                    else:
                        with suppress(RuntimeError):
                            start_new_thread(self._answer, (message,))

    def _announce(self) -> None:
        with suppress(IndexError):
            while self._ready:
                start_new_thread(self._awaiting.pop(), (self._ready,))

    def _settle(self, number: int, value: object = None, error: str | None = None) -> None:
        if answer := self._questions.pop(number, None):
            answer.set_result(value) if error is None else answer.set_exception(ReflexboxError(error))

    def _answer(self, question: Json) -> None:
        try:
            outcome = {"value": self.methods[question["method"]](**question["params"])}
        except BaseException as error:  # `exit()` in a tool or an evaluation must not go unanswered
            outcome = {"error": text_of(error)}
        self._queue({"kind": "answer", "id": question["id"], **outcome}, 0)
        self._flush()

    def _finish(self) -> None:
        """A short script's last words are worth a brief wait, and never a long one."""
        deadline = monotonic() + EXIT_SECONDS
        while self.started and not self._fault and monotonic() < deadline:
            if self._line and not (self._outbox or self._changed or self._sending.locked()):
                return
            sleep(0.01)


link = Link()
