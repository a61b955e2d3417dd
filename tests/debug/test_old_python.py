"""Old projects get Python 3.8, which has neither `sys.monitoring` nor much of today's syntax."""

import pytest

from tests.diagnosis.test_history import PYTHON
from tests.diagnosis.test_python import PROJECT, places
from tests.support.debugging import PATIENT, Debugged
from tests.support.machine import eventually

SHARES = """
    def share(total, people):
        count = len(people)  # @counted
        return total / count  # @shared

    share(10, [])
"""
AWAITS = """
    import asyncio
    async def fetch():
        rows = await asyncio.get_running_loop().run_in_executor(None, int, "a")
        return rows
    async def main():
        await asyncio.gather(fetch(), return_exceptions=True)
        await asyncio.sleep(600)
    asyncio.run(main())
"""
COVERED = {
    "requirements.txt": "pytest-cov",
    "fees.py": """
        def fee(cents):
            if cents > 100:
                cents = cents // 1000
            return cents
    """,
    "test_fees.py": """
        from fees import fee
        def test_small():
            assert fee(5) == 5
        def test_large():
            assert fee(500) == 5
    """,
}


@pytest.fixture(scope="module")
def old(start_shared):
    files = PROJECT | {name: PYTHON[name] for name in ("pool.py", "scanner.py", "blocks.py")} | COVERED
    session = start_shared(files | {"shares.py": SHARES}, "--dev", "--toolchain", "python@3.8", "app.py")
    session.call("wait_for", port=8000)
    return session


def test_a_crash_comes_with_its_locals(old):
    assert "name = 'free'" in old.text("http_request", url="/double/free")
    assert "count = 0" in old.text("exec_shell", command="python shares.py")


def test_code_is_evaluated_in_the_app(old):
    code = "import sys\n[sys.version_info[:2], price('tea')]"
    assert old.call("evaluate_in_app", code=code).data["value"] == [[3, 8], 3]


def test_each_symptom_is_diagnosed(old):
    def diagnose(symptom, command, **more):
        return old.call("diagnose", symptom=symptom, command=command, **more)

    curl = "curl -s localhost:8000"
    assert diagnose("stuck", "python locks.py", seconds=2).text.startswith("Deadlock:")
    slow = diagnose("slow", f"{curl}/query")
    assert places(slow.data)[0] == "app.py:35" and "runs one query 40 times: SELECT ?" in slow.text
    assert "`__main__.kept` (list) keeps" in diagnose("growing", f"{curl}/keep/[10-29]").text
    failure = diagnose("fails", f"{curl}/double/free", passing=f"{curl}/double/tea")
    assert places(failure.data)[:2] == ["app.py:24", "app.py:9"]


@pytest.mark.parametrize(
    ("script", "told"),
    [
        ("pool.py", "The likeliest cause is at pool.py:17."),
        ("scanner.py", "The loop at scanner.py:2 keeps going through lines 3,5-6."),
        ("blocks.py", "The loop at blocks.py:11 keeps going through line 12."),
    ],
)
def test_a_hang_has_its_history(old, script, told):
    assert told in old.text("diagnose", symptom="stuck", command=f"python {script}", seconds=2)


def test_lines_are_ranked_beside_coverage_py(old):
    reply = old.text("diagnose", symptom="fails", command="python -m pytest --cov . test_fees.py")
    assert "1. fees.py:3 in fee" in reply and "run by 1 of 1 failing, 0 of 1 passing" in reply


def test_a_breakpoint_stops_a_test_whose_coverage_is_asked_for(start):
    session = start(COVERED, "--shell", "--debug", "--toolchain", "python@3.8", "fees.py")
    breakpoints = [{"file": "fees.py", "line": 3}]
    reply = session.text("exec_shell", command="python -m pytest --cov .", breakpoints=breakpoints, timeout=PATIENT)
    assert "cents = 500" in reply and "Paused (breakpoint" in reply


def test_a_diagnosis_under_the_debugger_says_that_it_sees_no_lines_and_a_trace_ends_with_its_await(start):
    files = {"app.py": PROJECT["app.py"], "awaits.py": AWAITS, "page.html": "<p>"}
    session = start(files, "--shell", "--debug", "--toolchain", "python@3.8", "app.py")
    session.call("wait_for", port=8000)
    reply = session.text("diagnose", symptom="fails", command="curl -s localhost:8000/double/free")
    assert "Not seen: Which lines ran." in reply
    assert "a template cannot" in session.text("debug_set_breakpoint", file="page.html", line=1)

    session.call("debug_trace", file="awaits.py", function="fetch", wait=0)
    session.call("run_app", path="awaits.py")
    [call] = session.call("debug_trace", file="awaits.py", function="fetch", wait=PATIENT).data["trace"]["calls"]
    assert (call["outcome"], call["value"][:10]) == ("raised", "ValueError")


def test_the_debugger_stops_evaluates_and_holds_an_uncaught_failure(start):
    app = Debugged(
        start({"shares.py": SHARES, "a.py": ""}, "--debug", "--toolchain", "python@3.8", "a.py"), "shares.py"
    )
    eventually(lambda: app.session.info()["app"]["state"] == "exited")
    app.set("counted", condition="total == 10")
    assert app.stop("run_app", path="shares.py")["values"]["total"] == "10"
    assert app.text("debug_evaluate", expression="é = total * 2; print(é)\né; é + 1").endswith("20\n21")
    stop = app.stop("debug_resume", wait=PATIENT)
    assert (stop["line"], stop["values"].get("count")) == (app.line("shared"), "0"), stop["text"]
