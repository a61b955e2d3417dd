"""The main job, end to end in Docker: an app fails, the agent reads, edits, restarts and answers."""

import json
from contextlib import ExitStack

import pytest

from tests.support.machine import Machine
from tests.support.model import ScriptedModel, call, say
from tests.support.needs import need
from tests.support.workers import Redis, worker

APP = """\
prices = ["3", "4"]
print("adding up")
print("total", sum(prices))
"""
EDIT = call("edit_file", path="app.py", old_string="sum(prices)", new_string="sum(map(int, prices))")


@pytest.fixture(scope="module", params=["threads", "redis"])
def world(request, tmp_path_factory):
    """A machine and its model. With Redis, only the worker has the key."""
    need("docker")
    folder = tmp_path_factory.mktemp("story")
    with ExitStack() as stack:
        model = stack.enter_context(ScriptedModel())
        if request.param == "threads":
            machine = Machine(folder, **model.env)
        else:
            redis = stack.enter_context(Redis(folder))
            machine = Machine(folder, REFLEXBOX_REDIS_URL=redis.url, ANTHROPIC_API_KEY="")
            stack.enter_context(worker(machine.env | model.env, folder / "worker.log"))
        stack.callback(machine.close)
        yield machine, model


def test_the_agent_finds_and_fixes_a_bug_in_the_sandboxs_copy(world):
    machine, model = world
    model.play(
        [
            call("get_output_logs") + call("read_file", path="app.py"),
            EDIT,
            call("restart_process", wait=30_000),
            call("exec_shell", command="id -u; env"),
            say("The prices were strings. It now prints `total 7`."),
        ]
    )
    session = machine.start({"app.py": APP}, "--write", "--shell", "app.py")
    assert session.exited()["exit_code"] == 1

    done = machine.run("ask", "Why does it fail? Fix it.", cwd=session.folder, check=True)

    assert done.stdout == "The prices were strings. It now prints `total 7`.\n"
    assert "> edit_file" in done.stderr and "tokens in" in done.stderr
    assert model.rejections == []
    _, evidence, _, restarted, shell = (request.last for request in model.requests)
    assert "TypeError" in evidence and "sum(prices)" in evidence
    assert "total 7" in restarted
    assert "PATH=" in shell and model.key not in shell and shell.splitlines()[1] != "0"
    assert session.exited()["exit_code"] == 0
    assert (session.folder / "app.py").read_text() == APP


def test_without_write_the_orchestrator_refuses_the_models_write(world):
    machine, model = world
    overwrite = call("write_file", path="app.py", content="") + call("exec_shell", command="rm app.py")
    model.play([EDIT + overwrite, say("I need --write.")])
    session = machine.start({"app.py": APP}, "app.py")

    run = json.loads(machine.run("ask", "--json", session.id, "Fix it.", check=True).stdout)

    assert (run["answer"], model.rejections) == ("I need --write.", [])
    assert not {"edit_file", "write_file", "exec_shell"} & set(model.requests[0].tools)
    for result, grant in zip(model.requests[1].results, ["write", "write", "shell"], strict=True):
        assert result["is_error"] and f"needs the {grant} grant" in result["content"]
    assert "sum(prices))" in session.text("read_file", path="app.py")
