"""An app with PostgreSQL and Redis, and one with SQLite: their data through checkpoints, proofs and mishaps."""

import json
import os
import signal
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import docker
import pytest

from reflexbox.client import Client
from reflexbox.errors import Problem
from reflexbox.images.snapshot import archive
from reflexbox.orchestrator.people.auth import Auth
from reflexbox.orchestrator.runtimes.docker_storage import docker_name
from reflexbox.orchestrator.store.database import Database, sqlite_url
from reflexbox.orchestrator.store.tables import UserRow
from tests.support.machine import Machine, eventually
from tests.support.needs import need

SHOP = {
    "compose.yaml": """
        services:
          web:
            build: .
            command: sh -c "python migrate.py && python app.py"
            environment:
              DATABASE_URL: postgresql://shop:${DB_PASSWORD:-shop}@db:5432/${DB_NAME:-shop}
          worker:
            build: .
            command: python -m rqworker
          db:
            image: postgres:16-alpine
            environment: {POSTGRES_USER: shop, POSTGRES_DB: "${DB_NAME:-shop}"}
            ports: ["5433:5432"]
            volumes: ["./init:/docker-entrypoint-initdb.d"]
          cache:
            image: redis:7
    """,
    "init/1.sql": "CREATE TABLE orders (item text); CREATE TABLE migrations (name text);",
    "init/2.sh": b'psql -U "$POSTGRES_USER" -d "$POSTGRES_DB" -f /docker-entrypoint-initdb.d/rows/tea\r\n',
    "init/rows/tea": "INSERT INTO orders VALUES ('tea')",
    "db.py": """
        import os, subprocess
        def sql(text):
            return subprocess.check_output(["psql", os.environ["DATABASE_URL"], "-Atqc", text], text=True).strip()
    """,
    "migrate.py": """
        import glob, db
        for name in sorted(glob.glob("steps/*.sql")):
            if name not in db.sql("SELECT name FROM migrations"):
                db.sql(open(name).read() + f"; INSERT INTO migrations VALUES ('{name}')")
    """,
    "app.py": "import db, time; print('orders', db.sql('SELECT count(*) FROM orders')); time.sleep(600)",
    "rqworker.py": "job = 'job-7'\ndef work(job):\n    print('working', flush=True)\n    1 / 0\nwork(job)",
}
NOTES = """
    import sqlite3, sys
    db = sqlite3.connect(sys.argv[1])
    db.executescript("PRAGMA journal_mode = WAL; CREATE TABLE IF NOT EXISTS notes (text); INSERT INTO notes VALUES (1)")
"""


def rows(session, query, **more):
    return session.call("query_database", query=query, **more).data["rows"]


def counts(session, names, fork=None):
    """Of the notes in each of these SQLite files, in the session or its fork."""
    where, query = fork or session.id, "SELECT count(*) FROM notes"
    return [session.api.call(where, "query_database", service=name, query=query).data["rows"][0][0] for name in names]


def vault_bytes(machine, session):
    return sum(path.stat().st_size for path in (machine.data / "vaults" / session.id).rglob("*") if path.is_file())


@pytest.fixture
def shop(start):
    return start(SHOP, "--shell", "--write", ".")


def test_the_app_finds_its_services_by_their_names_and_its_worker_runs(start):
    makes_its_own = {"init/0.sql": "CREATE USER ann; CREATE DATABASE reports OWNER ann;"}
    urls = ["-e", "REPORTS_URL=postgresql://ann@db/reports", "-e", "AUDIT_URL=postgresql://bo@db/audit"]
    session = start(SHOP | makes_its_own, "--shell", "-e", "DB_NAME=other", *urls, ".")
    assert session.lines() == ["orders 1"]
    assert session.sh("for url in $REPORTS_URL $AUDIT_URL; do psql $url -Atc 'SELECT user'; done") == "ann\nbo\n"
    assert session.sh("psql -p 5433 -Atc 'SELECT current_database()'; redis-cli -h cache ping") == "other\nPONG\n"
    assert session.sh("getent hosts example.invalid || echo none") == "none\n"
    session.printed("[worker] working")
    session.printed("worker exited with code 1", "error")
    assert "job = 'job-7'" in session.text("get_crashes", id=1)
    assert "postgresql other.orders: 1 rows" in session.text("query_database")
    assert session.text("query_database", query="SELECT generate_series(1, 100000)").endswith(
        "100\n[The first 100 rows. Narrow the query for others.]"
    )
    assert rows(session, "SELECT NULL, ''") == [["NULL", ""]]
    with pytest.raises(Problem, match="statement timeout"):
        session.call("query_database", query="SELECT pg_sleep(60)")
    assert "ready to accept connections" in session.machine.run("services", session.id, "--log", "postgresql").stdout


