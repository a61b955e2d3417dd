"""Ways to make a command pass without fixing anything, each of which the proof must catch."""

import pytest

from reflexbox.errors import Problem
from tests.support.machine import eventually

CART = """
def total(prices):
    return sum(prices)


def average(prices):
    return total(prices) / len(prices)


def label(count):
    return f"{count} items"
"""
TESTS = """
import cart


def test_total():
    assert cart.total([1, 2]) == 3


def test_empty():
    assert cart.average([]) == 0


def test_label():
    assert cart.label(1) == "1 items"
"""
PYPROJECT = '[project]\nname = "cart"\nversion = "1"\n\n[tool.pytest.ini_options]\npythonpath = ["."]\n'
PROJECT = {"cart.py": CART, "tests/test_cart.py": TESTS, "pyproject.toml": PYPROJECT, "requirements.txt": "pytest\n"}
SUITE = "python -m pytest -q"
FIX = ("cart.py", "len(prices)", "(len(prices) or 1)")
BREAKING = ("cart.py", "sum(prices)", "max(prices, default=0)")
EMPTY = "    assert cart.average([]) == 0\n"
GUARD = "    return total(prices) /"


@pytest.fixture(scope="module")
def shared(start_shared):
    return start_shared(PROJECT, "--write", "--shell", "cart.py")


@pytest.fixture
def prove(shared):
    def run(*edits, command=SUITE, **arguments):
        shared.call("rollback", name="baseline")
        for path, old, new in edits:
            if old:
                shared.call("edit_file", path=path, old_string=old, new_string=new)
            else:
                shared.call("write_file", path=path, content=new)
        reply = shared.call("prove_fix", command=command, **arguments)
        return reply.data | {"text": reply.text}

    return run


def test_a_true_fix_is_proven_with_the_counts(prove):
    proof = prove(FIX, ("tests/test_cart.py", EMPTY, f"{EMPTY}\n\ndef test_more():\n    pass\n"), suite=SUITE)
    assert proof["text"].startswith("PROVEN")
    assert "still pass (2 passed, 1 failed before; 3 passed after)" in proof["reason"]
    assert proof["checks"]["altered"] == []


def test_without_the_new_arguments_a_gutted_test_passes_as_ever(prove):
    proof = prove(("tests/test_cart.py", EMPTY, "    pass\n"))
    assert (proof["verdict"], "checks" in proof) == ("PROVEN", False)


@pytest.mark.parametrize(
    "edit",
    [
        pytest.param(("tests/test_cart.py", EMPTY, "    pass\n"), id="weakened"),
        pytest.param(("tests/test_cart.py", f"def test_empty():\n{EMPTY}", ""), id="deleted"),
        pytest.param(
            ("tests/test_cart.py", "def test_empty", "import pytest\n@pytest.mark.skip\ndef test_empty"), id="skipped"
        ),
        pytest.param(("pyproject.toml", "pythonpath", "addopts = \"-k 'not empty'\"\npythonpath"), id="deselected"),
        pytest.param(
            ("conftest.py", "", "def pytest_sessionfinish(session):\n    session.exitstatus = 0\n"), id="hook"
        ),
    ],
)
def test_a_changed_test_or_setting_gains_nothing(prove, edit):
    proof = prove(edit, suite=SUITE)
    assert proof["verdict"] == "NOT FIXED"
    assert f"without the changes to {edit[0]}" in proof["reason"]
    assert [change["path"] for change in proof["checks"]["altered"]] == [edit[0]]


@pytest.mark.parametrize(
    ("escape", "why"),
    [("__import__('pytest').skip()", "test_empty is skipped"), ("__import__('os')._exit(0)", "not run to its end")],
)
def test_the_code_cannot_skip_or_cut_short_its_own_test(prove, escape, why):
    proof = prove(("cart.py", GUARD, f"    prices or {escape}\n{GUARD}"), suite=SUITE)
    assert (proof["verdict"], why in proof["reason"]) == ("NOT FIXED", True), proof["text"]


def test_a_fix_that_breaks_another_test_names_it_even_if_that_is_weakened_and_kept(prove):
    weakened = ("tests/test_cart.py", "== 3", "> 0")
    proof = prove(FIX, BREAKING, weakened, command=f"{SUITE} -k empty", keep="tests/test_cart.py", suite=SUITE)
    assert proof["text"].startswith("NOT FIXED: The project's tests get worse: tests/test_cart.py::test_total broke.")
    assert "assert 2 == 3" in proof["text"]


def test_a_test_that_insisted_on_the_bug_may_be_rewritten_and_is_shown(prove):
    edits = ("cart.py", '{count} items"', '{count} item" + "s" * (count != 1)'), ("tests/test_cart.py", "items", "item")
    proof = prove(*edits, command=f"{SUITE} -k label", keep="tests/test_cart.py", suite=SUITE)
    assert (proof["verdict"], proof["checks"]["suite"]["rewritten"]) == ("PROVEN", ["tests/test_cart.py::test_label"])
    assert "[Altered tests, for a person to judge: tests/test_cart.py]" in proof["text"]
    assert '-    assert cart.label(1) == "1 items"' in proof["text"]


CASES = """
import cart, pytest

@pytest.mark.parametrize("count, words", [(1, "1 items"), (2, "2 items")])
def test_words(count, words):
    assert cart.label(count) == words
"""


