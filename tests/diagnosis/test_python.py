"""Python apps, tests and scripts that hang, crawl, grow and fail."""

import json
import re

import pytest

from reflexbox.errors import Problem
from reflexbox.orchestrator.tools.waiting import NEXT_PORT_SECONDS
from tests.support.diagnoses import places
from tests.support.machine import START_MS

PROJECT = {
    "app.py": """
        import sqlite3, threading, time
        from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
        import traceback

        kept, gate = [], threading.Lock()

        def price(name):
            if name == "free":
                return None
            return len(name)

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                status, (action, _, name) = 200, self.path[1:].partition("/")
                try:
                    getattr(self, action)(name)
                except Exception:
                    status = 500
                    traceback.print_exc()
                self.send_response(status)
                self.end_headers()

            def double(self, name):
                return 2 * price(name)

            def keep(self, name):
                page = name * 100_000
                kept.append(page)

            def query(self, name):
                base = sqlite3.connect(":memory:")
                for number in range(40):
                    text = "SELECT ?"
                    base.execute(text, [number])
                    time.sleep(0.01)

        time.sleep(1)
        ThreadingHTTPServer(("127.0.0.1", 8000), Handler).serve_forever()
    """,
    "locks.py": """
        import threading
        stock, ledger, both = threading.Lock(), threading.Lock(), threading.Barrier(2)
        def sell():
            with stock:
                both.wait()
                with ledger:
                    pass
        def refund():
            with ledger:
                both.wait()
                with stock:
                    pass
        threading.Thread(target=sell).start()
        threading.Thread(target=refund).start()
    """,
    "tasks.py": """
        import asyncio
        async def feed(ready):
            rows = {}
            rows["first"]
            ready.set()
        async def main():
            ready = asyncio.Event()
            task = asyncio.create_task(feed(ready))
            await ready.wait()
        asyncio.run(main())
    """,
    "slots.py": """
        import asyncio, contextlib
        slots = asyncio.Semaphore()
        @contextlib.asynccontextmanager
        async def slot():
            await slots.acquire()
            yield
            slots.release()
        async def main():
            for text in "a1":
                with contextlib.suppress(ValueError):
                    async with slot():
                        int(text)
        asyncio.run(main())
    """,
    "mixed.py": """
        import asyncio, threading
        lock = threading.Lock()
        async def save():
            with lock:
                await asyncio.sleep(0)
        async def main():
            await asyncio.gather(save(), save())
        asyncio.run(main())
    """,
    "native.py": """
        import hashlib
        hashlib.pbkdf2_hmac("sha256", b"a", b"b", 2**31 - 1)
    """,
    "scan.py": """
        def allowed(names, banned):
            found = []
            for name in names:
                if name not in banned:
                    found.append(name)
        allowed(range(18_000), list(range(-18_000, 0)))
    """,
    "rates.py": """
        def rate(tier):
            if tier == "gold":
                return 2
            try:
                return int(tier)
            except ValueError:
                return 1
    """,
    "test_rates.py": """
        import unittest
        from rates import rate
        class Rates(unittest.TestCase):
            def test_gold(self):
                self.assertEqual(rate("gold"), 2)
            def test_numbers(self):
                tier, password = "3x", "hunter" + "222"
                self.assertEqual(rate(tier), 3)
    """,
}


@pytest.fixture(scope="module")
def shop(start_shared):
    return start_shared(PROJECT, "--shell", "app.py")


def test_a_request_waits_for_its_port_and_a_500_comes_with_its_crash(shop):
    shop.call("restart_process", wait=0)
    reply = shop.call("http_request", url="/double/free")
    assert reply.data["status"] == 500
    assert "It fails with TypeError" in reply.text and "name = 'free'" in reply.text
    assert shop.call("http_request", url="/double/tea").data["evidence"] is None


def test_a_request_waits_for_the_first_port_of_an_app_that_is_slow_to_load(start):
    app = f"import time, http.server as h; time.sleep({NEXT_PORT_SECONDS + 1}); h.test(h.SimpleHTTPRequestHandler)"
    assert start({"app.py": app}, "app.py").call("http_request", timeout=100_000).data["status"] == 200


def test_a_command_comes_with_the_crash_that_the_app_had_meanwhile(shop):
    shop.call("wait_for", port=8000)
    reply = shop.text("exec_shell", command="curl -s localhost:8000/double/free")
    assert re.search(r"Meanwhile the app had crash \d+. It fails with TypeError", reply) and "name = 'free'" in reply
    assert shop.call("exec_shell", command="curl -s localhost:8000/double/tea").data["evidence"] is None