def test_a_service_that_was_found_by_its_driver_stays_for_another_command(start):
    app = "import flask, redis\napp = flask.Flask(__name__)"
    session = start({"requirements.txt": "flask\nredis", "app.py": app}, "--shell", ".")
    session.sh("redis-cli set kept 7")
    session.call("run_app", command="redis-cli get kept")
    assert session.exited()["exit_code"] == 0 and session.lines()[-1] == "7"


def test_a_script_in_between_does_not_lead_the_app_to_another_server(start):
    app = "import os; print(os.environ.get('REDIS_URL', 'in memory'))"
    files = {"requirements.txt": "redis", "compose.yaml": "services: {cache: {image: redis}}", "repro.py": app}
    session = start(files | {"Procfile": "web: python repro.py"}, "--shell", ".")
    session.printed("in memory", "stdout")
    for path in ("repro.py", "."):
        assert "in memory" in session.text("run_app", path=path, wait=60_000)
        assert session.sh("redis-cli ping") == "PONG\n"


def test_a_dropped_table_comes_back_and_unchanged_data_costs_nothing(machine, shop):
    shop.sh("psql -c 'ALTER SYSTEM SET autovacuum = off' -c 'SELECT pg_reload_conf()'")  # it would change the data
    shop.sh('psql -c "INSERT INTO orders SELECT md5(n::text) FROM generate_series(1, 200000) n"; redis-cli set a 1')
    shop.sh("psql -c VACUUM")
    shop.call("checkpoint", name="full")
    size = vault_bytes(machine, shop)
    shop.call("checkpoint")
    assert vault_bytes(machine, shop) - size < 1 << 19 < size // 10  # the server's own clock is among its files
    scans = "psql -Atc \"SELECT seq_scan FROM pg_stat_user_tables WHERE relname = 'orders'\""
    before = shop.sh(scans)
    assert "+200000 rows" in shop.text("get_changes") and shop.sh(scans) == before
    shop.sh("psql -c 'DROP TABLE orders'; redis-cli flushall; echo new > file")
    assert "postgresql shop.orders: dropped, with 1 rows" in shop.text("get_changes")
    undo = shop.call("rollback", name="full").data["undo"]["number"]
    assert (rows(shop, "SELECT count(*) FROM orders"), rows(shop, "get a", service="cache")) == (
        [["200001"]],
        [['"1"']],
    )
    assert "postgresql shop.orders: +200000 rows, now 200001" in shop.text("get_changes")
    shop.call("rollback", name=str(undo))
    assert shop.sh("cat file; psql -Atc \"SELECT to_regclass('orders')\"") == "new\n\n"


def test_a_large_table_is_written_while_the_undo_is_saved_and_is_no_part_of_it(shop):
    shop.sh("psql -c \"CREATE TABLE wide AS SELECT n, repeat('x', 1000) FROM generate_series(1, 60000) n\"")
    shop.call("checkpoint", name="wide")
    file = shop.sh("psql -Atc \"SELECT pg_relation_filepath('wide')\"").strip()
    shop.sh("psql -c 'DROP TABLE wide'")
    undo = shop.call("rollback", name="wide").data["undo"]["number"]
    assert rows(shop, "SELECT count(*), sum(n) FROM wide") == [["60000", "1800030000"]]
    shop.call("rollback", name=str(undo))
    assert shop.sh(f"find /sandbox/data* -path '*/{file}' -size +0") == ""


