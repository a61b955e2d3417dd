"""Runs on a real Redis with real RQ workers, and what becomes of them when either dies."""

import threading

import pytest

from tests.support.agent import Chat
from tests.support.model import call, say
from tests.support.workers import Redis, kill_tree, worker


@pytest.fixture
def team(serve, model, tmp_path):
    """A session on a server that has no key, its Redis, and a way to start a worker."""
    with Redis(tmp_path) as redis:
        server = serve(REFLEXBOX_REDIS_URL=redis.url, REFLEXBOX_RUN_LEASE_SECONDS="5", ANTHROPIC_API_KEY="")
        env = {"HOME": str(tmp_path), "REFLEXBOX_URL": server.api().url, "REFLEXBOX_REDIS_URL": redis.url}
        with Chat(server.api()) as chat:
            yield chat, redis, lambda: worker(env | model.env, tmp_path / "worker.log")


def test_a_killed_workers_run_resumes_without_repeating_a_call(team, model):
    chat, _, start_worker = team
    slow = call("exec_shell", command="echo ran >> count; sleep 600", timeout=600_000)
    model.play([slow + call("exec_shell", command="cat count"), say("Resumed.")])
    with start_worker() as process:
        run = chat.start("Go.")
        chat.until(run, "run.item", kind="call")
        chat.call("exec_shell", command="until [ -e count ]; do sleep 0.05; done")
        kill_tree(process.children(recursive=True))  # the parent starts new ones
        assert chat.wait(run)["answer"] == "Resumed."
    unknown, count = (result["content"] for result in model.requests[1].results)
    assert "unknown" in unknown and count.count("ran\n") == 1
    assert model.requests[1].first.count("Go.") == 1


def test_runs_outlive_redis_and_go_side_by_side_until_the_worker_drains(team, model, tmp_path):
    chat, redis, start_worker = team
    together = threading.Barrier(2, timeout=60)
    model.play(lambda request: (together.wait(), say(request.first[-5:]).but(fault="stall"))[1])
    lost = chat.start("first")
    redis.kill()
    chat.client.post(f"{chat.path}/conversations")
    unsent = chat.start("other")
    redis.start()
    with start_worker() as process:
        assert model.stalled.wait(90)
        process.terminate()
        model.released.set()
        assert [chat.wait(run)["answer"] for run in (lost, unsent)] == ["first", "other"]
        assert process.wait(30) == 0
    assert len(model.requests) == 2
    assert "Traceback" not in (tmp_path / "worker.log").read_text()


def test_a_worker_outlives_redis(team, model):
    chat, redis, start_worker = team
    model.play([say("Before."), say("After.")])
    with start_worker():
        assert chat.ask("One.")["answer"] == "Before."
        assert "chat" in [each["kind"] for each in chat.client.get("/admin/workers")]
        redis.kill()
        redis.start()
        assert chat.ask("Two.")["answer"] == "After."
