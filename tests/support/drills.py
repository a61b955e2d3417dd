"""What each drill on a stack has under way when the fault comes: an app that logs, and a run inside a tool call."""

from contextlib import contextmanager, suppress

from docker.errors import APIError

from reflexbox.errors import Code, Problem
from reflexbox.models.runs import RunState
from tests.support.agent import Chat
from tests.support.machine import eventually
from tests.support.model import call, say

TICKER = "import itertools, time\nfor n in itertools.count(1):\n    print('tick', n)\n    time.sleep(0.05)\n"
PAUSED = "import os\nsecret = os.urandom(8).hex()\nprint(secret)\n"
GATE = "bash -c 'echo ran >> count; until [ -e go ]; do sleep 0.1; done; echo released'"  # so that pkill -f finds it


def kill_everything(container):
    """SIGKILL from inside, which Docker's restart policy takes for a crash."""
    with suppress(APIError):
        container.exec_run(["sh", "-c", "kill -9 -1"])


def patiently(ask):
    """The answer, once a server gives one."""

    def attempt():
        try:
            return [ask()]
        except Problem as problem:
            assert problem.code is Code.UNAVAILABLE, problem

    return eventually(attempt, 120)[0]


class Drill:
    def __init__(self, stack, client):
        self.stack, self.client = stack, client
        self.chat = Chat(client, app=TICKER, runtime=None)
        self.chat.call("checkpoint", name="start")

    def begin(self, *later_turns):
        self.stack.play([call("exec_shell", command=GATE, timeout=600_000), say("Done."), *later_turns])
        self.sh("pkill -f 'until \\[ -e g[o]'; rm -f count go")
        if self.chat.call("get_process_state").data["state"] != "running":
            self.chat.call("start_process", wait=0)
        self.chat.call("wait_for", pattern="tick")
        self.client.post(f"{self.chat.path}/conversations")
        self.run = self.chat.start("Go.")
        self.sh("until [ -e count ]; do sleep 0.1; done")

    def finish(self, release=True):
        """The run ends well and its call ran once. Returns what the model was told of that call."""
        if release:
            patiently(lambda: self.sh("touch go"))
        path = f"/runs/{self.run['id']}"
        eventually(lambda: RunState(patiently(lambda: self.client.get(path))["state"]).ended, 120)
        assert (run := self.client.get(path))["answer"] == "Done.", run
        assert patiently(lambda: self.sh("cat count")) == "ran\n"
        requests, rejections = self.stack.model_record()
        assert rejections == []
        return requests[-1].results[0]["content"]

    def ticks(self):
        """The number of the latest start's last tick, with none missing before it."""
        page = self.client.get(f"{self.chat.path}/logs", count=20_000, type="stdout")
        numbers = [int(line.split()[1]) for batch in page["batches"] for line in batch["lines"]]
        assert numbers[-numbers[-1] :] == list(range(1, numbers[-1] + 1))
        return numbers[-1]

    def check_app_never_stopped(self):
        app, seen = self.chat.call("get_process_state").data, self.ticks()
        assert (app["state"], app["starts"]) == ("running", 1)
        eventually(lambda: self.ticks() > seen)

    @contextmanager
    def paused_frame(self):
        with Chat(self.client, ["debug"], PAUSED, runtime=None) as paused:
            paused.call("run_app", path="app.py", breakpoints=[{"file": "app.py", "line": 3}])
            before = paused.call("debug_evaluate", expression="secret").text
            yield
            assert patiently(lambda: paused.call("debug_evaluate", expression="secret")).text == before
            paused.call("debug_resume")

    def sh(self, command):
        return self.chat.call("exec_shell", command=command, timeout=120_000).data["stdout"]
