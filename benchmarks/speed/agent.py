"""A question's way through Redis and an RQ worker to the model, which is scripted."""

import sys
import time
from functools import partial

from benchmarks.speed.bench import Row, await_line, new_session, run, settle, timed
from benchmarks.speed.calls import IDLE
from tests.support.model import ScriptedModel, say
from tests.support.workers import Redis, worker

EXCHANGES = 20
SLOTS = 4
ANSWER = "The handler divides by a count that is zero when the cart is empty. " * 3


class TimingModel(ScriptedModel):
    def accept(self, request):
        self.asked_at = time.perf_counter()
        return super().accept(request)


def question(bench):
    enter = bench.cleanup.enter_context
    redis, model = enter(Redis(bench.folder)), enter(TimingModel(lambda request: say(ANSWER)))
    machine = bench.machine(REFLEXBOX_REDIS_URL=redis.url, ANTHROPIC_API_KEY="")
    api = machine.api()
    env = {"HOME": str(machine.home), "REFLEXBOX_URL": api.url, "REFLEXBOX_REDIS_URL": redis.url} | model.env
    workers = enter(worker(env, machine.home / "worker.log", SLOTS))
    await_line(api, session := new_session(api, IDLE), "ready")

    def begin():
        return api.post(f"/sessions/{session}/runs", {"message": "Why does it fail?"})

    def finish(run):
        while not (run := api.get(f"/runs/{run['id']}"))["ended_at"]:
            time.sleep(0.05)
        assert run["answer"] == ANSWER, run

    def ask():
        settle()
        started, run = time.perf_counter(), begin()
        time.sleep(0.3)  # asking how it goes would take the CPU from it
        finish(run)
        return (model.asked_at - started) * 1000

    for _ in range(earlier := bench.sized(EXCHANGES)):
        finish(begin())
    sides = ask, partial(timed, run, sys.executable, "-c", "import anthropic")
    yield Row(f"Question to first model request, after {earlier} exchanges", *bench.medians(9, *sides), 0.1)

    def mebibytes():
        """Each shared page counts once."""
        return sum(each.memory_full_info().pss for each in [workers, *workers.children(recursive=True)]) / 2**20

    idle = mebibytes()
    model.play([say(ANSWER).but(fault="stall")])
    stalled = begin()
    assert model.stalled.wait(60)
    yield Row(f"A worker with {SLOTS} idle slots", idle, unit="MiB")
    yield Row("Each run under way in it", mebibytes() - idle, unit="MiB")
    model.released.set()
    finish(stalled)