def test_a_failed_test_comes_with_its_locals_even_through_a_pipe(shop):
    before = shop.call("get_crashes").data["crashes"]
    reply = shop.call("exec_shell", command="python -m unittest 2>&1 | tail -3")
    assert places(reply.data["evidence"]) == ["test_rates.py:8"]
    assert "tier = '3x'" in reply.text and "hunter222" not in json.dumps(reply.data)
    assert shop.call("get_crashes").data["crashes"] == before


def test_a_command_that_sets_its_own_path_keeps_both_it_and_the_probe(shop):
    assert "tier = '3x'" in shop.text("exec_shell", command="PYTHONPATH=. python -P -m unittest test_rates")
    assert "probes" not in shop.sh("PYTHONPATH=. python -c 'import sys; print(sys.path)'")
    assert shop.sh("""python -Ic 'import sys; print("sitecustomize" in sys.modules)'""") == "False\n"


def test_what_a_command_that_succeeds_has_logged_is_evidence_only_if_it_is_said_to_fail(shop):
    command = "python -c 'import logging, rates\ntry: rates.rate(None)\nexcept TypeError: logging.exception(1)'"
    assert shop.call("exec_shell", command=command).data["evidence"] is None
    assert shop.call("diagnose", symptom="fails", command=command).data["finding"].startswith("It fails with TypeError")


def test_a_timeout_names_the_deadlock_after_the_main_script_has_ended(shop):
    found = shop.call("exec_shell", command="python locks.py", timeout=START_MS).data["evidence"]
    links = {"sell holds `stock` and waits for `ledger`", "refund holds `ledger` and waits for `stock`"}
    assert set(found["finding"].removeprefix("Deadlock: ").rstrip(".").split("; ")) == links
    assert set(places(found)[:2]) == {"locks.py:6", "locks.py:11"}


def test_a_wait_is_traced_to_the_task_that_died(shop):
    reply = shop.call("diagnose", symptom="stuck", command="python tasks.py", seconds=2)
    assert places(reply.data) == ["tasks.py:4", "tasks.py:5", "tasks.py:9", "tasks.py:10"]
    assert "Died earlier: KeyError" in reply.text


def test_a_wait_inside_a_generator_is_traced_to_the_error_that_was_caught(shop):
    reply = shop.call("diagnose", symptom="stuck", command="python slots.py", seconds=1.5)
    assert places(reply.data)[:2] == ["slots.py:6", "slots.py:12"]
    assert "raised ValueError" in reply.text and "waits for `slots` (Semaphore) at slots.py:5" in reply.text


def test_a_task_that_holds_what_its_own_thread_waits_for_is_a_deadlock(shop):
    finding = shop.call("diagnose", symptom="stuck", command="python mixed.py", seconds=2).data["finding"]
    assert finding == "Deadlock: save waits for `lock`; save holds `lock` and waits for its event loop."


def test_a_native_call_that_never_returns_is_read_from_outside(shop):
    reply = shop.call("diagnose", symptom="stuck", command="python native.py", seconds=1.5)
    assert re.match(r"Busy: thread \w+ is computing at native.py:2", reply.text)
    assert "py-spy" in reply.data["unseen"][0]


def test_a_slow_request_shows_its_waiting_and_its_repeated_query(shop):
    shop.call("wait_for", port=8000)
    reply = shop.call("diagnose", symptom="slow", command="curl -s localhost:8000/query/")
    assert "waiting at app.py:35" in reply.data["finding"]
    assert "runs one query 40 times" in reply.text


def test_a_line_with_no_call_gets_its_own_time(shop):
    assert places(shop.call("diagnose", symptom="slow", command="python scan.py").data)[0] == "scan.py:4"


def test_growth_is_traced_to_the_name_that_keeps_it(shop):
    shop.call("wait_for", port=8000)
    reply = shop.call("diagnose", symptom="growing", command="curl -s 'localhost:8000/keep/[10-29]'")
    assert places(reply.data)[:2] == ["app.py:28", "app.py:27"]
    assert "`__main__.kept` (list) keeps 20 new str, 4.0 MB." in reply.text
    assert shop.text("diagnose", symptom="growing", seconds=0.2).startswith("Nothing grew")


def test_failing_tests_are_set_against_passing_ones(shop):
    reply = shop.call("diagnose", symptom="fails", command="python -m unittest")
    assert places(reply.data)[:2] == ["rates.py:5", "rates.py:7"] and "test_rates.py:8" in places(reply.data)
    assert "swallowed: ValueError" in reply.text and "Compared 1 failing with 1 passing run." in reply.text


def test_a_failing_request_is_set_against_a_passing_one(shop):
    shop.call("wait_for", port=8000)
    curl = "curl -s localhost:8000/double/"
    reply = shop.call("diagnose", symptom="fails", command=f"{curl}free", passing=f"{curl}tea")
    assert places(reply.data)[:2] == ["app.py:24", "app.py:9"]


