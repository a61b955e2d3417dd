"""What a session costs on Kubernetes, on the test node: `python -m benchmarks.cluster`."""

import json
import statistics
import tempfile
import time
from pathlib import Path

import psutil

from tests.support.cluster import running_cluster
from tests.support.machine import Machine

SESSIONS, CALLS, IDLE_SECONDS = 30, 1000, 30
APP = {"app.py": "print('done')"}
PARTS = {
    "API server and etcd": ("kube-apiserver", "etcd"),
    "kubelet and containerd": ("kubelet", "containerd"),
    "the pod: shim, pause, supervisor, relay": ("containerd-shim", "bash", "sleep", "supervisor", "socat"),
}
USAGE = """
for process in /proc/[0-9]*; do
    echo $(<$process/comm) $(awk '/^Pss:/ {print $2}' $process/smaps_rollup) $(cut -d' ' -f1 $process/task/*/schedstat)
done 2>/dev/null || true
"""


def usage(cluster, server):
    """Each part's memory in MiB, and its CPU time so far in ms."""
    processes = [words for line in cluster.sh(USAGE).splitlines() if len(words := line.split()) > 2]
    used = {"orchestrator": (server.memory_full_info().pss / 2**20, sum(server.cpu_times()[:2]) * 1000)}
    for part, names in PARTS.items():
        ours = [list(map(int, numbers)) for name, *numbers in processes if name in names]
        used[part] = sum(each[0] for each in ours) / 1024, sum(sum(each[1:]) for each in ours) / 1e6
    return used


def during(cluster, server, work):
    """Each part's memory afterwards, the CPU time that it took, and the seconds that passed."""
    before, started = usage(cluster, server), time.monotonic()
    work()
    after = usage(cluster, server)
    return {part: (after[part][0], after[part][1] - before[part][1]) for part in after}, time.monotonic() - started


def timed(work):
    started = time.perf_counter()
    work()
    return (time.perf_counter() - started) * 1000


def main(folder):
    with running_cluster(folder) as cluster:
        machine = Machine(folder, **cluster.env)
        try:
            first = machine.start(APP, "app.py")
            server = psutil.Process(json.loads((machine.data / "server.json").read_text())["pid"])
            empty, empty_seconds = during(cluster, server, lambda: time.sleep(IDLE_SECONDS))
            starts = [timed(lambda: machine.start(APP, "app.py")) for _ in range(SESSIONS)]
            full, seconds = during(cluster, server, lambda: time.sleep(IDLE_SECONDS))
            print(f"Each of {SESSIONS} idle sessions adds:")
            for part in full:
                memory, cpu = full[part][0] - empty[part][0], full[part][1] / seconds - empty[part][1] / empty_seconds
                print(f"  {part}: {memory / SESSIONS:.1f} MiB, {cpu / SESSIONS:.2f} millicores")

            print(f"A start with no warm pool: median {statistics.median(starts):.0f} ms")
            calls = []
            call = lambda: first.call("list_directory")  # noqa: E731
            busy, busy_seconds = during(cluster, server, lambda: calls.extend(timed(call) for _ in range(CALLS)))
            print(f"A tool call: median {statistics.median(calls):.1f} ms, and CPU time in")
            for part in busy:
                print(f"  {part}: {(busy[part][1] - full[part][1] * busy_seconds / seconds) / CALLS:.2f} ms")
        finally:
            machine.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
