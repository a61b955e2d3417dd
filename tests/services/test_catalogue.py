"""The conformance suite: what every entry of the catalogue must do, on its real server."""

import json
from typing import NamedTuple

import pytest

from reflexbox.errors import Problem
from reflexbox.images.services import catalogue
from tests.support.machine import eventually

pytestmark = pytest.mark.slow

PUBLISH = """
import socket, struct, sys
def short(text): return bytes([len(text)]) + text.encode()
def frame(kind, channel, body): link.sendall(struct.pack(">BHI", kind, channel, len(body)) + body + b"\\xce")
def reply(): return file.read(struct.unpack(">BHI", file.read(7))[2] + 1)
def call(channel, group, method, body=b""): frame(1, channel, struct.pack(">HH", group, method) + body)
link = socket.create_connection(("store", 5672)); file = link.makefile("rb")
link.sendall(b"AMQP\\0\\0\\x09\\x01"); reply()
login = b"\\0ann\\0it's"
call(0, 10, 11, bytes(4) + short("PLAIN") + struct.pack(">I", len(login)) + login + short("en_US")); reply()
call(0, 10, 31, struct.pack(">HIH", 1, 131072, 0)); call(0, 10, 40, short("shop") + bytes(2)); reply()
call(1, 20, 10, b"\\0"); reply()
call(1, 85, 10, b"\\0"); reply()
call(1, 50, 10, bytes(2) + short("items") + b"\\2" + bytes(4)); reply()
call(1, 60, 40, bytes(2) + short("") + short("items") + b"\\0")
frame(2, 1, struct.pack(">HHQHB", 60, 0, 1, 0x1000, 2)); frame(3, 1, b"x")
assert reply()[:4] == struct.pack(">HH", 60, 80)
"""


class Case(NamedTuple):
    container: dict
    add: str
    """Adds a row to `items`, as the project's user and by the container's name. $N is new each time."""
    count: str
    writes: list[str]
    dump: tuple[str, str] | None = None
    """A file name, and the command that prints a dump."""


SQL_WRITES = ["DELETE FROM items", "DROP TABLE items", "COMMIT; DELETE FROM items", "\\! touch /tmp/ran"]
ADD_SQL = '"CREATE TABLE IF NOT EXISTS items (n int); INSERT INTO items VALUES ($N)"'
MONGO = '"mongodb://ann:it%27s@store/shop?authSource=admin"'


def key_values(program):
    return Case(
        {"image": program, "command": f'{program}-server --requirepass "it\'s"'},
        f'{program}-cli -e -h store -a "it\'s" set item$N 1',
        "dbsize",
        [
            "flushall",
            "eval 'return redis.call(\"flushall\")' 0",
            "auth reflexbox any\nflushall",
            "--user reflexbox flushall",
        ],
        ("all.rdb", f"{program}-cli --rdb /tmp/rdb >/dev/null 2>&1; cat /tmp/rdb"),
    )


CASES = {
    "postgresql": Case(
        {"image": "postgres:16", "environment": {"POSTGRES_USER": "ann", "POSTGRES_DB": "shop"}},
        f"psql postgresql://ann:any@store/shop -c {ADD_SQL}",
        "SELECT count(*) FROM items",
        [*SQL_WRITES, "SELECT set_config('role', 'ann', false)", "SELECT pg_read_file('PG_VERSION')"],
        ("all.dump", "pg_dump -Fc"),
    ),
    "mysql": Case(
        {
            "image": "mariadb:11",
            "environment": {"MYSQL_USER": "ann", "MYSQL_PASSWORD": "it's", "MYSQL_DATABASE": "shop"},
        },
        f'mysql -h store -u ann "-pit\'s" shop -e {ADD_SQL}',
        "SELECT count(*) FROM items",
        [*SQL_WRITES, "SET transaction_read_only = OFF; DELETE FROM items", "system touch /tmp/ran"],
        ("all.sql.gz", "mysqldump shop | gzip"),
    ),
    "redis": key_values("redis"),
    "valkey": key_values("valkey"),
    "mongodb": Case(
        {
            "image": "mongo",
            "environment": {
                "MONGO_INITDB_ROOT_USERNAME": "ann",
                "MONGO_INITDB_ROOT_PASSWORD": "it's",
                "MONGO_INITDB_DATABASE": "shop",
            },
        },
        f'echo "{{\\"n\\": $N}}" | mongoimport --uri {MONGO} -c items --writeConcern "{{j: true}}"',
        '{"aggregate": "items", "pipeline": [{"$count": "n"}]}',
        ['{"drop": "items"}', '{"aggregate": "items", "pipeline": [{"$limit": 1}, {"\\u0024out": "items"}]}'],
        ("all.archive", "mongodump -d shop --archive 2>/dev/null"),
    ),
    "rabbitmq": Case(
        {
            "image": "rabbitmq:4-management",
            "environment": {
                "RABBITMQ_DEFAULT_USER": "ann",
                "RABBITMQ_DEFAULT_PASS": "it's",
                "RABBITMQ_DEFAULT_VHOST": "shop",
            },
        },
        "python3 publish.py",
        "list_queues messages",
        ["purge_queue items", "list_queues; touch /tmp/ran"],
    ),
}


