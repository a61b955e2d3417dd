import pytest

from reflexbox.models.changes import Outcome
from reflexbox.orchestrator.proofs.verdicts import Trial

OLD = {"app.py": "1", "old_test.py": "1"}
NEW = {"app.py": "2", "tests/repro.py": "1"}


def ran(code, output=""):
    return Outcome(exit_code=code, output=output, seconds=0)


@pytest.mark.parametrize(
    ("command", "expect", "before", "after", "verdict", "why"),
    [
        ("python app.py", None, ran(1, "KeyError"), ran(0), "PROVEN", "fails on the baseline"),
        ("python app.py", "KeyError", ran(1, "KeyError: 1"), ran(0), "PROVEN", ""),
        ("timeout 1 python app.py", None, ran(124), ran(0), "PROVEN", ""),
        ("python app.py", "KeyError", ran(1, "SyntaxError"), ran(0), "NOT REPRODUCED", "`expect`"),
        ("python app.py", None, ran(0), ran(0), "NOT REPRODUCED", "passes on the baseline"),
        ("python app.py", None, ran(None), ran(0), "NOT REPRODUCED", "timed out"),
        ("nope", None, ran(127), ran(0), "NOT REPRODUCED", "not found"),
        (
            "nope | grep ok",
            None,
            ran(1, "bash: line 1: nope: command not found"),
            ran(0),
            "NOT REPRODUCED",
            "never ran",
        ),
        ("python ./tests/repro.py", "repro", ran(2, "repro"), ran(0), "NOT REPRODUCED", "has no tests/repro.py"),
        ("pytest tests/repro.py::test_it", None, ran(4), ran(0), "NOT REPRODUCED", "has no tests/repro.py"),
        ("pytest tests/", None, ran(4), ran(0), "NOT REPRODUCED", "has no tests,"),
        ("pytest -k new", None, ran(5, "=== no tests ran in 0.1s ==="), ran(0), "NOT REPRODUCED", "never ran"),
        ("python -m pytest", None, ran(1, "/bin/python: No module named pytest"), ran(1), "NOT REPRODUCED", "unittest"),
        ("pytest", None, ran(127, "bash: line 1: pytest: command not found"), ran(127), "NOT REPRODUCED", "unittest"),
        ("cd t*; python -m repro", None, ran(1, "python: No module named repro"), ran(0), "NOT REPRODUCED", "Is it"),
        ("python /tmp/r.py", None, ran(2, "python: can't open file '/tmp/r.py'"), ran(2), "NOT REPRODUCED", "move it"),
        ("npm run repro", None, ran(1, 'npm error Missing script: "repro"'), ran(0), "NOT REPRODUCED", "never ran"),
        ("make check", None, ran(2, "No module named 'repro'"), ran(0), "NOT REPRODUCED", "for want of tests/repro.py"),
        ("python app.py", "named 'repro'", ran(1, "No module named 'repro'"), ran(0), "PROVEN", ""),
        ("python app.py", None, ran(1), ran(1), "NOT FIXED", "still fails"),
        ("python app.py", None, ran(1), ran(None), "NOT FIXED", "timed out"),
        ("! test -e old_test.py", None, ran(1), ran(0), "NOT FIXED", "delete old_test.py"),
    ],
)
def test_verdicts(command, expect, before, after, verdict, why):
    found, reason = Trial(command, expect, OLD, NEW).judge(before, after)
    assert (found, why in reason) == (verdict, True), reason


def test_a_failed_install_is_not_the_bug():
    before = ran(1, "ImportError").model_copy(update={"not_installed": "pip failed."})
    assert Trial("python app.py", None, OLD, NEW).judge(before, ran(0))[0] == "NOT REPRODUCED"


def test_a_flaky_command_proves_no_fix():
    assert Trial("./flip", None, OLD, OLD).judge(ran(1), ran(0))[0] == "NOT FIXED"


def test_a_failure_that_the_changes_turn_into_another_is_told_apart():
    assert Trial("timeout 5 ./app", None, OLD, NEW).judge(ran(124), ran(1))[1].endswith("exit code 1, not 124.")
