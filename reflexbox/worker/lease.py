"""A worker's hold on one run: all that it says to the orchestrator, and the heartbeat that keeps it."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from reflexbox.client import Client
from reflexbox.errors import Code, Problem
from reflexbox.models.runs import Assignment, Block, Delta, Entry, Orders, Outcome, Progress, Result

BATCH_SECONDS = 0.1
BEAT_SECONDS = 0.5
PATIENCE_SECONDS = 20  # enough for the orchestrator to restart


class LeaseLost(Exception):
    """The run is no longer this worker's, so it must say and do nothing more."""


class Lease:
    """Reports block the loop on purpose: no cancel can then fall between a step and its being saved."""

    def __init__(self, url: str, token: str, run_id: str) -> None:
        self.cancelled = False
        self.usd_left: float | None = None
        self._client = Client(url, token)
        self._path = f"/runs/{run_id}"
        self._tools = ThreadPoolExecutor(1)
        self._deltas: list[Delta] = []
        self._position = 0
        self._reported_at = 0.0

    def close(self) -> None:
        self._tools.shutdown(wait=False)

    def claim(self) -> Assignment:
        job = Assignment.model_validate(self._send("claim", None))
        self._position, self.usd_left = job.position, job.usd_left
        return job

    def show(self, delta: Delta) -> None:
        if self._deltas and self._deltas[-1].kind == delta.kind:
            self._deltas[-1].text += delta.text
        else:
            self._deltas.append(delta)

    def report(self, entry: Entry | None = None) -> Orders:
        progress = Progress(deltas=self._deltas, entry=entry, position=self._position)
        orders = Orders.model_validate(self._send("progress", progress.model_dump()))
        self.cancelled = orders.cancel
        self.usd_left = self.usd_left if orders.usd_left is None else orders.usd_left
        self._deltas = []
        self._position += entry is not None
        self._reported_at = time.monotonic()
        return orders

    async def beat_until_cancelled(self) -> None:
        while not self.cancelled:
            await asyncio.sleep(BATCH_SECONDS)
            if self._deltas or time.monotonic() - self._reported_at > BEAT_SECONDS:
                self.report()

    async def use_tool(self, call: Block) -> Result:
        """Never retried, since a call whose reply was lost may well have run."""
        reply = self._tools.submit(self._client.post, f"{self._path}/calls", call)
        return Result.model_validate(await asyncio.wrap_future(reply))

    def finish(self, outcome: Outcome) -> None:
        self._send("finish", outcome.model_dump())

    def _send(self, action: str, body: Any) -> Any:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            try:
                return self._client.request("POST", f"{self._path}/{action}", json=body, timeout=10)
            except Problem as problem:
                if problem.code == Code.UNAUTHORIZED:
                    raise LeaseLost("it has ended, or gone to another worker") from None
                if problem.code not in (Code.UNAVAILABLE, Code.TOO_MANY) or time.monotonic() > deadline:
                    raise LeaseLost(problem.message) from None
            time.sleep(BEAT_SECONDS)
