"""The two queues. Each only carries a run's id and token to a worker; SQL says what is to be done."""

import logging
import secrets
import socket
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from queue import SimpleQueue
from typing import Protocol

from reflexbox.errors import Code, Problem
from reflexbox.models.admin import WorkerState
from reflexbox.models.runs import JOB, RunKind

log = logging.getLogger(__name__)


class Queue(Protocol):
    def put(self, kind: RunKind, run_id: str, token: str) -> None:
        """Offer a run to the workers of its kind. Raises `Problem` when the queue cannot be reached."""

    def waiting(self, kind: RunKind) -> set[str]:
        """The runs that no worker has taken yet. Raises `Problem` when the queue cannot be reached."""

    def workers(self) -> list[WorkerState]:
        """Raises `Problem` when the queue cannot be reached."""


class ThreadQueue:
    """Runs the job in this process. The threads are daemons: a run cut off by an exit is queued again."""

    def __init__(self, job: Callable[[str, str], None], slots: dict[RunKind, int]) -> None:
        self._job = job
        self._slots = slots
        self._busy = {kind: set[str]() for kind in RunKind}
        self._lines = {kind: SimpleQueue[tuple[str, str]]() for kind in RunKind}
        self._waiting = {kind: set[str]() for kind in RunKind}
        for kind, count in slots.items():
            for _ in range(count):
                threading.Thread(target=self._slot, args=(kind,), name=kind.queue, daemon=True).start()

    def put(self, kind: RunKind, run_id: str, token: str) -> None:
        self._waiting[kind].add(run_id)
        self._lines[kind].put((run_id, token))

    def waiting(self, kind: RunKind) -> set[str]:
        return self._waiting[kind].copy()

    def workers(self) -> list[WorkerState]:
        host = socket.gethostname()
        return [WorkerState(host=host, kind=k, slots=n, busy=len(self._busy[k])) for k, n in self._slots.items() if n]

    def _slot(self, kind: RunKind) -> None:
        while True:
            run_id, token = self._lines[kind].get()
            self._waiting[kind].discard(run_id)
            self._busy[kind].add(token)
            try:
                self._job(run_id, token)
            except Exception:
                log.exception("The job of run %s failed", run_id)
            self._busy[kind].discard(token)


class RedisQueue:
    """Its libraries are imported late, to spare the start of a server that has no Redis."""

    def __init__(self, url: str) -> None:
        from redis import Redis
        from rq import Queue
        from rq.serializers import JSONSerializer

        try:
            connection = Redis.from_url(url, socket_timeout=3, socket_connect_timeout=3)
        except ValueError as error:
            raise Problem(Code.INVALID, f"REFLEXBOX_REDIS_URL is wrong: {error}") from None
        self._queues = {kind: Queue(kind.queue, connection, serializer=JSONSerializer) for kind in RunKind}

    def put(self, kind: RunKind, run_id: str, token: str) -> None:
        with _reaching_redis():
            self._queues[kind].enqueue_call(
                JOB,
                args=(run_id, token),
                job_id=f"{run_id}-{secrets.token_hex(4)}",  # an earlier try may still be winding down
                description=f"run {run_id}",  # the default would print the token
                timeout=-1,  # a run keeps its own cap on time; RQ's would strike at 180 s
                result_ttl=0,
                failure_ttl=3600,
            )

    def waiting(self, kind: RunKind) -> set[str]:
        with _reaching_redis():
            return {job_id.rpartition("-")[0] for job_id in self._queues[kind].get_job_ids()}

    def workers(self) -> list[WorkerState]:
        from rq import Worker

        slots, busy = Counter[tuple[str, RunKind]](), Counter[tuple[str, RunKind]]()
        with _reaching_redis():
            for kind, queue in self._queues.items():
                for worker in Worker.all(queue=queue, serializer=queue.serializer):
                    slots[worker.hostname or "", kind] += 1
                    busy[worker.hostname or "", kind] += worker.get_state() == "busy"
        return [
            WorkerState(host=host, kind=kind, slots=n, busy=busy[host, kind])
            for (host, kind), n in sorted(slots.items())
        ]


@contextmanager
def _reaching_redis() -> Iterator[None]:
    from redis import RedisError

    try:
        yield
    except RedisError as error:
        raise Problem(Code.UNAVAILABLE, f"Cannot reach Redis: {error}") from None