def test_the_command_line_saves_the_samples(shop, tmp_path):
    saved = tmp_path / "samples.json"
    words = ("stuck", "--seconds", 2, "--save", saved, "--", "python", "locks.py")
    assert shop.machine.run("diagnose", shop.id, *words, check=True).stdout.startswith("Deadlock:")
    waiters = json.loads(saved.read_text())["waiters"]
    assert {each["frames"][0]["function"] for each in waiters} >= {"sell", "refund"}
    assert "Name a symptom" in shop.machine.run("diagnose", "broken").stderr
    with pytest.raises(Problem, match="There is no diagnosis 999"):
        shop.api.get(f"/sessions/{shop.id}/diagnoses/999")


def test_a_proof_shows_the_locals_of_its_failure(shop):
    assert "tier = '3x'" in shop.text("prove_fix", command="python -m unittest")


def test_a_database_lock_is_traced_to_the_statement_that_holds_it(start):
    source = """
        import subprocess, time
        subprocess.run(["psql", "-c", "CREATE TABLE stock AS SELECT 1 AS left_over"])
        open_one = subprocess.Popen(["psql"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        print("BEGIN; UPDATE stock SET left_over = 0;", file=open_one.stdin, flush=True)
        print(open_one.stdout.readline(), open_one.stdout.readline())
        time.sleep(3600)
    """
    session = start({"app.py": source}, "--shell", "--service", "postgresql", "app.py")
    session.printed("UPDATE 1")
    reply = session.call("diagnose", symptom="stuck", command="psql -c 'DELETE FROM stock'", seconds=2)
    assert reply.text.startswith(
        "Database lock: `DELETE FROM stock` waits for a connection that is idle in transaction after `UPDATE stock"
    )
    assert "app.py:4" in places(reply.data)


@pytest.mark.rare_service
@pytest.mark.parametrize("waiting", ["DELETE FROM stock", "ALTER TABLE stock ADD price INT"])
def test_mysql_shows_the_locks_of_rows_and_of_tables(start, waiting):
    source = """
        import subprocess, time
        subprocess.run(["mysql", "app", "-e", "CREATE TABLE stock AS SELECT 1 AS left_over"])
        open_one = subprocess.Popen(["mysql", "-nvv", "app"], stdin=subprocess.PIPE, text=True)
        print("BEGIN; UPDATE stock SET left_over = 0;", file=open_one.stdin, flush=True)
        time.sleep(3600)
    """
    session = start({"app.py": source}, "--shell", "--service", "mysql", "app.py")
    session.printed("Rows matched: 1")
    reply = session.call("diagnose", symptom="stuck", command=f"mysql app -e '{waiting}'", seconds=2)
    assert reply.text.startswith(
        f"Database lock: `{waiting}` waits for a connection that is idle in transaction after `UPDATE stock"
    )
    assert "app.py:4" in places(reply.data)


def test_the_app_needs_no_grant_and_a_command_does(start):
    session = start({"app.py": PROJECT["locks.py"]}, "app.py")
    assert session.text("diagnose", symptom="stuck", seconds=1).startswith("Deadlock:")
    with pytest.raises(Problem, match="needs the shell grant"):
        session.call("diagnose", symptom="stuck", command="true")
    with pytest.raises(Problem, match="`passing` goes with"):
        session.call("diagnose", symptom="slow", passing="true")
    session.call("stop_process")
    with pytest.raises(Problem, match="The app is not running"):
        session.call("diagnose", symptom="slow")


def test_a_thread_with_no_id_of_its_own_is_not_charged_the_main_threads_time(start):
    script = """
        import _thread, time
        while time.process_time() < 1:
            sum(range(1000))
        for _ in range(20):
            _thread.start_new_thread(lambda: time.sleep(0.03), ())
            time.sleep(0.06)
    """
    session = start({"brief.py": script, "a.py": ""}, "--shell", "a.py")
    number = session.call("diagnose", symptom="slow", command="python brief.py").data["id"]
    seen = session.api.get(f"/sessions/{session.id}/diagnoses/{number}")
    assert 0 < sum(each.get("cpu", 0) for each in seen["samples"]) / 1e6 <= 2 * seen["seconds"]  # of two threads


def test_the_probes_own_notes_are_no_growth(start):
    script = "kept = [bytes(3000) + b'%d' % n for n in range(30)]\n" + "x = 1\n" * 3000
    session = start({"long.py": script, "a.py": ""}, "--shell", "a.py")
    number = session.call("diagnose", symptom="growing", command="python long.py").data["id"]
    keepers = session.api.get(f"/sessions/{session.id}/diagnoses/{number}")["keepers"]
    assert [each["chain"] for each in keepers] == ["__main__.kept"]