def test_a_migration_is_proved_from_the_data_before_it_and_the_sessions_own_stays(shop):
    shop.sh("psql -c \"INSERT INTO orders VALUES ('jam')\"")
    shop.call("write_file", path="steps/1.sql", content="ALTER TABLE orders ADD price int DEFAULT 3")
    shop.call("restart_process", wait=60_000)
    assert rows(shop, "SELECT sum(price) FROM orders") == [["6"]]
    command = "psql -Atc 'SELECT count(*) FROM orders'"
    command += " -c 'SELECT sum(price) FROM orders' -c 'DELETE FROM orders' -v ON_ERROR_STOP=1"
    proof = shop.call("prove_fix", command=command).data
    assert (proof["verdict"], proof["before"]["output"][:2], proof["after"]["output"]) == (
        "PROVEN",
        "2\n",
        "2\n6\nDELETE 2",
    )
    assert rows(shop, "SELECT sum(price) FROM orders") == [["6"]]

    shop.call("write_file", path="steps/2.sql", content="ALTER TABLE nothing ADD x int")
    assert 'relation "nothing" does not exist' in shop.text("restart_process", wait=60_000)
    assert rows(shop, "SELECT count(*) FROM orders") == [["2"]]
    broken = shop.text("prove_fix", command="cat */*.sql | grep price")
    assert broken.startswith("NOT FIXED: The changes break a step that the baseline gets through. The data was not")


def test_rows_made_before_a_migration_in_the_shell_are_in_its_proof(shop):
    shop.sh("psql -c \"INSERT INTO orders VALUES ('jam')\"")
    shop.call("write_file", path="steps/1.sql", content="ALTER TABLE orders ADD price int DEFAULT 3")
    shop.sh("python migrate.py")
    proof = shop.call("prove_fix", command="psql -Atc 'SELECT sum(price) FROM orders'").data
    assert (proof["verdict"], proof["after"]["output"]) == ("PROVEN", "6")


def test_the_next_session_starts_with_the_services_although_the_last_was_removed(machine):
    first, api = machine.start(SHOP, "."), machine.api()
    asked = api.get(f"/sessions/{first.id}")
    api.request("DELETE", f"/sessions/{first.id}")
    second = api.post("/sessions", {"project": asked["project"], "launch": asked["launch"] | {"additions": []}})
    api.request("DELETE", f"/sessions/{second['id']}")
    assert (second["language"], second["launch"]["additions"]) == ("python", ["postgresql@16", "redis@7"])


def test_a_seed_is_loaded_before_the_app_and_a_damaged_one_leaves_a_usable_session(machine, start, tmp_path):
    (dump := tmp_path / "shop.sql").write_text(
        "\ufeffINSERT INTO orders VALUES ('é');\r\nALTER TABLE orders OWNER TO someone;\r\n", newline=""
    )
    assert start(SHOP, "--seed", dump, ".").lines() == ["orders 2"]
    dump.write_text("INSERT INTO orders VALUES ('a');\nINSERT INTO nothing VALUES (1);")
    done = machine.run("--detach", "--json", "--seed", dump, ".", cwd=machine.project(SHOP))
    assert done.returncode and "shop.sql was not loaded" in done.stderr and '"nothing" does not exist' in done.stderr
    session = json.loads(done.stdout)["id"]
    assert machine.api().call(session, "query_database", query="SELECT * FROM orders").data["rows"] == [["tea"]]
    machine.api().request("DELETE", f"/sessions/{session}")


