"""One small call, by each way in."""

import http.client
import json
import statistics
import sys
import tempfile
import time
from contextlib import closing
from functools import partial
from pathlib import Path

from benchmarks.speed.bench import Row, run, settle, timed
from tests.support.machine import REFLEXBOX

IDLE = "import time\nprint('ready')\ntime.sleep(10**6)\n"
PAUSE_SECONDS = 0.03
BURST = 10
HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "benchmark", "version": "1"}}
TRUE = {"name": "exec_shell", "arguments": {"command": "true"}}
HOOKED = {
    "with no text tool": "make test",
    "parsed and allowed": "grep error app.log | sort | uniq -c",
    "blocked": "cat package.json | grep version",
}


def message(method, params, **more):
    return json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more})


def mcp_over_http(bench, session):
    connection = bench.cleanup.enter_context(closing(http.client.HTTPConnection(session.api.url[len("http://") :])))
    headers = {
        "Authorization": f"Bearer {session.api.token}",
        "Content-Type": "application/json",
        "Accept": "application/json, text/event-stream",
        "MCP-Protocol-Version": HELLO["protocolVersion"],
    }

    def call():
        connection.request("POST", f"/mcp?session={session.id}", message("tools/call", TRUE, id=1).encode(), headers)
        reply = connection.getresponse().read()
        assert b"exited with code 0" in reply, reply

    return call


def mcp_over_stdio(bench, machine, project):
    server = bench.cleanup.enter_context(machine.spawn("--mcp", "--shell", cwd=project))

    def ask(method, params):
        print(message(method, params, id=1), file=server.stdin, flush=True)
        return server.stdout.readline()

    def call():
        reply = ask("tools/call", TRUE)
        assert "exited with code 0" in reply, reply

    bench.cleanup.callback(server.communicate)
    ask("initialize", HELLO)
    print(message("notifications/initialized", {}), file=server.stdin, flush=True)
    call()
    return call


def shell(bench):
    machine = bench.machine()
    session = machine.start({"app.py": IDLE}, "--shell", "app.py")
    jobs = [
        partial(run, "docker", "exec", bench.container(), "true"),
        partial(session.sh, "true"),
        mcp_over_http(bench, session),
        mcp_over_stdio(bench, machine, session.folder),
    ]
    rivals = {}
    if bench.rivals:
        from benchmarks.speed.rivals import executors

        rivals = executors(bench)
    settle()

    def after_a_pause(job):
        time.sleep(PAUSE_SECONDS)
        return timed(job)

    def back_to_back(job):
        time.sleep(PAUSE_SECONDS)
        job()
        return statistics.mean(timed(job) for _ in range(BURST))

    sides = (partial(after_a_pause, job) for job in [*jobs, *rivals.values()])
    docker, api, over_http, over_stdio, *theirs = bench.medians(101, *sides)
    bursts = (partial(back_to_back, job) for job in [*jobs[:2], *rivals.values()])
    docker_hurried, hurried, *theirs_hurried = bench.medians(11, *bursts)
    yield Row('`exec_shell("true")` over the API', api, docker, 0.07)
    yield Row("The same over MCP on HTTP", over_http, docker, 0.15)
    yield Row("The same over MCP on stdio", over_stdio, docker, 0.15)
    for name, median in zip(rivals, theirs, strict=True):
        yield Row(f"The same in {name}", median, docker)
    yield Row(f"`exec_shell` {BURST} times in a row, with no pause", hurried, docker_hurried)
    for name, median in zip(rivals, theirs_hurried, strict=True):
        yield Row(f"The same in {name}", median, docker_hurried)


def hook(bench):
    home = tempfile.mkdtemp(dir=bench.folder)
    Path(home, "jq").touch(0o755)

    def side(argv, command="", says=""):
        event = json.dumps({"tool_name": "Bash", "tool_input": {"command": command}})
        return lambda: timed(run, *argv, says=says, input=event, env={"HOME": home, "PATH": home})

    hooks = (side([*REFLEXBOX, "toolkit", "hook"], HOOKED[name], "deny" * (name == "blocked")) for name in HOOKED)
    bare, *medians = bench.medians(41, side([sys.executable, "-c", "pass"]), *hooks)
    for name, median in zip(HOOKED, medians, strict=True):
        yield Row(f"The guard's hook, {name}", median, bare)
