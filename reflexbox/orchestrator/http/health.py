"""What a load balancer and a monitor ask: `/healthz`, `/readyz` and `/metrics`."""

import asyncio
import logging
import secrets
from collections.abc import Awaitable
from contextlib import suppress

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, CollectorRegistry, Gauge, generate_latest
from pydantic import BaseModel
from sqlalchemy import func, select
from sqlalchemy.exc import SQLAlchemyError

from reflexbox.errors import Code, Problem
from reflexbox.models.runs import RunKind
from reflexbox.orchestrator import metrics
from reflexbox.orchestrator.admin import usage
from reflexbox.orchestrator.http.access import Parts, TheParts, identify
from reflexbox.orchestrator.policy.quotas import RUNNING
from reflexbox.orchestrator.sessions.lifecycle import TRANSITIONS
from reflexbox.orchestrator.store.tables import SessionRow

router = APIRouter(tags=["server"])
CHECK_SECONDS = 4

log = logging.getLogger(__name__)


class Readiness(BaseModel):
    ready: bool
    checks: dict[str, bool]
    """Anyone may read this, so the reason for a failure goes to the log."""


@router.get("/healthz")
async def health() -> dict[str, str]:
    """The process answers. It asks nothing of the database or the runtime, whose faults a restart would not mend."""
    return {"status": "ok"}


@router.get("/readyz", responses={503: {"model": Readiness}})
async def readiness(request: Request, parts: TheParts, response: Response) -> Readiness:
    state = request.app.state
    if not (checking := getattr(state, "checking", None)) or checking.done():  # callers share one look
        checking = state.checking = asyncio.create_task(_look(parts))
    checks = await asyncio.shield(checking) | {"accepting": not state.traffic.draining}
    # With the queue down, sessions and tools still work, and no other server could do better.
    ready = all(passed for name, passed in checks.items() if name != "queue")
    response.status_code = 200 if ready else 503
    return Readiness(ready=ready, checks=checks)


async def _look(parts: Parts) -> dict[str, bool]:
    async def ask_runtime() -> None:
        await parts.fleet.runtimes[parts.settings.runtime or "docker"].check()

    async def passes(name: str, check: Awaitable[object]) -> bool:
        try:
            await asyncio.wait_for(check, CHECK_SECONDS)
        except (Problem, SQLAlchemyError, TimeoutError) as error:
            log.warning("The %s fails its check: %s", name, str(error) or "it does not answer")
            return False
        return True

    checks = {
        "database": asyncio.to_thread(parts.db.execute, select(SessionRow.id).limit(1)),
        "queue": asyncio.to_thread(parts.queue.waiting, RunKind.CHAT),
        "runtime": ask_runtime(),
    }
    return dict(zip(checks, await asyncio.gather(*map(passes, checks, checks.values())), strict=True))


@router.get("/metrics", response_class=Response)
async def read_metrics(request: Request, parts: TheParts) -> Response:
    """For Prometheus, with `REFLEXBOX_METRICS_TOKEN` or an administrator's token."""
    own, given = parts.settings.metrics_token, request.headers.get("authorization", "")
    scraper = own and secrets.compare_digest(given.encode(), f"Bearer {own}".encode())
    if not (scraper or (await identify(request)).admin):
        raise Problem(Code.DENIED, "Metrics need REFLEXBOX_METRICS_TOKEN, or an administrator's token.")
    text = generate_latest(metrics.REGISTRY) + generate_latest(await asyncio.to_thread(_gauges, parts))
    return Response(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)


def _gauges(parts: Parts) -> CollectorRegistry:
    registry = CollectorRegistry()

    def gauge(name: str, meaning: str, *labels: str) -> Gauge:
        return Gauge(f"reflexbox_{name}", meaning, labels, registry=registry)

    by_state = select(SessionRow.state, func.count()).where(~SessionRow.throwaway).group_by(SessionRow.state)
    counts = dict(parts.db.rows(by_state))
    running = parts.db.scalar(select(func.count(SessionRow.id)).where(RUNNING)) or 0
    sessions = gauge("sessions", "Sessions by state.", "state")
    for state in TRANSITIONS:
        sessions.labels(state).set(counts.get(state, 0))
    memory = gauge("sandbox_memory_bytes", "The sum of the running sandboxes' memory limits.")
    memory.set(running * parts.settings.memory_mb << 20)
    runs = gauge("runs", "Runs that have not ended.", "kind", "state")
    oldest = gauge("queue_oldest_seconds", "The age of the oldest run that waits for a worker.", "kind")
    slots = gauge("worker_slots", "The slots of all workers.", "kind")
    for queue in usage.queues(parts.db):
        for name in ("waiting", "queued", "running"):
            runs.labels(queue.kind, name).set(getattr(queue, name))
        oldest.labels(queue.kind).set(queue.oldest_seconds or 0)
        slots.labels(queue.kind).set(0)
    with suppress(Problem):  # with Redis down, no worker can take a run
        for worker in parts.queue.workers():
            slots.labels(worker.kind).inc(worker.slots)
    return registry
