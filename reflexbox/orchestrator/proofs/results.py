"""What a test runner says that it ran: pytest, unittest, Node's, Jest, Vitest, Mocha, Go's, Cargo's and .NET's."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

from reflexbox.models.changes import Outcome, Tally

NAMING_ALL = (
    'export PYTEST_ADDOPTS="$PYTEST_ADDOPTS -rfEp" GOFLAGS="$GOFLAGS -v -count=1"; '
    'cargo() { if [[ $1 == test ]]; then local word words=(); for word in "${@:2}"; do '
    '[[ $word =~ ^(-q|--quiet|--no-fail-fast)$ ]] || words+=("$word"); done; '
    'set -- test --no-fail-fast "${words[@]}"; fi; command cargo "$@"; }'
)
"""Has the quiet runners name the tests that pass too, Go run a test that it has run before, and Cargo go on."""
ASKED_FOR = re.compile(r"(?m)^(PASSED \S+::| *--- PASS: |=== (RUN|PAUSE|CONT|NAME) ).*\n?")
LONGEST_LINE = 1000

_PYTEST = r"(\S+?::[^\s\[]+(?:\[.*?\])?)(?: - .*)?$"
_TAP = r"ok \d+ - ((?:(?! # ).)+)(?: # time=.*)?$"
_TIMED = r"(.+?) \([\d.]+ ?m?s\)$"
PASSED = (
    rf"PASSED {_PYTEST}",
    r"(\w+ \(\S+\)) \.\.\. ok$",
    r"--- PASS: (\S+)",
    r"test (.+?)(?: \(line \d+\))?(?: - [a-z ]+)? \.\.\. ok$",
    _TAP,
    rf"✔ {_TIMED}",
)
FAILED = (
    rf"(?:FAILED|ERROR) {_PYTEST}",
    r"(?:FAIL|ERROR): (test\w* \(\S+\))",
    r"--- FAIL: (\S+)",
    r"test (.+?)(?: \(line \d+\))?(?: - [a-z ]+)? \.\.\. FAILED$",
    f"not {_TAP}",
    f"✖ {_TIMED}",
)
FAILED_UNDER_ANOTHER_NAME = (
    r"ERROR (\S+\.py)(?: - .*)?$",
    r"(?:FAIL|ERROR): (\w+ \(.*\))",
    r"FAIL\t(\S+ \[\w+ failed\])",
    r"Failed (\S.*) \[[^\[]*s\]$",
    r"● (?!Console$)(.+)",
    r"FAIL +(\S+ > .+)",
    r"(?:not ok \d+ -|✖) (\S+\.[cm]?[jt]sx?)(?: \([\d.]+ms\))?$",
)
"""A file that could not be loaded, or a test that a passing run does not name so."""
MOCHA_ENDS = re.compile(r"\d+ passing \(")
"""Above this line, Mocha numbers the tests that fail."""
SUBTEST = re.compile(rf"(?:([\[(].*) )?SUBFAIL(?:ED)?(\S.*?)? {_PYTEST}")
"""What sets it apart comes first under pytest-subtests, and second or not at all from pytest 9."""
HOME_BEFORE = re.compile(r"Running (?:unittests )?\S+ \(\S+/(\w+)-\w+\)$|test at (.+):\d+:\d+$")
HOME_AFTER = re.compile(r"FAIL\t(\S+)\t|location: '(.+):\d+:\d+'$")
"""The crate, package or file of the failures after it or before it, whose names others may have too."""
SKIPPED = (r"--- SKIP: (\S+)",)

SUMMARY = re.compile(
    r"(?m)^(?:=* ?\d+ [a-z]+(?:, \d+ [a-z ]+)* in [\d.]+s.*"  # pytest
    r"|test result: .*"  # Cargo
    r"| *Tests:? +\d+ .*"  # Jest, Vitest
    r"| *\d+ (?:passing|failing|pending)\b.*)$"  # Mocha
)
SUMMARY_BY_WORD = re.compile(r"(?m)^(?:[#ℹ] [a-z]+ +\d+|(?:Passed|Failed|Skipped)! +- .*)$")  # noqa: RUF001 (Node, .NET)
UNITTEST = re.compile(r"(?m)^Ran (\d+) tests? in .*\n\n(?:OK|FAILED)(.*)")
WORDS = {
    "passed": ("passed", "passing", "pass", "xpassed"),
    "failed": ("failed", "failing", "fail", "cancelled", "failures", "errors"),
    "skipped": ("skipped", "xfailed", "ignored", "pending", "todo", "expected failures"),
}


@dataclass
class Results:
    outcome: Outcome
    tally: Tally
    passed: Counter[str]
    """Counted, since two packages may each have a test of one name. Empty if the runner does not name them."""
    failed: Counter[str]
    nameable: set[str]
    """Those of the failed that would be among the passed, had they passed."""
    homes: set[tuple[str, str]]
    """Failed tests with where they are, if their names leave that out."""

    def with_names_of(self, other: Self) -> Self:
        passed, failed = self.passed | other.passed, self.failed | other.failed
        return replace(self, passed=passed, failed=failed, homes=self.homes | other.homes)

    @property
    def failures(self) -> tuple[str, ...]:
        """By name, and again with their homes."""
        return (*self.failed, *map(at_home, self.homes))

    @property
    def understood(self) -> bool:
        return bool(self.tally.total or self.failed)


def at_home(test: tuple[str, str]) -> str:
    return " in ".join(test)


def read(outcome: Outcome, output: str) -> Results:
    """`output` is the whole of what the outcome has the ends of."""
    lines = [line[:LONGEST_LINE].strip() for line in output.splitlines()]
    passed, failed, others = (_named(lines, each) for each in (PASSED, FAILED, FAILED_UNDER_ANOTHER_NAME))
    nameable = {name for name in failed if name not in others or (name.startswith("test") and name.endswith(")"))}
    if ends := [number for number, line in enumerate(lines) if MOCHA_ENDS.match(line)]:
        others += _named(lines[: ends[0]], (r"\d+\) (.+)",))
    tally = _summed("\n".join(lines))
    if not tally.total:  # Go gives no sums, nor does a run that was cut short
        skipped = _named(lines, SKIPPED).total()
        tally = Tally(passed=passed.total(), failed=sum(failed[name] for name in nameable), skipped=skipped)
    return _with_subtests(Results(outcome, tally, passed, failed | others, nameable, set(_homes(lines))), lines)


def _homes(lines: list[str]) -> Iterator[tuple[str, str]]:
    home, homeless, failure = "", list[str](), re.compile("|".join(FAILED)).match
    for line in lines:
        if found := HOME_BEFORE.match(line):
            home = found[1] or found[2]
        elif found := HOME_AFTER.match(line):
            yield from ((name, (found[1] or found[2]).rpartition("/workspace/")[2]) for name in homeless)
            homeless.clear()
        elif (found := failure(line)) and home:
            yield found[found.lastindex or 0], home
        elif found:
            homeless.append(found[found.lastindex or 0])


def _with_subtests(found: Results, lines: list[str]) -> Results:
    """pytest counts each that fails as a test, and may say of the test around it that it passed."""
    subtests = [each for line in lines if "SUBFAIL" in line and (each := SUBTEST.match(line))]
    spoiled = Counter({each[3] for each in subtests} - found.failed.keys())
    found.tally.passed -= (found.passed & spoiled).total()
    found.tally.failed = max(0, found.tally.failed + spoiled.total() - len(subtests))
    found.passed -= spoiled
    found.failed += spoiled + Counter(f"{each[3]} {each[1] or each[2] or '(a subtest)'}" for each in subtests)
    found.nameable |= spoiled.keys()
    return found


def failed_tests(lines: list[str]) -> list[str]:
    return [*_named([line[:LONGEST_LINE].strip() for line in lines], FAILED + FAILED_UNDER_ANOTHER_NAME)]


def _named(lines: list[str], patterns: tuple[str, ...]) -> Counter[str]:
    match = re.compile("|".join(patterns)).match
    return Counter(found[found.lastindex or 0] for found in map(match, lines) if found)


def _summed(text: str) -> Tally:
    counts = Counter[str]()
    for line in SUMMARY.findall(text):
        for number, word in re.findall(r"(\d{1,9}) (?!error)([a-z]+)", line):  # pytest's errors are not tests
            counts[word] += int(number)
    for line in SUMMARY_BY_WORD.findall(text):
        for word, number in re.findall(r"([a-z]+):? +(\d{1,9})", line.lower()):
            counts[word] += int(number)
    for ran, rest in UNITTEST.findall(text):
        others = {word: int(number) for word, number in re.findall(r"(\w[a-z ]*)=(\d{1,9})", rest)}
        skipped = sum(others.get(word, 0) for word in WORDS["skipped"])
        failed = min(int(ran[:9]) - skipped, sum(others.values()) - skipped)  # each failing subtest counts as one
        counts.update(passed=int(ran[:9]) - skipped - failed, failed=failed, skipped=skipped)
    return Tally(**{kind: sum(counts[word] for word in words) for kind, words in WORDS.items()})
