"""SQLite says only that the database is locked, and not by whom."""

import pytest

from tests.support.diagnoses import places

SHOP = """
    import sqlite3, sys, tempfile, threading
    path = tempfile.mktemp()
    def connect():
        return sqlite3.connect(path, timeout=float(sys.argv[2]), check_same_thread=False)
    audit = connect()
    audit.executescript("CREATE TABLE log (line); CREATE TABLE stock (n); INSERT INTO stock VALUES (1), (2), (3)")
    def written():
        audit.execute("INSERT INTO log VALUES (?)", ["sold"])
    def read():
        return audit.execute("SELECT n FROM stock")
    def sell():
        with connect() as shop:
            shop.execute("UPDATE stock SET n = n - 1")
            shop.commit()
    kept = globals()[sys.argv[1]]()
    threading.Thread(target=sell).start() if sys.argv[3:] else sell()
"""
BOTH = SHOP.replace("    kept =", "    rows = connect().execute('SELECT n FROM stock')\n    kept =")
MAPPED = """
    import sqlalchemy, tempfile
    engine = sqlalchemy.create_engine("sqlite:///" + tempfile.mktemp(), connect_args={"timeout": 0.1})
    holder, waiter = engine.connect(), engine.connect()
    waiter.exec_driver_sql("CREATE TABLE log (line)")
    waiter.exec_driver_sql("INSERT INTO log VALUES ('first')")
    waiter.commit()
    holder.exec_driver_sql("INSERT INTO log VALUES ('second')")
    waiter.exec_driver_sql("DELETE FROM log")
"""


@pytest.fixture(scope="module")
def python(start_shared):
    files = {"shop.py": SHOP, "both.py": BOTH, "mapped.py": MAPPED, "requirements.txt": "sqlalchemy", "main.py": ""}
    return start_shared(files, "--shell", "main.py")


@pytest.mark.parametrize(
    ("script", "other"),
    [
        ("shop.py written 0.1", "in a transaction after) = 'INSERT INTO log VALUES (?)'"),
        ("shop.py read 0.1", "left with unread rows after) = 'SELECT n FROM stock'"),
        ("both.py written 0.1", "in a transaction after) = 'INSERT INTO log VALUES (?)'"),
        ("mapped.py", "in a transaction after) = \"INSERT INTO log VALUES ('second')\""),
    ],
)
def test_the_error_names_the_other_connection_and_not_its_own(python, script, other):
    text = python.text("exec_shell", command=f"python {script}")
    assert f"(another connection is {other}" in text and text.count("(another connection") == 1


@pytest.mark.parametrize(("holder", "line"), [("written", 8), ("read", 10)])
def test_a_wait_names_the_statement_that_has_the_lock(python, holder, line):
    found = python.call("diagnose", symptom="stuck", command=f"python shop.py {holder} 60 threaded", seconds=2).data
    assert found["finding"].startswith("Database lock: a statement waits for a connection that is")
    assert f"shop.py:{line}" in places(found)[:2]


def test_a_main_thread_that_cannot_answer_is_still_known_to_wait_for_it(python):
    found = python.call("exec_shell", command="python shop.py written 60", timeout=2000).data["evidence"]
    assert found["finding"] == "Waiting: thread MainThread waits for SQLite's lock at shop.py:13."
