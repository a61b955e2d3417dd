"""The debugger on Python programs as people run them, and the parts of it that are the same in every language."""

import json
import subprocess
import sys
from contextlib import closing

import pytest

from reflexbox.errors import Problem
from tests.support.debugging import PATIENT, Debugged, Ide
from tests.support.machine import eventually

FILES = {
    "web.py": """
        def greet(path):
            name = path.strip("/")
            return f"hello {name}".encode()  # @greet

        async def asgi(scope, receive, send):
            if scope["type"] == "http":
                body = greet(scope["path"])
                await send({"type": "http.response.start", "status": 200})
                await send({"type": "http.response.body", "body": body})

        def wsgi(environ, respond):
            respond("200 OK", [])
            return [greet(environ["PATH_INFO"])]
    """,
    "test_web.py": "import web\n\ndef test_greet():\n    assert web.greet('/ada') == b'hello ada'\n",
    "jobs.py": """
        import asyncio, os, sys

        class Account:
            looks = 0
            def __init__(self):
                self.settings = {"api_key": "sk-123", "rows": list(range(5000))}
            @property
            def balance(self):
                Account.looks += 1

        def parse(text):
            return int(text)

        async def fetch(delay):
            await asyncio.sleep(delay)
            result = delay * 2
            return result

        async def both():
            print("fetched", await asyncio.gather(fetch(0.02), fetch(0.01)))

        def look():
            account, stream = Account(), iter([1, 2])
            print("looked", Account.looks, list(stream))  # @look

        print("ready")
        for line in sys.stdin:
            if line == "parse\\n":
                for text in ("1", "x"):
                    try:
                        parse(text)
                    except ValueError:
                        print("bad")
            elif line == "fetch\\n":
                asyncio.run(both())
            else:
                look()
    """,
}
GET = """python3 -c 'import urllib.request as web; print(web.urlopen("http://127.0.0.1:8000/ada").read())'"""


@pytest.fixture(scope="module")
def session(machine, start_shared):
    folder = machine.project(FILES)
    install = ["install", "--quiet", "--native-tls", "--python", sys.executable, "--target", folder / "vendor"]
    subprocess.run([sys.executable, "-m", "uv", "pip", *install, "uvicorn", "gunicorn", "pytest"], check=True)
    return start_shared(folder, "--debug", "--write", "--shell", "--env", "PYTHONPATH=vendor", "jobs.py")


@pytest.fixture
def web(session):
    debugged = Debugged(session, "web.py")
    debugged.clear()
    return debugged


@pytest.fixture
def jobs(session):
    debugged = Debugged(session, "jobs.py")
    debugged.clear()
    debugged.run_on()
    app = session.call("get_process_state").data
    if app["state"] != "running" or "jobs.py" not in app["command"]:
        session.call("run_app", path="jobs.py", wait=0)
    return debugged


@pytest.mark.parametrize(
    ("command", "ready"),
    [
        ("uvicorn web:asgi --reload --reload-delay 60", "Application startup complete"),
        ("gunicorn web:wsgi", "Booting worker"),
    ],
)
def test_a_request_stops_in_a_servers_child_process(web, command, ready):
    web.set("greet")
    web.call("run_app", command=f"python3 -m {command}", wait=0)
    web.session.printed(ready)
    waiting = web.call("exec_shell", command=f"{GET} >answer", timeout=PATIENT)
    assert "name = 'ada'" in waiting.text, "a command that waits on the app returns when the app stops"
    stop = web.stop()
    assert stop["values"]["name"] == "'ada'"
    assert stop["pid"] != web.call("get_process_state").data["pid"]
    assert "library frames" in stop["text"]
    assert len(stop["text"].encode()) < 2000
    web.run_on()
    eventually(lambda: "hello ada" in web.session.sh("cat answer"))
    assert "name = 'bob'" in web.text("http_request", url="/bob", port=8000)


def test_a_paused_worker_outlives_uvicorns_health_check(web):
    web.set("greet")
    web.call("run_app", command="python3 -m uvicorn web:asgi --workers 2", wait=0)
    web.session.printed("Application startup complete")
    assert "name = 'bob'" in web.text("http_request", url="/bob", port=8000)
    web.session.sh("sleep 7")
    assert web.text("debug_evaluate", expression="name") == "'bob'"


def test_a_test_stops_under_pytest(web):
    place = {"file": "web.py", "line": web.line("greet")}
    stop = web.stop("run_app", command="python3 -m pytest -q test_web.py", breakpoints=[place])
    assert [each["name"] for each in stop["frames"] if not each["library"]] == ["greet", "test_greet"]
    assert "1 passed" in web.text("debug_resume", wait=PATIENT)


