"""Runs the server. This is the one place where the orchestrator and the worker meet."""

import asyncio
import os
import resource
import socket
import sys
import time
from contextlib import suppress
from typing import IO

import uvicorn

from reflexbox import local_server
from reflexbox.errors import Code, Problem
from reflexbox.models.runs import ModelAccess
from reflexbox.monitoring import announce, start_logging
from reflexbox.orchestrator.http.access import Admin
from reflexbox.orchestrator.http.gate import MAX_MESSAGE
from reflexbox.orchestrator.runs.queue import Queue, RedisQueue, ThreadQueue
from reflexbox.orchestrator.settings import ServerSettings
from reflexbox.orchestrator.store.database import is_shared
from reflexbox.orchestrator.wiring import Orchestrator, every
from reflexbox.settings import data_dir
from reflexbox.wire.addresses import Address
from reflexbox.worker.settings import WorkerSettings

ANY = {"0.0.0.0": "127.0.0.1", "::": "::1"}
OPEN_FILES = 10_240


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        number = getattr(error, "errno", None) or 0
        reason = os.strerror(number) if number > 0 else "no such address"
        raise Problem(
            Code.UNAVAILABLE, f"Cannot listen on {host} port {port}: {reason}. Choose another with --port."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class LocalWorker:
    """The worker inside a server that has no Redis. It alone holds the key, and only in memory."""

    def __init__(self) -> None:
        self.url = ""
        self._access = ModelAccess.from_environment()
        os.environ.pop("ANTHROPIC_API_KEY", None)  # so that no child of the server can inherit it

    def work(self, run_id: str, token: str) -> None:
        from reflexbox.worker.job import work  # takes seconds, which the server's start must not pay

        work(run_id, token, self.url, self._access)

    async def take_key(self, _: Admin, access: ModelAccess) -> None:
        self._access = access


class Server(uvicorn.Server):
    def __init__(self, settings: ServerSettings, exit_when_idle: bool, lock: IO[str] | None) -> None:
        self._lock = lock
        self._token = settings.token or local_server.owner_token()
        self._worker = LocalWorker()
        queue: Queue
        if settings.redis_url:
            queue = RedisQueue(settings.redis_url)
        else:
            queue = ThreadQueue(self._worker.work, WorkerSettings.load().slots)
        orchestrator = Orchestrator(settings, self._token, queue)
        self._parts, self._app = orchestrator.parts, orchestrator.app()
        self._exit_when_idle = exit_when_idle
        self._app.put("/api/v1/model-key", status_code=204, include_in_schema=False)(self._worker.take_key)
        super().__init__(
            uvicorn.Config(
                self._app, log_config=None, log_level="warning", ws_max_size=MAX_MESSAGE, timeout_graceful_shutdown=1
            )
        )

    async def main_loop(self) -> None:
        settings = self._parts.settings
        host, port = self.servers[0].sockets[0].getsockname()[:2]
        url = self._worker.url = f"http://{Address(ANY.get(host, host), port)}"
        address = local_server.Address(url=url, token=self._token, pid=os.getpid())
        announcing = asyncio.create_task(self._announce(address))
        public = settings.public_url or url
        if settings.token:  # whoever chose it knows it, and logs are read by more people than should
            announce(f"Reflexbox is up. Open {public} and sign in with REFLEXBOX_TOKEN.", sys.stdout)
        else:
            announce(f"Reflexbox is up. Open {local_server.login_link(public, self._token)}", sys.stdout)
        watching = asyncio.create_task(every(1, self._leave_if_done))
        await super().main_loop()
        await self._drain()
        watching.cancel()
        announcing.cancel()

    async def _drain(self) -> None:
        """Go on serving until no request is changing anything. A second SIGINT ends the wait."""
        self._app.state.traffic.draining = True
        deadline = time.monotonic() + self._parts.settings.drain_seconds
        while self._app.state.traffic.working and time.monotonic() < deadline and not (self.force_exit or self.lost):
            await asyncio.sleep(0.02)

    async def _announce(self, address: local_server.Address) -> None:
        """Of the servers that share a data folder, commands find one, and then another once that has gone."""
        while not (lock := self._lock or local_server.try_lock("server.lock")):
            await asyncio.sleep(1)
        self._lock = lock
        with local_server.announce(address):
            await asyncio.Future()

    @property
    def lost(self) -> bool:
        return self._parts.fleet.leases.lost

    async def _leave_if_done(self) -> None:
        unused = self._app.state.traffic.idle_seconds() > self._parts.settings.idle_minutes * 60
        if self.lost or (self._exit_when_idle and unused and not self._parts.sessions.awake()):
            self.should_exit = True


def _allow_more_files() -> None:
    """Each session holds a few sockets, and the usual soft limit is 256 or 1,024."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError):  # macOS has a ceiling of its own
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, OPEN_FILES)), hard))


def serve(settings: ServerSettings, *, exit_when_idle: bool = False) -> None:
    start_logging()
    _allow_more_files()
    lock = local_server.try_lock("server.lock")
    shared = is_shared(settings.database_url)
    if not lock and (exit_when_idle or not shared):
        raise Problem(Code.CONFLICT, f"A server already runs on {data_dir()}. See `reflexbox server status`.")
    with listen(settings.host, settings.port) as listener:
        settings.port = listener.getsockname()[1]  # 0 asks for any, and preview links need the real one
        if shared and not settings.peer_url:
            own = socket.gethostbyname(socket.gethostname()) if settings.host in ANY else settings.host
            settings.peer_url = f"http://{Address(own, settings.port)}"
        with local_server.in_turn("start.lock"):  # the first to start makes the tables and the owner's token
            server = Server(settings, exit_when_idle, lock)
        server.run([listener])
    if server.lost:
        raise Problem(Code.UNAVAILABLE, "Another server took this one's sessions over. Start it again.")
