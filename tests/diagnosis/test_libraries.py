"""gevent, Werkzeug's debugger, pandas and native code, which each change how Python fails or what it shows."""

import re

import pytest

PROJECT = {
    "requirements.txt": "gevent\nflask\npandas\ntornado\ntrio",
    "green.py": """
        from gevent import monkey
        monkey.patch_all()
        import sys, threading, gevent

        stock, ledger = threading.Lock(), threading.Lock()
        def fetch(number):
            label = f"job-{number}"
            return {}[label]
        def move(first, second):
            with first:
                gevent.sleep(0.01)
                with second:
                    pass

        print("raised", repr(gevent.joinall([gevent.spawn(fetch, 7)])[0].exception))
        gevent.spawn(move, stock, ledger), gevent.spawn(move, ledger, stock)
        gevent.sleep(0.1)
        print("ended")
        gevent.sleep(3600 if sys.argv[1:] != ["once"] else 0)
    """,
    "web.py": """
        import flask, werkzeug.debug, werkzeug.test
        app = flask.Flask("web")
        app.debug = True
        app.get("/")(lambda: {}["page"])
        reply = werkzeug.test.Client(werkzeug.debug.DebuggedApplication(app)).get("/")
        print(reply.status, reply.text.count('class="frame"'))
    """,
    "nursery.py": """
        import trio
        async def deliver(parcel, ready):
            await ready.wait()
        async def main():
            async with trio.open_nursery() as nursery:
                nursery.start_soon(deliver, "books", trio.Event())
        trio.run(main)
    """,
    "yielding.py": """
        from tornado import gen, ioloop, queues
        @gen.coroutine
        def deliver(parcels):
            yield parcels.get()
        parcels = queues.Queue()
        ioloop.IOLoop.current().run_sync(lambda: deliver(parcels))
    """,
    "native.py": "import ctypes\ndef read_header(address):\n    return ctypes.string_at(address)\nread_header(0)",
    "table.py": """
        import pandas
        orders = pandas.DataFrame({"item": ["tea", "jam"], "cents": [250, 400]})
        totals = orders.groupby("item").cents.sum()
        totals.missing + orders.missing
    """,
}


@pytest.fixture(scope="module")
def shop(start_shared):
    return start_shared(PROJECT, "--shell", "--debug", "--command", "sleep 3600")


def test_a_greenlets_crash_and_a_deadlock_of_greenlets(shop):
    assert "label = 'job-7'" in shop.text("exec_shell", command="python green.py once")
    finding = shop.call("diagnose", symptom="stuck", command="python green.py", seconds=5).data["finding"]
    assert finding == "Deadlock: move holds `first` and waits for `second`, in each of 2."


@pytest.mark.parametrize("script", ["green.py once", "web.py"])
def test_the_hooks_change_nothing_that_is_printed(shop, script):
    said = (shop.sh(f"python {flag} {script} 2>&1") for flag in ("", "-E"))
    probed, plain = (re.sub(r"0x\w+|\d{4}-\S+Z", "", each) for each in said)
    assert "KeyError" in plain and probed == plain


def test_a_greenlet_stops_at_a_breakpoint(shop):
    breakpoints = [{"file": "green.py", "line": 8}]
    assert "label = 'job-7'" in shop.text(
        "exec_shell", command="python green.py once", breakpoints=breakpoints, timeout=600_000
    )


def test_a_table_is_shown_as_one(shop):
    shop.call("exec_shell", command="python table.py", breakpoints=[{"file": "table.py", "line": 3}], timeout=600_000)
    rows = shop.text("debug_evaluate", expression="orders[orders.cents > 300]").splitlines()
    assert [row.split() for row in rows[-4:-2]] == [["item", "cents"], ["1", "jam", "400"]]
    assert rows[-1].startswith("[1 rows x 2 columns] item: ") and rows[-1].endswith("cents: int64")


def test_a_table_among_the_locals_has_its_first_rows(shop):
    said = shop.text("exec_shell", command="python table.py")
    assert "orders = DataFrame(2 rows: item=['tea', 'jam'], cents=[250, 400])" in said
    assert "totals = Series(2 rows: index=['jam', 'tea'], cents=[400, 250])" in said


def test_a_native_crash_names_its_line(shop):
    finding = shop.call("diagnose", symptom="fails", command="python native.py").data["finding"]
    assert finding.startswith("It fails with Segmentation fault: in native code at native.py:3.")
    shop.call("run_app", path="native.py")
    shop.exited()
    assert "read_header" in shop.text("get_crashes")


def test_a_generator_that_tornado_runs_has_its_line(shop):
    found = shop.call("diagnose", symptom="stuck", command="python yielding.py", seconds=2).data
    assert "coroutine deliver waits for `parcels` (Queue) at yielding.py:4" in found["finding"]


def test_a_task_of_trios_has_its_line_and_locals(shop):
    reply = shop.call("diagnose", symptom="stuck", command="python nursery.py")
    assert "waits for `ready` (Event) at nursery.py:3" in reply.data["finding"] and "parcel = 'books'" in reply.text
