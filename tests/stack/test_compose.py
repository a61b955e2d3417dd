"""The whole story through `docker compose up`. It is one test, so that the stack is started once."""

import io
import tarfile

import pytest

from reflexbox.client import Client
from reflexbox.errors import Code, Problem
from tests.support.model import KEY, call, say
from tests.support.stack import running_stack

APP = "prices = []\nprint('starting')\nprint('mean:', sum(prices) / len(prices))\n"
FIX = call("edit_file", path="app.py", old_string="len(prices)", new_string="max(len(prices), 1)")


def test_a_person_has_the_stack_fix_an_app(tmp_path):
    with running_stack(tmp_path, "--scale", "worker=2") as stack:
        the_stack_is_closed(stack)
        each_service_has_only_its_own_secret(stack)
        session = the_agent_fixes_an_app(stack)
        the_agent_cannot_write_without_the_grant(stack)
        a_restart_loses_nothing(stack, session)


def start_app(client, grants):
    session = client.post("/sessions", {"grants": grants, "launch": {"entry": "app.py"}})["id"]
    upload, member = io.BytesIO(), tarfile.TarInfo("app.py")
    member.size = len(APP)
    with tarfile.open(fileobj=upload, mode="w") as archive:
        archive.addfile(member, io.BytesIO(APP.encode()))
    client.request("PUT", f"/sessions/{session}/workspace", content=upload.getvalue())
    client.call(session, "start_process")
    for page in client.stream(f"/sessions/{session}/logs/stream", after=0):
        if any("ZeroDivisionError" in line for batch in page["batches"] for line in batch["lines"]):
            return session
    raise AssertionError("The log ended without the crash.")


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
    return session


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


def a_restart_loses_nothing(stack, session):
    client = stack.client()
    stack.compose("up", "--no-build", "--no-deps", "--force-recreate", "--wait", "orchestrator", "redis")
    assert "mean: 0.0" in client.call(session, "get_output_logs").text

    stack.play([say("Still here.")])
    assert "Still here." in client.call(session, "chat", message="And now?").text
    assert "Why does it fail?" in stack.model_record()[0][0].first
