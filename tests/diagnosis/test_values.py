"""A diagnosis has values that no traceback has: of calls that have returned, of queries, and of what is kept."""

import sys

import pytest

FILES = {
    "prices.py": """
        def rate(tier):
            percent = 0
            if tier == "gold":
                percent = 1
            return percent
        def total(cents, tiers):
            return sum(cents - cents * rate(tier) // 100 for tier in tiers)
        def api_token(user):
            return user + "-4f9c2e"
        def greeting(user, password, a, b, c):
            return "hunter22 of " + user
        def sort(items):
            ranked = sorted(items)
            return ranked
    """,
    "tickets.py": """
        import sqlite3
        db = sqlite3.connect(":memory:")
        db.executescript("CREATE TABLE tickets (id INTEGER PRIMARY KEY, team); INSERT INTO tickets VALUES (1, NULL)")
        def outside(team):
            query = "SELECT id FROM tickets WHERE team " + "!= ?"
            return db.execute(query, (team,)).fetchall()
    """,
    "test_shop.py": """
        import time, unittest, unittest.mock, weakref
        import prices, tickets
        class Item:
            pass
        class Shop(unittest.TestCase):
            def tearDown(self):
                prices.rate("late")
                tickets.db.execute(query := "SELECT 1")
            def test_plain(self):
                self.assertEqual(prices.total(1000, ["tin"]), 1000)
            def test_gold(self):
                self.assertEqual(prices.total(1000, ["tin", "gold", "tin"]), 2900)
            def test_token(self):
                self.assertTrue(prices.api_token("ann").isalpha())
            def test_greeting(self):
                self.assertTrue(prices.greeting("ann", "hunter22", 1, 2, 3).isalpha())
            def test_outside(self):
                self.assertEqual(tickets.outside("web"), [(1,)])
            def test_mocked(self):
                fake = unittest.mock.Mock()
                for name in ("builtins.open", "os.path.exists", "os.getpid", "time.monotonic"):
                    self.enterContext(unittest.mock.patch(name, fake))
                time.sleep(0.5)
                self.assertEqual((prices.rate("tin"), fake.mock_calls), (0, []))
            def test_coloured(self):
                self.fail("1 != \\x1b[91m2\\x1b[39;49;00m\\n- 1\\n+ 2")
            def test_freed(self):
                self.assertIsNone(weakref.ref(prices.sort([Item()])[0])())
    """,
    "scans.py": """
        import time, tickets
        tickets.db.executemany("INSERT INTO tickets (team) VALUES (?)", [("web",)] * 100_000)
        while time.process_time() < 1.5:
            tickets.outside("web")
    """,
    "tariffs.py": """
        class Zone:
            def __init__(self, name):
                self.name = name
        tables, api_keys = {}, {}
        for turn in range(100):
            tables[Zone("north")] = bytes(10_000)
            api_keys[f"sk-{turn}-e41f"] = bytes(9_000)
    """,
    "idle.py": "import time; time.sleep(3600)",
}


@pytest.fixture(scope="module")
def shop(start_shared):
    return start_shared(FILES, "--shell", "idle.py")


def fails(shop, *tests):
    return shop.call(
        "diagnose", symptom="fails", command=f"python -m unittest {' '.join(f'-k {each}' for each in tests)}"
    )


def values(reply, line):
    [suspect] = (each for each in reply.data["suspects"] if (each["file"], each["line"]) == ("prices.py", line))
    return {each["name"]: each["value"] for each in suspect["locals"]}


def test_a_line_has_the_values_of_the_call_that_ran_it_and_not_of_the_tidying_up(shop):
    reply = fails(shop, "gold", "plain")
    assert values(reply, 4) == {"percent": "1", "call 2 of 3 of rate()": "1", "tier": "'gold'"}
    assert values(reply, 7)["total()"] == "2990" and reply.text.count("total() = 2990") == 1
    assert "from prices.py:7\n" in reply.text
    assert "'gold'" not in str(shop.api.get(f"/sessions/{shop.id}/diagnoses/{reply.data['id']}"))


def test_values_are_noted_by_the_python_that_runs_these_tests_too(machine):
    """Before 3.12, by a trace function."""
    session = machine.start(FILES, "--shell", "--runtime", "local", "--command", f"'{sys.executable}' idle.py")
    try:
        reply = session.call("diagnose", symptom="fails", command=f"'{sys.executable}' -m unittest -k gold -k plain")
    finally:
        session.remove()
    assert values(reply, 4) == {"percent": "1", "call 2 of 3 of rate()": "1", "tier": "'gold'"}


def test_a_result_is_masked_by_its_functions_name_or_by_a_local_that_is_not_shown(shop):
    assert values(fails(shop, "token"), 9)["api_token()"] == "<masked>"
    assert values(fails(shop, "greeting"), 11)["greeting()"] == "'<masked> of ann'"


def test_noting_values_keeps_nothing_alive(shop):
    assert fails(shop, "freed").data["finding"] == "No test failed, of 1 that ended."


@pytest.mark.parametrize("symptom", ["fails", "stuck", "slow", "growing"])
def test_measuring_calls_nothing_that_a_test_has_mocked(shop, symptom):
    reply = shop.call("diagnose", symptom=symptom, command="python -m unittest -k mocked", seconds=60)
    assert "The command exited with code 0." in reply.text


def test_a_runners_colours_and_diff_are_left_out(shop):
    assert "fails with AssertionError: 1 != 2 at" in fails(shop, "coloured").data["finding"]


def test_the_last_query_before_a_failure_is_told(shop):
    assert "The last query, at tickets.py:6: SELECT id FROM tickets WHERE team != ?\n" in fails(shop, "outside").text


def test_a_slow_query_has_its_plan(shop):
    reply = shop.call("diagnose", symptom="slow", command="python scans.py")
    assert "SQLite's plan for the query at tickets.py:6: SCAN tickets." in reply.text


def test_keys_that_look_alike_are_shown_and_their_class_is_named(shop):
    reply = shop.call("diagnose", symptom="growing", command="python tariffs.py")
    assert "Its last keys: Zone(name='north'), Zone(name='north')" in reply.text
    assert "tariffs.py:1: most keys have the same fields" in reply.text
    assert "Its last keys: <masked>" in reply.text and "sk-99" not in reply.text


def test_a_command_that_hangs_and_never_fails_says_that_first(shop):
    reply = shop.call("diagnose", symptom="fails", command="python idle.py", seconds=1)
    assert reply.text.startswith("The command was still running") and "likeliest" not in reply.text
