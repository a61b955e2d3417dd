"""The one job that every queue runs: claim a run, drive the agent, report how it ended."""

import asyncio
import logging
from contextlib import closing

from reflexbox.errors import Problem
from reflexbox.models.runs import CANCELLED, Assignment, ModelAccess, Outcome, RunState
from reflexbox.settings import Settings
from reflexbox.worker.agent import Agent, Stopped, capped
from reflexbox.worker.lease import Lease, LeaseLost
from reflexbox.worker.model import Model
from reflexbox.worker.settings import WorkerSettings

log = logging.getLogger(__name__)


def work(run_id: str, token: str, url: str | None = None, access: ModelAccess | None = None) -> None:
    """Under RQ this runs in a fresh fork, so every client is made here, and the rest comes from settings."""
    if url is None:
        settings = Settings.load()
        url = settings.url or f"http://127.0.0.1:{settings.port}"
    try:
        with closing(Lease(url, token, run_id)) as lease:
            job = lease.claim()
            try:
                outcome = asyncio.run(_drive(job, lease, access or ModelAccess.from_environment()))
            except LeaseLost:
                raise
            except Problem as problem:
                outcome = Outcome(state=RunState.FAILED, error=problem.message)
            except Exception as error:
                log.exception("Run %s failed", run_id)
                message = f"The worker failed with {type(error).__name__}. Its log has the details."
                outcome = Outcome(state=RunState.FAILED, error=message)
            lease.finish(outcome)
            about = {"run": run_id, "session": job.run.session_id, "kind": job.run.kind, "state": outcome.state}
            log.info("Run %s is %s", run_id, outcome.state, extra=about)
    except LeaseLost as error:
        log.warning("Left run %s to the orchestrator: %s", run_id, error)


async def _drive(job: Assignment, lease: Lease, access: ModelAccess) -> Outcome:
    """Race the agent against a cancel and the clock, either of which interrupts a stream or a tool."""
    model = Model(job.run.model, access, WorkerSettings.load().provider)
    agent = Agent(job, lease, model)
    out_of_time = capped(f"{job.run.caps.seconds:g} seconds")
    async with model.client:
        if job.seconds_left <= 0:
            return out_of_time
        answer = asyncio.create_task(agent.answer())
        heartbeat = asyncio.create_task(lease.beat_until_cancelled())
        await asyncio.wait([answer, heartbeat], timeout=job.seconds_left, return_when=asyncio.FIRST_COMPLETED)
        answer.cancel()
        heartbeat.cancel()
        await asyncio.gather(answer, heartbeat, return_exceptions=True)
    if not heartbeat.cancelled():
        heartbeat.result()
    agent.close_calls()
    if answer.cancelled():
        return CANCELLED if lease.cancelled else out_of_time
    try:
        return Outcome(state=RunState.DONE, answer=answer.result())
    except Stopped as stopped:
        return stopped.outcome