def count(api, session, case):
    rows = api.call(session, "query_database", query=case.count).data["rows"]
    return int(next(word for word in rows[-1][0].replace("}", "").split() if word.isdecimal()))


@pytest.mark.rare_service
def test_postgresql_has_its_extensions(start):
    session = start({"app.py": ""}, "--shell", "--service", "postgresql@16+pgvector+postgis", "app.py")
    asked = "CREATE EXTENSION vector; SELECT '[0,0]'::vector <-> '[3,4]', ST_Distance('POINT(0 0)', 'POINT(6 8)')"
    assert session.sh(f'psql -Atqc "{asked}"') == "5|10\n"


@pytest.mark.rare_service
@pytest.mark.parametrize(
    ("service", "command"),
    [
        ("postgresql@12", """psql -Atc "SELECT '2020-01-01 12:00Z'::timestamptz AT TIME ZONE 'Asia/Tokyo'" """),
        ("mysql@8", """mysql -Ne "SELECT CONVERT_TZ('2020-01-01 12:00', 'UTC', 'Asia/Tokyo')" """),
    ],
)
def test_a_database_knows_time_zones_by_name(start, service, command):
    assert start({"app.py": ""}, "--shell", "--service", service, "app.py").sh(command) == "2020-01-01 21:00:00\n"


def test_every_entry_has_its_case():
    assert CASES.keys() == catalogue().keys()


@pytest.mark.parametrize(
    "kind",
    [kind if kind in ("postgresql", "redis") else pytest.param(kind, marks=pytest.mark.rare_service) for kind in CASES],
)
def test_it_serves_rolls_back_forks_recovers_and_loads(machine, start, kind, tmp_path):
    case = CASES[kind]
    files = {"compose.yaml": json.dumps({"services": {"store": case.container}}), "publish.py": PUBLISH}
    session = start(files, "--shell", "--write", "--command", "sleep 600")
    api, numbers = session.api, iter(range(100))

    def add(where=session.id):
        done = api.call(where, "exec_shell", command=f"N={next(numbers)}; {case.add}", timeout=120_000)
        assert done.data["exit_code"] == 0, done.text

    [state] = api.get(f"/sessions/{session.id}/services")["services"]
    assert (state["name"], state["state"]) == (kind, "ready"), session.lines("all")
    assert session.info()["ports"] == []
    add(), add()
    for query in case.writes:
        with pytest.raises(Problem):
            session.call("query_database", query=query)
    assert (count(api, session.id, case), session.sh("ls /tmp | grep -cx ran || true")) == (2, "0\n")

    session.call("checkpoint", name="two")
    add()
    assert [(each["service"], each["after"]) for each in session.call("get_changes").data["tables"]] == [(kind, 3)]
    fork = api.post(f"/sessions/{session.id}/fork")["id"]
    add(fork)
    assert "the databases" in session.text("rollback", name="two")
    assert (count(api, session.id, case), count(api, fork, case)) == (2, 4)
    api.request("DELETE", f"/sessions/{fork}")

    add()
    session.sh("pkill -9 -x 'postgres|mysqld|redis-server|valkey-server|mongod|beam.smp'")
    session.printed("is started again", "error")
    eventually(lambda: api.get(f"/sessions/{session.id}/services")["services"][0]["state"] == "ready", 200)
    assert count(api, session.id, case) == 3

    if case.dump:
        name, command = case.dump
        (dump := tmp_path / name).write_bytes(
            bytes.fromhex(session.sh(f"{{ {command}; }} | od -An -v -tx1 | tr -d ' \\n'"))
        )
        session.call("rollback", name="baseline")
        whole = dump.read_bytes()
        dump.write_bytes(whole[: len(whole) // 2])
        damaged = machine.run("services", session.id, "--seed", dump)
        assert damaged.returncode and f"{name} was not loaded. {kind}: " in damaged.stderr
        assert session.call("get_changes").data["tables"] == []
        dump.write_bytes(whole)
        machine.run("services", session.id, "--seed", dump, check=True)
        machine.run("stop", session.id, check=True)
        assert count(api, session.id, case) == 3
