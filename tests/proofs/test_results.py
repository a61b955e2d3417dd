"""The runners' own words, as they print them."""

import pytest

from reflexbox.models.changes import Outcome
from reflexbox.orchestrator.proofs.comparing import compare, evasion
from reflexbox.orchestrator.proofs.results import read

# For each runner: a passing test's line, a failing one's, a skipped one's, and the sums.
RUNNERS = {
    "pytest": (
        "PASSED t.py::{}[a - b]",
        "FAILED t.py::{}[a - b] - assert [1] == [2]",
        "",
        "==== {failed} failed, {passed} passed, {skipped} skipped, 1 warning in 0.12s ====",
    ),
    "unittest": (
        "",
        "FAIL: {0} (t.T.{0})",
        "",
        "Ran {total} tests in 0.001s\n\nFAILED (failures={failed}, skipped={skipped})",
    ),
    "go": ("--- PASS: {} (0.00s)", "--- FAIL: {} (0.01s)", "--- SKIP: {} (0.00s)", "FAIL"),
    "cargo": (
        "test m::{} ... ok",
        "test m::{} ... FAILED",
        "test m::{} ... ignored",
        "test result: FAILED. {passed} passed; {failed} failed; {skipped} ignored; 0 measured; 0 filtered out",
    ),
    "tap": (
        "ok 1 - {}",
        "not ok 2 - {}",
        "ok 3 - {} # SKIP",
        "# tests {total}\n# pass {passed}\n# fail {failed}\n# skipped {skipped}",
    ),
    "node": (
        "✔ {} (0.4ms)",
        "✖ {} (1.5ms)",
        "﹣ {} (0.1ms) # SKIP",
        "\u2139 tests {total}\n\u2139 pass {passed}\n\u2139 fail {failed}\n\u2139 skipped {skipped}",
    ),
    "jest": ("", "  ● a {}", "", "Tests:       {failed} failed, {skipped} skipped, {passed} passed, {total} total"),
    "mocha": ("    ✔ {}", "    1) {}", "    - {}", "  {passed} passing (9ms)\n  {skipped} pending\n  {failed} failing"),
    "dotnet": (
        "",
        "  Failed T.{} [3 ms]",
        "",
        "Failed!  - Failed:     {failed}, Passed:     {passed}, Skipped:     {skipped}, Total:     {total}",
    ),
}


@pytest.fixture(params=RUNNERS)
def ran(request):
    *lines, sums = RUNNERS[request.param]

    def make(passed="", failed="", skipped=""):
        groups = [names.split() for names in (passed, failed, skipped)]
        rows = [line.format(f"test_{name}") for line, names in zip(lines, groups, strict=True) for name in names]
        counts = dict(zip(("passed", "failed", "skipped"), map(len, groups), strict=True))
        output = "\n".join([*rows, sums.format(**counts, total=sum(counts.values()))])
        results = read(Outcome(exit_code=int(bool(failed)), output="", seconds=0), output)
        assert dict(results.tally) == counts
        return results

    return make


def test_a_suite_is_worse_only_if_a_test_that_passed_does_not(ran):
    before = ran("a b", failed="old mended", skipped="c")
    assert compare("", before, ran("a b mended", failed="old", skipped="c")).worse is None
    assert "test_b" in compare("", before, ran("a mended", failed="old b", skipped="c")).worse
    assert "skipped" in compare("", before, ran("a mended", failed="old", skipped="b c")).worse
    assert "not run" in compare("", before, ran("a", failed="old mended", skipped="c")).worse
    assert "no longer run" in compare("", before, ran()).worse


def test_a_reproduction_must_really_pass(ran):
    before = ran("a", failed="bug")
    assert evasion(before, ran("a bug")) is None
    assert "skipped" in evasion(before, ran("a", skipped="bug"))
    assert "not run to its end" in evasion(before, ran("a"))


@pytest.mark.parametrize("line", ["SUBFAILED {}", "SUBFAILED[a - b] (n=N) {}", "[a - b] (n=N) SUBFAIL {}"])
def test_a_test_whose_subtest_fails_has_not_passed_whatever_pytest_says(line):
    def ran(*numbers):
        rows = [line.replace("=N", f"={each}").format("t.py::T::test_all - assert 2 == 1") for each in numbers]
        output = "\n".join([*rows, "PASSED t.py::T::test_all", f"{len(numbers)} failed, 1 passed in 0.1s"])
        return read(Outcome(exit_code=int(bool(numbers)), output="", seconds=0), output)

    assert dict(ran(2, 4).tally) == {"passed": 0, "failed": 1, "skipped": 0}
    assert "t.py::T::test_all" in compare("", ran(7), ran(2, 4)).worse
    assert compare("", ran(2, 4), ran(2)).worse is None
    assert evasion(ran(2, 4), ran()) is None


def printed(output, code=1):
    return read(Outcome(exit_code=code, output=output, seconds=0), output)


def test_a_test_whose_pass_was_not_understood_has_broken_when_it_fails():
    passes = "test_a (t.T.test_a) ... ok\ntest_b (t.T.test_b)\nIts docstring ... ok\n"
    sums = "\nRan 3 tests in 0.1s\n\nFAILED (failures=1)"
    before, after = (printed(f"{passes}FAIL: test_{name} (t.T.test_{name}){sums}") for name in "cb")
    assert compare("", before, after).broken == ["test_b (t.T.test_b)"]


def test_a_suite_that_stops_at_a_failure_or_names_none_says_how_little_it_shows():
    stopped = printed("FAILED t.py::test_a\n!!!! stopping after 1 failures !!!!\n1 failed in 0.1s")
    assert not compare("pytest -x", stopped, stopped).ran
    piped = printed("2 failed, 1 passed in 0.1s", code=0)
    found = compare("pytest | tail -1", piped, piped)
    assert not found.passes and "only the counts were compared" in found.doubt
