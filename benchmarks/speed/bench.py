"""What the rows share: servers and containers of their own, and taking turns with a baseline."""

import json
import sqlite3
import statistics
import subprocess
import tempfile
import time
from contextlib import ExitStack, closing
from dataclasses import dataclass

import click
import psutil

from reflexbox.files.tar import pack
from reflexbox.files.trees import PLAIN, Content
from reflexbox.images import engine
from reflexbox.images.builder import Images
from reflexbox.images.catalog import Toolchain
from reflexbox.images.settings import ImageSettings
from tests.support.machine import Machine, eventually

SPARES = 2


@dataclass
class Row:
    """With a baseline the target is a ratio, and without one it is in the row's own unit."""

    title: str
    ours: float
    baseline: float | None = None
    target: float | None = None
    unit: str = "ms"

    def __str__(self):
        score = self.ours / self.baseline if self.baseline else self.ours
        beside = [self._shown(self.baseline), f"{score:.{3 if score < 0.1 else 2}f}x"] if self.baseline else ["", ""]
        goal = f"{self.target:g}{'x' if self.baseline else ' ' + self.unit}" if self.target else ""
        missed = ", **missed**" if self.target and score > self.target else ""
        return f"| {' | '.join([self.title, self._shown(self.ours), *beside, goal + missed])} |"

    def _shown(self, value):
        return f"{value:,.{0 if value >= 100 else 1 if value >= 1 else 2}f} {self.unit}"


def timed(job, *args, **options):
    """Milliseconds."""
    started = time.perf_counter()
    job(*args, **options)
    return (time.perf_counter() - started) * 1000


def run(*argv, says="", **options):
    """Run a program that must succeed and print `says`."""
    output = subprocess.run(argv, check=True, stdout=subprocess.PIPE, text=True, **options).stdout
    assert says in output, output
    return output


def archive(files):
    return b"".join(pack((name, Content(PLAIN, text.encode())) for name, text in files.items()))


def new_session(api, source, grants=()):
    """Make a session over the API and start `source` in it, as app.py."""
    session = api.post("/sessions", {"launch": {"entry": "app.py"}, "grants": grants})["id"]
    api.request("PUT", f"/sessions/{session}/workspace", params={"start": True}, content=archive({"app.py": source}))
    return session


def await_line(api, session, text, after=0):
    """Follow the log as the dashboard does, up to a line that holds `text`."""
    for page in api.stream(f"/sessions/{session}/logs/stream", after=after, type="stdout"):
        if any(text in line for batch in page["batches"] for line in batch["lines"]):
            return
    raise AssertionError(f"the app never printed {text}")


def server_process(machine):
    return psutil.Process(json.loads((machine.data / "server.json").read_text())["pid"])


def query(machine, sql):
    with closing(sqlite3.connect(machine.data / "reflexbox.db")) as db:
        return db.execute(sql).fetchall()


def settle(machine=None):
    """Wait until the pool is full and the last turn's background work is over, so that neither side pays for it."""
    if machine:
        eventually(lambda: len(query(machine, "SELECT 1 FROM spares WHERE ready")) >= SPARES)
    for _ in range(20):
        if psutil.cpu_percent(0.1) < 15:
            break


def settle_with_spares(machine):
    """Those that hold a project's install or upload too."""
    eventually(lambda: len(query(machine, "SELECT 1 FROM spares WHERE ready")) >= 2 * SPARES, 300)
    settle()


def prove(api, session, command):
    assert api.call(session, "prove_fix", command=command).text.startswith("PROVEN")


class Bench:
    def __init__(self, folder, scale, rounds, rivals):
        self.folder, self.scale, self.rounds, self.rivals = folder, scale, rounds, rivals
        self.engine = engine.connect()
        self.images = Images(self.engine, ImageSettings.load())
        self.image = self.images.ensure(Toolchain("python"), self.progress)
        self.cleanup = ExitStack()

    def progress(self, line):
        click.echo(line, err=True)

    def sized(self, usual):
        return max(1, round(usual * self.scale))

    def machine(self, spares=0, **env):
        """A server with a clean environment and a data folder of its own."""
        machine = Machine(tempfile.mkdtemp(dir=self.folder), REFLEXBOX_WARM_SANDBOXES=str(spares), **env)
        self.cleanup.callback(machine.close)
        machine.run("server", "start", check=True)
        return machine

    def container(self):
        """The id of a plain container of the sandbox's image."""
        name = run("docker", "run", "--detach", "--network", "none", self.image, "sleep", "infinity").strip()
        self.cleanup.callback(run, "docker", "rm", "--force", name)
        return name

    def medians(self, rounds, *sides):
        """Each side returns its own milliseconds. They take turns, and the first round is not counted."""
        times = [[side() for side in sides] for _ in range(1 + (self.rounds or rounds))]
        return [statistics.median(column) for column in zip(*times[1:], strict=True)]

    def close(self):
        self.cleanup.close()
