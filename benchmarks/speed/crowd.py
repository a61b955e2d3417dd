"""Many live sessions on one orchestrator: what a call and an idle session cost."""

import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import cycle, islice

import psutil

from benchmarks.speed.bench import Row, await_line, new_session, query, server_process, settle, timed
from benchmarks.speed.calls import IDLE

SESSIONS = 100
CALLS = 500
CLIENTS = 8
IDLE_SECONDS = 20
"""For this long after a start, a supervisor also looks more often for the app's ports."""
SANDBOX_BYTES = 60 << 20


def cpu_seconds(process):
    return sum(process.cpu_times()[:2])


def sandbox_cpu_seconds(bench, containers):
    stats = (bench.engine.api.stats(name, stream=False, one_shot=True) for name in containers)
    return statistics.mean(each["cpu_stats"]["cpu_usage"]["total_usage"] for each in stats) / 1e9


def supervisor_memory(api, sessions, kind):
    command = f"awk '/^{kind}/ {{ kib += $2 }} END {{ print kib / 1024 }}' /proc/1/smaps_rollup"
    return statistics.median(float(api.call(each, "exec_shell", command=command).data["stdout"]) for each in sessions)


def sessions(bench):
    count = bench.sized(SESSIONS)
    if count > (room := psutil.virtual_memory().available // SANDBOX_BYTES):
        bench.progress(f"The free memory holds {room} sessions, not {count}.")
        count = room
    machine = bench.machine()
    api, server = machine.api(), server_process(machine)
    clients = bench.cleanup.enter_context(ThreadPoolExecutor(CLIENTS))
    listeners = {}

    def start(_):
        await_line(api, session := new_session(api, IDLE, ["shell"]), "ready")
        listeners[session] = ExitStack()  # as a link has, or a dashboard
        listeners[session].enter_context(api.open("GET", "/events", params={"session": session}))
        return session

    def remove(session):
        listeners.pop(session).close()
        api.request("DELETE", f"/sessions/{session}")

    def call(session):
        return timed(api.call, session, "get_process_state")

    def calls(live):
        """Spaced out, so that they meet the background work of several seconds."""
        settle()
        return [(call(session), time.sleep(0.01))[0] for session in islice(cycle(live), CALLS)]

    live = [start(0)]
    alone, memory_alone, available = calls(live), server.memory_info().rss, psutil.virtual_memory().available
    live += clients.map(start, range(count - 1))
    time.sleep(IDLE_SECONDS)
    sample = [f"reflexbox-{name}" for (name,) in query(machine, "SELECT sandbox_id FROM sessions LIMIT 10")]
    before = cpu_seconds(server), sandbox_cpu_seconds(bench, sample)
    time.sleep(IDLE_SECONDS)
    after = cpu_seconds(server), sandbox_cpu_seconds(bench, sample)
    orchestrating, supervising = ((end - begin) / IDLE_SECONDS * 1000 for begin, end in zip(before, after, strict=True))
    taken = available - psutil.virtual_memory().available
    written, private = (supervisor_memory(api, live[-5:], kind) for kind in ("Private_Dirty", "Private"))
    crowded, memory = calls(live), server.memory_info().rss
    flat_out = timed(lambda: list(clients.map(call, islice(cycle(live), 10 * CALLS))))
    list(clients.map(remove, live[1:]))
    alone += calls(live[:1])
    remove(live[0])

    p95 = (statistics.quantiles(times, n=20)[-1] for times in (crowded, alone))
    yield Row(f"A tool call's p95 with {count} live sessions", *p95, 2)
    yield Row("An idle supervisor's private memory", written, target=15, unit="MiB")
    yield Row("The same with the program files that no other process maps", private, unit="MiB")
    yield Row(f"The orchestrator's memory at {count} sessions", memory / 2**20, None, 250 * max(bench.scale, 1), "MiB")
    yield Row("Of that, for each session", (memory - memory_alone) / 2**20 / count, unit="MiB")
    yield Row("The machine's memory for each session, with a sleeping app", taken / 2**20 / count, unit="MiB")
    yield Row("An idle sandbox's CPU", supervising, unit="millicores")
    yield Row(f"The orchestrator's CPU with {count} idle sessions", orchestrating, unit="millicores")
    yield Row(f"Tool calls a second, from {CLIENTS} clients", 10 * CALLS / flat_out * 1000, unit="/s")