def test_data_outlives_a_kill_during_a_checkpoint_a_backup_and_a_lost_volume(tmp_path):
    need("docker")
    with closing(Machine(tmp_path / "one")) as machine, closing(Machine(tmp_path / "two")) as other:
        session = machine.start(SHOP, "--shell", "--write", ".")
        session.call("checkpoint", name="whole")
        session.sh(
            "psql -c 'INSERT INTO orders SELECT md5(n::text) FROM generate_series(1, 1000000) n'", timeout=300_000
        )
        with ThreadPoolExecutor() as threads, suppress(Problem):
            cut_short = threads.submit(session.call, "checkpoint")
            eventually(lambda: cut_short.done() or "T" in session.sh("ps -o stat= -C postgres"))
            os.kill(json.loads((machine.data / "server.json").read_text())["pid"], signal.SIGKILL)
        machine.run("server", "start", check=True)
        session.api = machine.api()
        assert rows(session, "SELECT count(*) FROM orders") == [["1000001"]]
        session.call("rollback", name="whole")
        session.sh("psql -c \"INSERT INTO orders VALUES ('jam')\"")

        machine.run("server", "backup", tmp_path / "backup.tar.gz", check=True)
        other.run("server", "restore", tmp_path / "backup.tar.gz", check=True)
        other.run("server", "start", check=True)
        found = other.api().call(session.id, "query_database", query="SELECT * FROM orders").data["rows"]
        assert found == [["tea"], ["jam"]]

        machine.run("stop", session.id, check=True)
        with closing(sqlite3.connect(machine.data / "reflexbox.db")) as db:
            [(sandbox,)] = db.execute("SELECT sandbox_id FROM sessions")
        docker.from_env().volumes.get(docker_name(sandbox)).remove()
        assert session.call("restart_process", wait=60_000).text.count("orders 2") == 1


def test_a_baseline_that_passes_on_the_sessions_new_data_says_so(machine, start):
    session = start({"note.py": NOTES, "app.py": ""}, "--shell", "--write", "app.py")
    eventually((machine.data / "vaults" / session.id / "refs/marks/first-data").exists)
    session.sh("echo pass > app.py")
    assert "session's data" not in session.text("prove_fix", command="true")
    session.sh("python3 note.py app.db")
    assert "Both sides began with the session's data" in session.text("prove_fix", command="test -e app.db")


def test_a_proof_after_a_rollback_starts_from_the_data_that_came_back(start):
    session = start({"note.py": NOTES, "app.py": ""}, "--shell", "--write", "app.py")
    session.sh("python3 note.py app.db; echo pass > app.py")
    session.call("checkpoint", name="one")
    session.sh("python3 note.py app.db")
    session.call("rollback", name="one")
    count = """python3 -c 'import sqlite3; print(*sqlite3.connect("app.db").execute("SELECT count(*) FROM notes"))'"""
    assert session.call("prove_fix", command=count).data["before"]["output"] == "(1,)"


def test_sqlite_files_outside_the_workspace_are_data_too(start):
    session = start({"note.py": NOTES, "app.py": ""}, "--shell", "--write", "app.py")
    names = ("/tmp/app.db", "$HOME/.local/share/app/notes.sqlite3")

    add = f"mkdir -p ~/.local/share/app; for name in {' '.join(names)}; do python3 note.py $name; done"
    session.sh(add)
    session.call("checkpoint", name="one")
    session.sh(f"{add}; cp /tmp/app.db /tmp/copy.db")
    assert "$TMP/app.db notes: 2 rows" in session.text("query_database")
    fork = session.api.post(f"/sessions/{session.id}/fork")["id"]
    session.call("rollback", name="one")
    assert (counts(session, names), counts(session, names, fork)) == (["1", "1"], ["2", "2"])
    assert rows(session, "SELECT count(*) FROM notes", service="/tmp/copy.db") == [["2"]]
    assert not session.call("get_changes").data["files"]
    session.sh("python3 note.py own.db")
    assert session.call("query_database", query="SELECT * FROM notes").data["service"] == "own.db"
    with pytest.raises(Problem, match=r"(?s)no such table.*names another: own.db, \$HOME"):
        session.call("query_database", query="SELECT * FROM orders")
    session.api.request("DELETE", f"/sessions/{fork}")


