"""What fails in the shell's commands. It goes back with the command's reply, and is no crash of the app's."""

import re
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from os.path import basename

from reflexbox.sandbox.crashes import Json
from reflexbox.sandbox.crashes.reading import Reader
from reflexbox.sandbox.crashes.stacks import RACE
from reflexbox.sandbox.crashes.tidying import ESCAPES
from reflexbox.sandbox.probes.channel import Probes

KEPT = 30
FATAL = ("test", "uncaught", "rejection", "task")
TO_DO = re.compile(r"(?m)^( *)(⚠ |not ok .* # TODO).*\n(\1 .*\n)*")
"""What `node --test` prints of a test that is allowed to fail."""


def _of_the_printed_stacks(reports: list[Json], output: str) -> list[Json]:
    """An error that a test expected may have the words of one that failed another. Only that one's stack is printed."""

    def words(report: Json) -> tuple[object, object]:
        return report["error"].get("type"), report["error"].get("message")

    def unprinted(report: Json) -> int:
        frames = [each for each in report["error"].get("frames") or () if "locals" in each][:3]
        return sum(f"{basename(str(each.get('file')))}:{each.get('line')}:" not in output for each in frames)

    least = {words(each): unprinted(each) for each in sorted(reports, key=unprinted, reverse=True)}
    return [each for each in reports if unprinted(each) == least[words(each)]]


def _less_those_survived(reports: list[Json], output: str) -> list[Json]:
    """A test of Rust's that panics again has caught its first panic."""
    last = {each.get("thread"): each for each in reports}
    is_a_test = {thread: f"---- {thread} stdout ----" in output for thread in last}
    return [each for each in reports if each is last[each.get("thread")] or not is_a_test[each.get("thread")]]


class Reports:
    """Of one command: the first that ended a test or a process, and the last that were caught."""

    def __init__(self) -> None:
        self._fatal: list[Json] = []
        self._caught: deque[Json] = deque(maxlen=KEPT)

    def __bool__(self) -> bool:
        return bool(self._fatal or self._caught)

    def add(self, report: Json) -> None:
        if report.get("origin") not in FATAL:
            self._caught.append(report)
        elif len(self._fatal) < KEPT:
            self._fatal.append(report)

    def chosen(self, output: str, *, failed: bool) -> list[Json]:
        """Those that it failed of. A pipe hides an exit code, and a test runner catches, so the output tells."""
        output = " ".join(TO_DO.sub("", ESCAPES.sub("", output)).split())

        def is_printed(report: Json) -> bool:
            error = report["error"]
            words = ESCAPES.sub("", str(error.get("message") or error.get("type"))).strip().partition("\n")[0]
            return " ".join(words.split())[:50] in output

        fatal = [
            each
            for each in _less_those_survived(self._fatal, output)
            if failed or is_printed(each) or each["origin"] == "test"
        ]
        failed = failed or bool(re.search(r"\b[1-9]\d* fail(ed|ing)\b|\bfail [1-9]|✖ |\bAssertionError \[", output))
        caught = _less_those_survived(list(self._caught), output) if failed else []
        # With its output in a file, or in the runner's own words, a failed assertion or a race is the likeliest cause.
        asserted = [each for each in caught if re.search(f"Assertion|^{RACE}", str(each["error"].get("type")))]
        return fatal or _of_the_printed_stacks(list(filter(is_printed, caught)), output) or asserted

    def read(self, output: str) -> None:
        """Take those that Go, Rust and .NET have printed."""
        reader = Reader(self.add)
        reader.feed(output.encode())
        reader.finish()


class Failures:
    def __init__(self, probes: Probes) -> None:
        self._awaited: dict[str, Reports] = {}
        self.latest: tuple[float, Json] | None = None
        """From what a command left in the background, such as a server."""
        self.told_at = 0.0
        """When a request was last told why it failed."""
        probes.listeners["failure"] = self._hear

    def _hear(self, _: object, report: Json) -> None:
        if (reports := self._awaited.get(report["tree"])) is not None:
            reports.add(report)
        elif report.get("origin") != "thrown":
            self.latest = time.time(), report

    @contextmanager
    def of(self, mark: str) -> Iterator[Reports]:
        reports = self._awaited[mark] = Reports()
        try:
            yield reports
        finally:
            del self._awaited[mark]
