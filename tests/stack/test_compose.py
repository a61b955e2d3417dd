"""The whole story through `docker compose up`, then the drills. It is one test, so that the stack starts once."""

import pytest

from reflexbox.client import Client
from reflexbox.errors import Code, Problem
from tests.support.agent import Chat
from tests.support.drills import Drill, kill_everything
from tests.support.model import KEY, call, say
from tests.support.stack import new_stack

APP = "prices = []\nprint('starting')\nprint('mean:', sum(prices) / len(prices))\n"
FIX = call("edit_file", path="app.py", old_string="len(prices)", new_string="max(len(prices), 1)")


def test_a_person_has_the_stack_fix_an_app_and_it_survives_faults(tmp_path):
    with new_stack(tmp_path / "stack") as stack:
        stack.up("--scale", "worker=2")
        the_stack_is_closed(stack)
        each_service_has_only_its_own_secret(stack)
        the_agent_fixes_an_app(stack)
        the_agent_cannot_write_without_the_grant(stack)

        drill = Drill(stack, stack.client())
        the_orchestrator_is_killed(stack, drill)
        the_workers_are_killed(stack, drill)
        redis_is_killed(stack, drill)
        the_sandbox_is_killed(stack, drill)
        drill.begin()
        with (tmp_path / "backup.tar.gz").open("wb") as backup:
            stack.compose("exec", "-T", "orchestrator", "reflexbox", "server", "backup", "-", stdout=backup)
    with new_stack(tmp_path / "restored") as stack, (tmp_path / "backup.tar.gz").open("rb") as backup:
        stack.compose("run", "--rm", "-T", "orchestrator", "server", "restore", "-", stdin=backup)
        the_backup_is_whole(stack, drill)


def start_app(client, grants):
    chat = Chat(client, grants, APP, runtime=None)
    chat.call("start_process")
    chat.call("wait_for", pattern="ZeroDivisionError")
    return chat.id


def the_stack_is_closed(stack):
    url, _ = stack.login_link()
    assert url == f"http://localhost:{stack.port}"
    with pytest.raises(Problem) as refusal:
        Client(url, "guess").get("/sessions")
    assert refusal.value.code is Code.UNAUTHORIZED

    published = [
        (service, binding["HostIp"])
        for service in ("orchestrator", "worker", "redis")
        for container in stack.containers(service)
        for bindings in container.ports.values()
        for binding in bindings or ()
    ]
    assert published == [("orchestrator", "127.0.0.1")]
    assert b"NOAUTH" in stack.containers("redis")[0].exec_run(["redis-cli", "ping"]).output


def each_service_has_only_its_own_secret(stack):
    def holds(container):
        has_socket = container.exec_run(["test", "-e", "/var/run/docker.sock"]).exit_code == 0
        return {"key": KEY in str(container.attrs["Config"]["Env"]), "socket": has_socket}

    assert list(map(holds, stack.containers("orchestrator"))) == [{"key": False, "socket": True}]
    assert list(map(holds, stack.containers("worker"))) == [{"key": True, "socket": False}] * 2


def the_agent_fixes_an_app(stack):
    client = stack.client()
    session = start_app(client, ["write", "shell"])
    [sandbox] = stack.sandboxes()
    limits = sandbox.attrs["HostConfig"]
    assert (limits["NetworkMode"], limits["ReadonlyRootfs"], limits["CapDrop"]) == ("none", True, ["ALL"])

    stack.play(
        [
            call("get_output_logs") + call("read_file", path="app.py"),
            FIX,
            call("restart_process") + call("wait_for", exit=True),
            call("exec_shell", command="python app.py"),
            say("The list was empty. It is fixed."),
        ]
    )
    assert "The list was empty. It is fixed." in client.call(session, "chat", message="Why does it fail?").text

    requests, rejections = stack.model_record()
    assert rejections == []
    assert "ZeroDivisionError" in requests[1].last
    assert "sum(prices)" in requests[1].last
    assert "mean: 0.0" in requests[4].last
    assert "mean: 0.0" in client.call(session, "get_output_logs").text
    assert client.get(f"/sessions/{session}")["app"]["exit_code"] == 0


def the_agent_cannot_write_without_the_grant(stack):
    client = stack.client()
    session = start_app(client, [])
    stack.play([FIX, say("I may not edit.")])
    client.call(session, "chat", message="Fix it.")

    requests, _ = stack.model_record()
    assert "edit_file" not in requests[0].tools
    assert requests[1].results[0]["is_error"]
    assert "--write" in requests[1].last
    assert "max(" not in client.call(session, "read_file", path="app.py").text


def the_orchestrator_is_killed(stack, drill):
    with drill.paused_frame():
        drill.begin()
        kill_everything(stack.containers("orchestrator")[0])
        assert "unknown" in drill.finish()
    drill.check_app_never_stopped()


def the_workers_are_killed(stack, drill):
    drill.begin()
    for worker in stack.containers("worker"):
        kill_everything(worker)
    assert "unknown" in drill.finish(release=False)
    drill.check_app_never_stopped()


def redis_is_killed(stack, drill):
    """The run under way needs no Redis. Another is asked for while there is none."""
    drill.begin(say("Second."))
    [redis] = stack.containers("redis")
    redis.kill()
    drill.chat.client.post(f"{drill.chat.path}/conversations")
    unsent = drill.chat.start("Me too.")
    assert "released" in drill.finish()
    redis.start()
    assert drill.chat.wait(unsent)["answer"] == "Second."
    drill.check_app_never_stopped()


def the_sandbox_is_killed(stack, drill):
    drill.begin()
    seen = drill.ticks()
    [sandbox] = [each for each in stack.sandboxes() if each.exec_run("test -e /sandbox/workspace/count").exit_code == 0]
    sandbox.kill()
    assert "unknown" in drill.finish(release=False)
    assert drill.ticks() >= seen
    assert "ended with its sandbox" in drill.chat.call("get_process_state").text


def the_backup_is_whole(stack, drill):
    """The old stack and its volumes are gone. The run that the backup caught goes on in the new one."""
    stack.play([say("Done.")])
    stack.up()
    drill.stack = stack
    drill.client = drill.chat.client = Client(f"http://localhost:{stack.port}", drill.client.token)
    assert "unknown" in drill.finish(release=False)
    assert drill.ticks() > 0
    drill.chat.call("rollback", name="start")
    assert "count" not in drill.chat.call("list_directory").text
    fixed = drill.client.get("/sessions")[-1]["id"]
    assert "max(len(prices), 1)" in drill.client.call(fixed, "get_changes").text
    [conversation] = drill.client.get(f"/sessions/{fixed}/conversations")
    assert conversation["title"] == "Why does it fail?"
