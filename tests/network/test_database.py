"""A FastAPI app with its real dependencies, and a real PostgreSQL on this machine."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.support.machine import free_port
from tests.support.needs import lacking

SHOP = {
    "requirements.txt": "fastapi\nuvicorn\npg8000\n",
    "shop.py": """
        import os

        from fastapi import FastAPI
        from pg8000.native import Connection

        database = Connection("shop", host="localhost", port=int(os.environ["PGPORT"]), database="postgres")
        app = FastAPI()


        @app.post("/orders", status_code=201)
        def order(wanted: dict):
            database.run("insert into orders values (:item)", item=wanted["item"])
            return [item for (item,) in database.run("select item from orders")]
    """,
}


@pytest.fixture
def postgres():
    """A cluster of the test's own: its port, and a function that runs SQL."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    programs, port = Path(found or lacking("PostgreSQL is not installed")).resolve().parent, free_port()
    user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root

    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *args):
            env = {"PGDATA": f"{folder}/data", "PGHOST": "127.0.0.1", "PGPORT": str(port), "PGUSER": "shop"}
            return subprocess.check_output([programs / program, *args], cwd=folder, env=env, user=user, text=True)

        run("initdb", "--no-sync", "--auth=trust", "--username=shop", "--encoding=UTF8")
        run("pg_ctl", "start", "--wait", "--log=log", f"--options=-h 127.0.0.1 -k {folder}")
        try:
            yield port, lambda sql: run("psql", "-At", "-d", "postgres", "-c", sql)
        finally:
            run("pg_ctl", "stop", "--mode=immediate")


def test_an_app_with_dependencies_uses_the_hosts_database(start, postgres):
    port, sql = postgres
    sql("create table orders (item text); insert into orders values ('from the host')")
    flags = ["--write", "--reach", f"localhost:{port}", "-e", f"PGPORT={port}"]
    session = start(SHOP, *flags, "--command", "uvicorn shop:app")
    assert session.text("wait_for", port=8000, timeout=120_000) == "Port 8000 is open."

    answer = session.call("http_request", url="/orders", method="POST", body={"item": "from the sandbox"}).data
    assert (answer["status"], json.loads(answer["body"])) == (201, ["from the host", "from the sandbox"])
    assert sql("select item from orders").splitlines() == ["from the host", "from the sandbox"]
