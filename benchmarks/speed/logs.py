"""A flood of output: keeping it, searching it, and a reader that does not keep up."""

import time
from functools import partial
from pathlib import Path

from benchmarks.speed.bench import Row, run, server_process, settle, timed

LINES = 10**6
LINE = "request {} was served in 12 ms by worker 3"
APP = f"""
    import sys
    out = open(1, "w", 2**16) if "buffered" in sys.argv else sys.stdout
    for n in range(int(sys.argv[1])):
        print(f"{LINE.format("{n}")}", file=out)
    out.flush()
"""
STALLED_SECONDS = 10


def million(bench):
    machine, count = bench.machine(REFLEXBOX_MAX_LOG_MB=str(2**20)), bench.sized(LINES)  # room for every round
    session = machine.start({"app.py": APP}, "--shell", "app.py", "--", "0")

    def logged(session, *args):
        def job():
            session.call("run_app", path="app.py", args=[str(count), *args], wait=0)
            while session.call("wait_for", exit=True) and session.info()["app"]["state"] != "exited":
                pass

        settle()
        taken, first = timed(job), session.info()["app"]["first_line"]
        page = session.api.get(f"/sessions/{session.id}/logs", after=first + count - 1, count=1)
        assert page["oldest"] <= first and page["batches"][0]["lines"] == [LINE.format(count - 1)], page
        return taken

    def to_a_file(*args):
        session.sh("rm -f ~/log")
        settle()
        return timed(session.sh, f"python3 app.py {count} {' '.join(args)} > ~/log", timeout=600_000)

    sides = (partial(side, *args) for args in ([], ["buffered"]) for side in (partial(logged, session), to_a_file))
    times = bench.medians(3, *sides) if bench.scale <= 1 else [side() for side in sides]
    kept, filed, kept_in_blocks, filed_in_blocks = times
    yield Row(f"{count:,} log lines, each flushed", kept, filed, 1.5)
    yield Row("The same from an app that buffers", kept_in_blocks, filed_in_blocks, 1.5)

    session.remove()
    session = bench.machine().start(session.folder, "app.py", "--", "0")
    logged(session, "buffered")
    file, query = Path(bench.folder, "log"), f"request {count // 2} was"
    with file.open("w") as lines:
        lines.writelines(LINE.format(n) + "\n" for n in range(count))
    bench.cleanup.callback(file.unlink)

    def search():
        assert session.call("search_logs", query=query).data["total"] == 1

    sides = partial(timed, search), partial(timed, run, "grep", "-in", query, file, says=query)
    yield Row("Search of those lines", *bench.medians(21, *sides), 2)


def stalled_browser(bench):
    machine = bench.machine()
    session = machine.start({"app.py": APP}, "app.py", "--", str(10**12), "buffered")
    server, path = server_process(machine), f"/sessions/{session.id}/logs"
    with session.api.open("GET", f"{path}/stream", params={"after": 0}):  # and never read
        time.sleep(2)
        before, first = server.memory_info().rss, session.api.get(path, count=1)["newest"]
        time.sleep(STALLED_SECONDS)
        grown, lines = server.memory_info().rss - before, session.api.get(path, count=1)["newest"] - first
    title = f"The orchestrator's growth over {lines / 1e6:.0f} million lines to a stalled browser"
    yield Row(title, grown / 2**20, target=1, unit="MiB")
