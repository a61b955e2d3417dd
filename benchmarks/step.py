"""A step with its whole stop, against the same four requests to stock debugpy: `python -m benchmarks.step`.

Ours is `debug_step_over` through the HTTP API to a Docker sandbox, with its source, stack and locals. Stock is `next`,
`stackTrace`, `scopes` and `variables`, sent straight to `python -m debugpy --listen` on this machine. They alternate.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing

from tests.support.debugging import Ide
from tests.support.machine import Machine, free_port

STEPS = 60
LINE = 6
PROGRAM = """
    def main():
        order = {"customer": "Ada", "prices": [10, 20, 30]}
        amount = 0
        for turn in range(10**6):
            price = order["prices"][turn % 3]
            amount += price

    main()
"""


class Stock(Ide):
    def __init__(self, program):
        port = free_port()
        options = ["-Xfrozen_modules=off", "-m", "debugpy", "--listen", f"127.0.0.1:{port}", "--wait-for-client"]
        self.process = subprocess.Popen([sys.executable, *options, program])
        super().__init__(port)
        self.ask("initialize", adapterID="debugpy")
        self.send("attach", justMyCode=True)
        self.next(event="initialized")
        self.ask("setBreakpoints", source={"path": str(program)}, breakpoints=[{"line": LINE}])
        self.ask("configurationDone")
        self.thread = self.next(event="stopped")["threadId"]
        self.ask("setBreakpoints", source={"path": str(program)}, breakpoints=[])

    def step(self):
        self.ask("next", threadId=self.thread)
        self.next(event="stopped")
        frame = self.ask("stackTrace", threadId=self.thread)["stackFrames"][0]
        scope = self.ask("scopes", frameId=frame["id"])["scopes"][0]
        return self.ask("variables", variablesReference=scope["variablesReference"])["variables"]

    def close(self):
        self.process.kill()
        super().close()


def timed(step):
    started = time.perf_counter()
    assert "amount" in [each["name"] for each in step()]
    return (time.perf_counter() - started) * 1000


def main():
    with tempfile.TemporaryDirectory() as folder, closing(Machine(folder)) as machine:
        session = machine.start({"app.py": PROGRAM}, "--debug", "app.py")
        session.call("run_app", path="app.py", breakpoints=[{"file": "app.py", "line": LINE}], wait=60_000)
        session.call("debug_remove_breakpoint", breakpointId="bp1")
        with closing(Stock(session.folder / "app.py")) as stock:
            steps = (lambda: session.call("debug_step_over").data["stop"]["locals"]), stock.step
            times = [[timed(step) for step in steps] for _ in range(STEPS)]
    ours, theirs = map(statistics.median, zip(*times, strict=True))
    print(f"Reflexbox {ours:.1f} ms, stock debugpy {theirs:.1f} ms: {ours / theirs:.2f}x (medians of {STEPS} steps)")


if __name__ == "__main__":
    main()
