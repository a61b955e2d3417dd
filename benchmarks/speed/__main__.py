"""Every measure of speed beside its baseline: `python -m benchmarks.speed`. docs/performance.md has the method."""

import os
import platform
import tempfile
from contextlib import closing

import click
import psutil

from benchmarks.speed import agent, calls, crowd, debugger, logs, packages, services, starts
from benchmarks.speed.bench import Bench

GROUPS = {
    "packages": packages.cached,
    "install": packages.first_install,
    "compiled": packages.compiled,
    "go": packages.go,
    "services": services.ready,
    "data": services.data,
    "start": starts.small,
    "project": starts.large,
    "exec": calls.shell,
    "hook": calls.hook,
    "step": debugger.step,
    "breakpoint": debugger.first_stop,
    "logs": logs.million,
    "stalled": logs.stalled_browser,
    "question": agent.question,
    "sessions": crowd.sessions,
}
SIZED = ("packages", "data", "project", "logs", "question", "sessions")


@click.command(help=f"Measure the named groups, or all: {', '.join(GROUPS)}.")
@click.argument("groups", nargs=-1, type=click.Choice(GROUPS), metavar="[GROUP]...")
@click.option("--scale", type=click.FloatRange(0.01), default=1, help=f"Multiplies the size of: {', '.join(SIZED)}.")
@click.option("--rounds", type=click.IntRange(1), help="In place of each row's own number.")
@click.option("--rivals", is_flag=True, help="Add SWE-ReX and llm-sandbox. Needs `pip install -e '.[rivals]'`.")
def main(groups, scale, rounds, rivals):
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(folder, scale, rounds, rivals)
        print(
            f"{os.cpu_count()} cores, {psutil.virtual_memory().total / 2**30:.0f} GiB, load {os.getloadavg()[0]:.1f}, "
            f"Python {platform.python_version()}, Docker {bench.engine.version()['Version']}\n"
        )
        print("| Measure | Reflexbox | Baseline | Ratio | Target |\n|---|---|---|---|---|")
        for name in groups or (GROUPS if scale == 1 else SIZED):
            with closing(bench):
                for row in GROUPS[name](bench):
                    print(row, flush=True)


if __name__ == "__main__":
    main()
