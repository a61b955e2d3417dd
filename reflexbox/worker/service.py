"""`reflexbox worker`: one RQ worker process for each slot, started again if it dies."""

import gc
import logging
import multiprocessing
import signal
import time
from collections.abc import Callable
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess

# Importing the SDK and its transport takes seconds, so it is done once, before any fork.
import anthropic.resources.messages  # noqa: F401
import httpcore2  # noqa: F401
from redis import Redis, RedisError
from rq import Worker
from rq.serializers import JSONSerializer

import reflexbox.worker.job  # noqa: F401
from reflexbox.errors import Code, Problem
from reflexbox.models.runs import RunKind

RESPAWN_SECONDS = 1

log = logging.getLogger(__name__)


class _Worker(Worker):
    def subscribe(self) -> None:
        """Runs are cancelled through their heartbeat, so RQ's listener thread would only delay an exit."""


def serve(redis_url: str, slots: dict[RunKind, int], ready: Callable[[], None]) -> None:
    """Work until SIGINT or SIGTERM, then let the runs under way finish. A second signal abandons them."""
    try:
        with Redis.from_url(redis_url, socket_connect_timeout=5) as redis:
            redis.ping()
    except (RedisError, ValueError) as error:
        raise Problem(Code.UNAVAILABLE, f"Cannot use REFLEXBOX_REDIS_URL: {error}") from None
    gc.freeze()  # the collector would otherwise touch, and so copy, the preloaded pages in every fork
    children: dict[BaseProcess, RunKind] = {}
    stopping = False

    def spawn(kind: RunKind) -> None:
        child = multiprocessing.get_context("fork").Process(target=_slot, args=(redis_url, kind))
        child.start()
        children[child] = kind

    def stop(*_: object) -> None:
        nonlocal stopping
        stopping = True
        for child in children:
            child.terminate()

    signal.signal(signal.SIGINT, stop)
    signal.signal(signal.SIGTERM, stop)
    for kind, count in slots.items():
        for _ in range(count):
            spawn(kind)
    ready()
    while children:
        wait([child.sentinel for child in children])
        if not stopping:
            time.sleep(RESPAWN_SECONDS)
        for child in [child for child in children if not child.is_alive()]:
            kind = children.pop(child)
            if not stopping:
                spawn(kind)


def _slot(redis_url: str, kind: RunKind) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    try:
        # A worker that is killed stays on the administrator's list for a minute more than its TTL.
        worker = _Worker([kind.queue], connection=Redis.from_url(redis_url), serializer=JSONSerializer, worker_ttl=30)
        worker.work(logging_level="WARNING")
    except RedisError as error:
        log.warning("Lost Redis, and will try again: %s", error)