@pytest.mark.parametrize("runtime", ["docker", "local"])
def test_sqlite_files_are_data_whether_ignored_tracked_or_new(machine, start, runtime):
    folder = machine.project({"note.py": NOTES, ".gitignore": "var/", "app.py": ""})
    with closing(sqlite3.connect(folder / "tracked.db")) as db:
        db.execute("CREATE TABLE notes (text)")
    original, names = (folder / "tracked.db").read_bytes(), ("tracked.db", "var/ignored.sqlite3", "new.db")
    session = start(folder, "--shell", "--write", "--runtime", runtime, "app.py")
    eventually((machine.data / "vaults" / session.id / "refs/marks/first-data").exists)

    add = f"mkdir -p var; for name in {' '.join(names)}; do python3 note.py $name; done"
    session.sh(add)
    session.call("checkpoint", name="one")
    session.sh(f"{add}; python3 note.py later.db; echo edit > app.py")
    changes = session.call("get_changes").data
    assert [file["path"] for file in changes["files"]] == ["app.py"]
    assert {(each["service"], each["after"]) for each in changes["tables"]} == {
        ("later.db", 1),
        *((n, 2) for n in names),
    }
    for query in ("DELETE FROM notes", "ATTACH 'other.db' AS other", "VACUUM INTO 'other.db'", "PRAGMA query_only = 0"):
        with pytest.raises(Problem):
            session.call("query_database", query=query, service="new.db")
    machine.run("apply", session.id, "--yes", check=True)
    assert ((folder / "tracked.db").read_bytes(), (folder / "new.db").exists()) == (original, False)

    assert rows(session, "SELECT NULL, ''", service="new.db") == [["NULL", ""]]
    fork = session.api.post(f"/sessions/{session.id}/fork")["id"]
    session.call("rollback", name="one")
    assert (counts(session, names), counts(session, names, fork), session.sh("ls *.db")) == (
        ["1"] * 3,
        ["2"] * 3,
        "new.db\ntracked.db\n",
    )
    session.api.request("DELETE", f"/sessions/{fork}")
    session.call("rollback", name="baseline")
    assert (session.sh("ls *.db"), rows(session, "SELECT count(*) FROM notes")) == ("tracked.db\n", [["0"]])
    assert session.call("get_changes").data["files"] == []


def test_spares_hold_created_services_and_for_its_forks_alone_a_forked_sessions_data(tmp_path):
    need("docker")
    with closing(Machine(tmp_path, REFLEXBOX_WARM_SANDBOXES="1")) as machine:

        def ask(query):
            with closing(sqlite3.connect(machine.data / "reflexbox.db")) as db:
                return [name for (name,) in db.execute(query)]

        def spares(test):
            containers = docker.from_env().containers
            ready = ask("SELECT sandbox_id FROM spares WHERE ready")
            return [name for name in ready if not containers.get(docker_name(name)).exec_run(test).exit_code]

        def fork():
            made = first.api.post(f"/sessions/{first.id}/fork")["id"]
            items = first.api.call(made, "query_database", query="TABLE orders").data["rows"]
            return items, *ask(f"SELECT sandbox_id FROM sessions WHERE id = '{made}'")

        created, filled = "test -e /sandbox/data/postgresql-16/PG_VERSION", "grep -rq marmalade /sandbox/data"
        first = machine.start(SHOP, "--shell", ".")
        first.sh("psql -c \"INSERT INTO orders VALUES ('marmalade')\"")
        first.sh("psql -c \"CREATE TABLE bulk AS SELECT repeat('x', 1000) FROM generate_series(1, 40000)\"")
        [plain] = eventually(lambda: spares(created))
        assert fork() == ([["tea"], ["marmalade"]], plain)

        [holding] = eventually(lambda: spares(filled))
        eventually(lambda: len(spares(created)) == 2)
        assert machine.start(first.folder, "--shell", ".").lines() == ["orders 1"]
        first.sh("psql -c \"UPDATE orders SET item = 'jam' WHERE item = 'tea'\"")
        assert fork() == ([["marmalade"], ["jam"]], holding)

        [left] = eventually(lambda: spares(filled))
        first.api.request("DELETE", f"/sessions/{first.id}")
        eventually(lambda: left not in ask("SELECT sandbox_id FROM spares"))