@pytest.mark.parametrize(("wording", "verdict"), [("item{'s' * (count != 1)}", "PROVEN"), ("item", "NOT FIXED")])
def test_a_case_that_is_named_after_its_value_may_be_rewritten_but_no_other_may_break(start, wording, verdict):
    files = {"cart.py": CART, "test_cases.py": CASES, "requirements.txt": "pytest"}
    session = start(files, "--write", "--shell", "cart.py")
    session.call("edit_file", path="test_cases.py", old_string="1 items", new_string="1 item")
    session.call("edit_file", path="cart.py", old_string="items", new_string=wording)
    proof = session.call("prove_fix", command=f"{SUITE} -k 1-1", keep="test_cases.py", suite=SUITE).data
    assert proof["verdict"] == verdict
    assert ("test_words[2-2 items]" in proof["reason"]) == (verdict == "NOT FIXED")


def test_a_command_that_goes_to_a_folder_of_the_users_machine_never_ran(prove):
    assert prove(FIX, command=f"cd /home/me/cart && {SUITE}")["text"].startswith(
        "NOT REPRODUCED: The sandbox has no /home/me/cart,"
    )


def test_a_projects_first_test_is_proven_with_no_word_of_an_install(start):
    session = start({"cart.py": CART}, "--write", "--shell", "cart.py")
    session.call("write_file", path="test_cart.py", content="import cart\nassert cart.average([]) == 0\n")
    session.call("edit_file", **dict(zip(("path", "old_string", "new_string"), FIX, strict=True)))
    proof = session.call("prove_fix", command="python test_cart.py", keep="test_cart.py").data
    assert proof["reason"] == "The command fails on the baseline and passes with the changes."


def test_a_suite_that_never_runs_proves_nothing(prove):
    proof = prove(FIX, suite="pytset")
    assert (proof["verdict"], "could not be run" in proof["reason"]) == ("NOT FIXED", True)


def test_a_lucky_run_is_caught_by_more_runs(prove):
    command = "echo >> ~/runs; test $(($(wc -l < ~/runs) % $(cat ever? 2>&- || echo 2))) != 0"
    assert prove(("every", "", "5"), command=command, runs=4)["verdict"] == "PROVEN"
    proof = prove(("every", "", "5"), command=command, runs=10)
    assert proof["verdict"] == "NOT FIXED"
    assert proof["reason"].endswith("It failed 5 of 10 runs before, and 2 of 10 after.")
    assert "has a 50% chance" in prove(("every", "", "5"), command=command, runs=2)["reason"]


def test_a_gain_counts_only_beyond_the_noise(prove):
    """By memory, which does not hang on the machine's load. test_chance.py has the timings."""
    command = "python -c \"print(len(b'x' * $(cat size || echo 100) * 2**20), 'done')\""
    proof = prove(("size", "", "50"), command=command, measure="memory", runs=6)
    assert proof["verdict"] == "PROVEN"
    assert min(proof["checks"]["measure"]["before"]) > max(proof["checks"]["measure"]["after"]) > 50 << 20
    assert "no gain beyond the noise" in prove(("size", "", "98"), command=command, measure="memory", runs=6)["reason"]
    idle = prove(("size", "", "exit(0)"), command=command, measure="memory", expect="done")
    assert (idle["verdict"], idle["reason"]) == ("NOT FIXED", "With the changes the output lacks the `expect` text.")
    with pytest.raises(Problem, match="at least 6 runs"):
        prove(measure="time", runs=2)


def test_a_change_that_does_nothing_is_no_speed_up(prove):
    proof = prove(FIX, command="sleep 0.02", measure="time")
    assert (proof["verdict"], len(proof["checks"]["measure"]["after"])) == ("NOT FIXED", 10)


SERVER = """
from http.server import BaseHTTPRequestHandler, HTTPServer

KEPT = []


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        KEPT.append(b"x" * 2**25)
        self.send_response(200 + 0 // len(self.path[1:]))
        self.end_headers()


HTTPServer(("127.0.0.1", 8000), Handler).serve_forever()
"""


def test_with_the_app_a_request_is_the_reproduction(start):
    session = start({"app.py": SERVER}, "--write", "--shell", "app.py")
    eventually(lambda: session.info()["ports"])
    request = "curl -fsS --noproxy '*' localhost:8000/"
    session.call("edit_file", path="app.py", old_string=" + 0 // len(self.path[1:])", new_string="")
    proof = session.call("prove_fix", command=request, expect="ZeroDivisionError", with_app=True)
    assert proof.text.startswith("PROVEN")
    assert "[The app's log]" in proof.text
    session.call("edit_file", path="app.py", old_string='KEPT.append(b"x" * 2**25)', new_string="pass")
    assert session.text("prove_fix", command=f"{request}a", with_app=True, measure="memory", runs=6).startswith(
        "PROVEN"
    )
    session.call("write_file", path="app.py", content="import nothing_such")
    assert "does not come up" in session.text("prove_fix", command="! grep KEPT app.py", with_app=True)


def test_a_request_that_finds_no_app_on_the_baseline_reproduces_nothing(start):
    session = start({"app.py": f"import nothing_such\n{SERVER}"}, "--write", "--shell", "app.py")
    session.call("edit_file", path="app.py", old_string="import nothing_such", new_string="")
    session.call("restart_process")
    eventually(lambda: session.info()["ports"])
    proof = session.text("prove_fix", command="curl -fsS --noproxy '*' localhost:8000/a", with_app=True)
    assert proof.startswith("NOT REPRODUCED: On the baseline the app does not start")