def test_looking_runs_nothing_and_a_hanging_expression_is_ended(jobs):
    jobs.set("look")
    jobs.send("look")
    stop = jobs.stop()
    assert "sk-123" not in stop["text"]
    assert "… 49" in jobs.text("debug_evaluate", expression="account.settings['rows']")
    with pytest.raises(Problem, match="ran too long"):
        jobs.call("debug_evaluate", expression="__import__('time').sleep(600)")
    jobs.finish(None, "looked 0 [1, 2]")


def test_a_blocked_app_can_be_paused_and_a_broken_condition_says_so(jobs):
    jobs.finish("parse", "bad")
    assert jobs.stop("debug_pause")["values"]["line"] == r"'parse\n'"
    assert jobs.text("debug_evaluate", expression="len(line)") == "6"
    jobs.run_on()
    jobs.set("look", condition="acount.settings")
    jobs.send("look")
    assert "condition failed: NameError" in jobs.stop()["text"]


def test_a_trace_follows_exceptions_and_awaits(jobs):
    calls = jobs.trace("parse", lambda: jobs.send("parse"), calls=2).data["trace"]["calls"]
    assert [(each["outcome"], each["value"][:10]) for each in calls] == [("returned", "1"), ("raised", "ValueError")]
    [call] = jobs.trace("fetch", lambda: jobs.send("fetch"), calls=1, condition="delay > 0.015").data["trace"]["calls"]
    assert (call["value"], call["steps"][1]["changes"]) == ("0.04", {"result": "0.04"})
    jobs.session.printed("fetched [0.04, 0.02]")


def test_a_breakpoint_follows_an_edit_through_a_restart_of_the_sandbox(jobs, machine):
    line = jobs.set("look")["line"]
    jobs.call("edit_file", path="jobs.py", old_string="def look():", new_string="# one\n# two\ndef look():")
    machine.run("stop", jobs.session.id, check=True)
    assert [(each["line"], each["status"]) for each in jobs.breakpoints()] == [(line + 2, "pending")]
    jobs.call("start_process", wait=0)
    jobs.send("look")
    assert jobs.stop()["line"] == line + 2
    assert jobs.breakpoints()[0]["status"] == "moved"
    jobs.call("edit_file", path="jobs.py", old_string="# one\n# two\n", new_string="")
    assert "restart_process" in jobs.text("debug_list_breakpoints")
    jobs.call("stop_process")


def test_a_dead_adapter_is_reported_and_a_restart_mends_it(jobs):
    jobs.set("look")
    jobs.send("look")
    jobs.stop()
    with pytest.raises(Problem, match="restart_process"):
        jobs.call("debug_evaluate", expression="__import__('pydevd').get_global_debugger().writer.sock.shutdown(2)")
    with pytest.raises(Problem, match="not connected"):
        jobs.call("debug_pause")
    jobs.call("restart_process", wait=0)
    jobs.send("look")
    assert jobs.stop()["reason"] == "breakpoint"


def test_an_ide_and_the_tools_share_one_debugger_and_its_events(jobs, machine):
    path, line = str(jobs.session.folder / "jobs.py"), jobs.line("look")
    with machine.spawn("attach", jobs.session.id, "--port", "0", "--json") as attach:
        try:
            with closing(Ide(json.loads(attach.stdout.readline())["port"])) as ide:
                ide.ask("initialize")
                ide.ask("attach")
                ide.next(event="initialized")
                [placed] = ide.ask("setBreakpoints", source={"path": path}, breakpoints=[{"line": line - 1}])[
                    "breakpoints"
                ]
                assert placed["verified"]
                ide.ask("configurationDone")
                jobs.send("look")
                thread = ide.next(event="stopped")["threadId"]
                assert jobs.stop("debug_step_over")["line"] == line
                assert ide.next(event="stopped")["reason"] == "step"
                top = ide.ask("stackTrace", threadId=thread)["stackFrames"][0]
                assert (top["source"]["path"], top["line"]) == (path, line)
                scope = ide.ask("scopes", frameId=top["id"])["scopes"][0]
                variables = ide.ask("variables", variablesReference=scope["variablesReference"])["variables"]
                assert [each["name"] for each in variables] == ["account", "stream"]
                ide.ask("continue", threadId=thread)
                assert "looked" in ide.next(event="output")["output"]
            eventually(lambda: not jobs.breakpoints())
        finally:
            attach.terminate()
    changes = []
    for event in jobs.session.api.stream("/events", session=jobs.session.id, after=0):
        if event["kind"] == "debug":
            changes.append((event["data"]["change"], (event["data"]["stop"] or {}).get("reason")))
            if changes[-2:] == [("stopped", "step"), ("resumed", None)]:
                break
    assert {("breakpoints", None), ("stopped", "breakpoint")} <= set(changes)
