"""A fault that only PostgreSQL shows."""

import json
import os
import subprocess
import sys

from tests.support.fixing import SUBMIT, edit, fixer
from tests.support.forges import committed, git
from tests.support.model import call
from tests.support.needs import need
from tests.support.postgres import Postgres

PROJECT = {
    "orders.py": """
        import os, subprocess


        def sql(text):
            done = subprocess.run(["psql", os.environ["DATABASE_URL"], "-Atqc", text], capture_output=True, text=True)
            if done.returncode:
                raise RuntimeError(done.stderr.splitlines()[0])
            return done.stdout.split()


        def totals():
            return sql("SELECT item, sum(count) FROM orders ORDER BY item")
    """,
    "reflexbox.toml": 'test = "python3 -m unittest"\n',
    ".gitignore": "__pycache__\n",
}
TEST = """import unittest
import orders

class Totals(unittest.TestCase):
    def test_by_item(self):
        orders.sql("DROP TABLE IF EXISTS orders; CREATE TABLE orders (item text, count int)")
        orders.sql("INSERT INTO orders VALUES ('tea', 1), ('tea', 2)")
        self.assertEqual(orders.totals(), ["tea|3"])
"""
REPORT = """Traceback (most recent call last):
  File "/srv/orders.py", line 12, in totals
RuntimeError: ERROR:  column "orders.item" must appear in the GROUP BY clause or be used in an aggregate function
"""


def test_a_fix_that_needs_postgresql_holds_on_another_server_too(laptop, model):
    need("docker")
    project = committed(laptop.project(PROJECT))
    writing = call("write_file", path="test_orders.py", content=TEST)
    showing = call("submit_reproduction", command="python3 -m unittest", expect="GROUP BY")
    model.play(fixer([writing + showing], [edit("ORDER BY", "GROUP BY item ORDER BY", "orders.py") + SUBMIT]))
    options = ("--runtime", "docker", "--service", "postgresql", "--branch", "grouped", "--json")
    assert json.loads(laptop.run("fix", *options, input=REPORT, cwd=project, check=True).stdout)["state"] == "proven"

    with Postgres() as postgres:
        env = {"PATH": os.environ["PATH"], "DATABASE_URL": postgres.new_database()}
        argv = [sys.executable, "-B", "-m", "unittest"]
        git(project, "checkout", "grouped")
        assert b"Ran 1 test" in subprocess.run(argv, cwd=project, env=env, capture_output=True, check=True).stderr
        git(project, "checkout", "HEAD^", "--", "orders.py")
        assert b"GROUP BY clause" in subprocess.run(argv, cwd=project, env=env, capture_output=True).stderr
