"""Python's debugger, against stock debugpy on this machine."""

import subprocess
import sys
import time
from contextlib import closing

from benchmarks.speed.bench import Row, settle, timed
from tests.support.debugging import Ide
from tests.support.machine import free_port

LINE = 13
PROGRAM = """
    import os, sys

    FLOOD = "import itertools\\nfor n in itertools.count(): print('request', n, 'was served in 12 ms by worker 3')"

    def main():
        order = {"customer": "Ada", "prices": [10, 20, 30]}
        amount = 0
        if sys.argv[1:]:
            # A paused thread prints nothing, so the flood comes from a child that the debugger does not follow.
            os.system(f'python3 -I -u -c "{FLOOD}" & echo $! > /tmp/flood')
        for turn in range(10**6):
            price = order["prices"][turn % 3]
            amount += price

    main()
"""


class Stock(Ide):
    """`python -m debugpy --listen`, stopped at the program's breakpoint."""

    def __init__(self, program):
        port = free_port()
        options = ["-Xfrozen_modules=off", "-m", "debugpy", "--listen", f"127.0.0.1:{port}", "--wait-for-client"]
        self.process = subprocess.Popen([sys.executable, *options, program])
        super().__init__(port)
        self.source = {"path": str(program)}
        self.ask("initialize", adapterID="debugpy")
        self.send("attach", justMyCode=True)
        self.next(event="initialized")
        self.ask("setBreakpoints", source=self.source, breakpoints=[{"line": LINE}])
        self.ask("configurationDone")
        self.thread = self.next(event="stopped")["threadId"]

    def step(self):
        self.ask("next", threadId=self.thread)
        self.next(event="stopped")
        frame = self.ask("stackTrace", threadId=self.thread)["stackFrames"][0]
        scope = self.ask("scopes", frameId=frame["id"])["scopes"][0]
        check(self.ask("variables", variablesReference=scope["variablesReference"])["variables"])

    def close(self):
        self.process.kill()
        self.process.wait()
        super().close()


def check(variables):
    assert "amount" in [each["name"] for each in variables], variables


def run_to_stop(session, *args):
    reply = session.call(
        "run_app", path="app.py", args=args, breakpoints=[{"file": "app.py", "line": LINE}], wait=60_000
    )
    check(reply.data["stop"]["locals"])


def step(bench):
    session = bench.machine().start({"app.py": PROGRAM}, "--debug", "--shell", "app.py")
    run_to_stop(session, "flood")
    session.call("debug_remove_breakpoint", breakpointId="bp1")
    stock = bench.cleanup.enter_context(closing(Stock(session.folder / "app.py")))
    stock.ask("setBreakpoints", source=stock.source, breakpoints=[])

    def ours():
        return timed(lambda: check(session.call("debug_step_over").data["stop"]["locals"]))

    def newest():
        return session.api.get(f"/sessions/{session.id}/logs", count=1)["newest"]

    def flooded():
        session.sh("kill -CONT $(cat /tmp/flood)")
        time.sleep(0.1)
        before, taken = newest(), ours()
        assert newest() > before, "nothing flooded the log"
        session.sh("kill -STOP $(cat /tmp/flood)")
        return taken

    flooded()
    loud, theirs, quiet = bench.medians(41, flooded, lambda: timed(stock.step), ours)
    yield Row("A Python step with its whole stop", quiet, theirs, 0.15)
    yield Row("A step while the app floods its log", loud, quiet, 3)


def first_stop(bench):
    session = bench.machine().start({"app.py": PROGRAM}, "--debug", "app.py")

    def ours():
        session.call("stop_process")
        settle()
        return timed(run_to_stop, session)

    def theirs():
        settle()
        started = time.perf_counter()
        with closing(Stock(session.folder / "app.py")):
            return (time.perf_counter() - started) * 1000

    yield Row("`run_app` to the first Python breakpoint", *bench.medians(9, ours, theirs), 1)