def test_a_full_disk_gives_the_cause_and_a_usable_session(tmp_path):
    need("docker")
    with closing(Machine(tmp_path, REFLEXBOX_DISK_MB="120")) as machine:
        session = machine.start(SHOP, "--shell", "--write", ".")
        fill = "psql -c 'INSERT INTO orders SELECT md5(n::text) FROM generate_series(1, 5000000) n'"
        assert session.call("exec_shell", command=fill, timeout=300_000).data["exit_code"]
        session.printed("over its disk limit", "error")
        assert session.call("rollback", name="baseline").data["data"], session.lines("error")
        assert rows(session, "SELECT count(*) FROM orders") == [["1"]]


def test_a_server_that_has_just_died_is_saved_whole_and_waited_for(shop):
    """Its next start deletes its temporary files, which takes a copy that is under way by surprise."""
    shop.sh("""cd "$(psql -Atc 'SHOW data_directory')" && mkdir -p base/pgsql_tmp
        truncate -s 20M base/pgsql_tmp/pgsql_tmp{1..45} && pkill -9 -x postgres""")
    assert shop.call("checkpoint", name="dead").data["data"], shop.lines("error")
    assert rows(shop, "SELECT count(*) FROM orders") == [["1"]]


def test_a_rollback_says_that_it_leaves_data_which_is_too_large_to_save(new_machine):
    machine = new_machine(REFLEXBOX_MAX_DATA_MB="1")
    session = machine.start({"note.py": NOTES, "app.py": ""}, "--shell", "--write", "--runtime", "local", "app.py")
    session.sh("python3 note.py new.db")
    session.call("checkpoint", name="small")
    grow = "db = __import__('sqlite3').connect('new.db'); db.execute('INSERT INTO notes VALUES (zeroblob(2e6))')"
    session.sh(f'python3 -c "{grow}; db.commit()"')
    assert "The databases are not rolled back" in session.text("rollback", name="small")
    assert rows(session, "SELECT count(*) FROM notes") == [["2"]]


def test_a_policy_refuses_a_service_that_is_asked_for_and_leaves_out_one_that_is_found(tmp_path):
    need("docker")
    with closing(Machine(tmp_path, REFLEXBOX_MEMBER_SERVICES="none")) as machine:
        machine.run("server", "start", check=True)
        db = Database(sqlite_url(machine.data))
        with db.transaction() as sql:
            sql.add(UserRow(id="ann", name="ann"))
        member = Client(machine.api().url, Auth(db, "unused").issue("ann"))
        with pytest.raises(Problem, match=r"may not use --service redis.*REFLEXBOX_MEMBER_SERVICES"):
            member.post("/sessions", {"launch": {"services": ["redis"]}})
        session = member.post("/sessions", {"launch": {"entry": "."}})["id"]
        packed = archive({"compose.yaml": b"services: {db: {image: postgres}}", "app.py": b""})
        member.request("PUT", f"/sessions/{session}/workspace", content=packed)
        assert "REFLEXBOX_MEMBER_SERVICES forbids it" in member.call(session, "get_output_logs").text
        assert member.get(f"/sessions/{session}/services")["services"] == []
        member.request("PATCH", f"/sessions/{session}", json={"launch": {"entry": ".", "services": ["redis"]}})
        with pytest.raises(Problem, match="may not use --service redis"):
            member.call(session, "restart_process")


def test_the_local_runtime_names_what_it_cannot_run_and_gives_no_way_to_it(start):
    session = start(SHOP, "--shell", "--runtime", "local", "--command", "true")
    session.printed("--runtime local runs no services, so postgresql@16, redis@7", "system")
    assert session.sh("echo ${DATABASE_URL:-none}") == "none\n"
