"""Databases in a sandbox, beside the same servers in containers of their own."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial

from benchmarks.speed.bench import SPARES, Row, archive, await_line, settle, settle_with_spares, timed
from benchmarks.speed.starts import remove_sessions
from reflexbox.images.catalog import Toolchain

SERVICES = ["postgresql@16", "redis@7"]
POSTGRES = """
PATH=/opt/services/postgresql/bin:$PATH PGHOST=/tmp PGDATA=/sandbox/data; export PGHOST PGDATA
initdb -U postgres >/dev/null 2>&1; pg_ctl -sw -l /tmp/log -o '-c listen_addresses= -k /tmp' start
createdb -U postgres shop; pg_ctl -sw -m fast stop; exec postgres -k /tmp
"""
"""The steps of the official image's entry point."""
REDIS = "exec /opt/services/redis/bin/redis-server --dir /sandbox"
FILL = """
CREATE TABLE orders AS SELECT n, md5(n::text) AS customer, repeat(md5(n::text), 4) AS note
FROM generate_series(1, {}) n;
ALTER TABLE orders ADD PRIMARY KEY (n)
"""
ROWS = 900_000


def start(api):
    launch = {"entry": "app.py", "services": SERVICES}
    session = api.post("/sessions", {"project": "benchmark:/shop", "launch": launch, "grants": ["shell", "write"]})[
        "id"
    ]
    files = {
        "app.py": "print('ready')",
        "compose.yaml": "services: {db: {image: postgres, environment: [POSTGRES_DB=shop]}}",
    }
    api.request("PUT", f"/sessions/{session}/workspace", params={"start": True}, content=archive(files))
    await_line(api, session, "ready")
    return session


def ready(bench):
    machine = bench.machine(SPARES)
    image = bench.images.ensure(Toolchain("python", additions=tuple(SERVICES)), bench.progress)
    api = machine.api()
    start(api)

    def serve(stack, script):
        container = bench.engine.containers.run(
            image, ["bash", "-ec", script], user="1000", volumes=["/sandbox"], detach=True
        )
        stack.callback(container.remove, force=True, v=True)
        assert any(b"ready to accept" in line.lower() for line in container.logs(stream=True, follow=True))

    def containers():
        settle(machine)
        with ExitStack() as stack, ThreadPoolExecutor() as threads:
            return timed(lambda: list(threads.map(partial(serve, stack), (POSTGRES, REDIS))))

    def session():
        assert [each["state"] for each in api.get(f"/sessions/{last[0]}/services")["services"]] == ["ready"] * 2
        remove_sessions(machine)
        time.sleep(2)
        settle(machine)
        return timed(lambda: last.insert(0, start(api)))

    last = [start(api)]
    theirs, ours = bench.medians(5, containers, session)
    yield Row("A session with PostgreSQL and Redis, to its first line", ours, theirs, 0.5)


def data(bench):
    machine = bench.machine(SPARES, REFLEXBOX_MAX_DATA_MB="8000", REFLEXBOX_MAX_VAULT_MB="40000")
    api, rows = machine.api(), bench.sized(ROWS)
    session = start(api)

    def sh(command, where=session):
        done = api.call(where, "exec_shell", command=command, timeout=600_000)
        assert done.data["exit_code"] == 0, done.text
        return done.data["stdout"].strip()

    sql = 'psql -Atqc "{}"'.format
    sh(f"{sql(FILL.format(rows))}; {sql('VACUUM')}")
    megabytes = int(sh(sql("SELECT pg_total_relation_size('orders') >> 20")))
    first = timed(api.call, session, "checkpoint", name="full")

    def dump_and_restore():
        settle(machine)
        taken = timed(sh, "set -o pipefail; createdb copy; pg_dump | psql -q -v ON_ERROR_STOP=1 copy")
        sh("dropdb copy")
        api.call(session, "rollback", name="full")
        return taken

    def rollback():
        sh(sql("DROP TABLE orders"))
        settle(machine)
        taken = timed(api.call, session, "rollback", name="full")
        assert sh(sql("SELECT count(*) FROM orders")) == str(rows)
        return taken

    def fork(wait=settle_with_spares):
        wait(machine)
        made = []
        taken = timed(lambda: made.append(api.post(f"/sessions/{session}/fork")["id"]))
        assert sh(sql("SELECT count(*) FROM orders"), made[0]) == str(rows)
        api.request("DELETE", f"/sessions/{made[0]}")
        return taken

    def checkpoint():
        api.call(session, "checkpoint")
        return timed(api.call, session, "checkpoint")

    first_fork = fork(settle)
    baseline, rolled, forked, idle = bench.medians(3, dump_and_restore, rollback, fork, checkpoint)
    yield Row(f"Rollback of a dropped {megabytes:,} MB table", rolled, baseline, 0.5)
    yield Row("A fork with it", forked, baseline, 0.5)
    yield Row("The session's first fork, for which no spare holds the data", first_fork, baseline)
    yield Row("Its first checkpoint", first, baseline)
    yield Row("A checkpoint with the data unchanged", idle, baseline)
