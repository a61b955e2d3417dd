"""What a failed test does when it is run again unchanged: alone, several times, and after other tests."""

import json
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

from reflexbox.sandbox.diagnosis.sight import Json, Sight

REPEATS = 3
CONFINED = "Changes to the code, since the test fails otherwise when kept from writing files, sockets and programs."


class Runner(Protocol):
    def run(self, tests: list[str], seconds: float, file: str = "", source: str = "") -> dict[str, Json]:
        """The failure of each test that ended in time, which is empty if it passed."""


@dataclass
class Control:
    runner: Runner | None = None
    """There is none unless the `tests` end in that failure each time."""
    tests: list[str] = field(default_factory=list)
    """The failed one, after any that it needs in order to fail."""
    failure: Json = field(default_factory=dict)
    """Empty if its words vary."""
    seconds: float = 0
    """That the repeats took together."""
    notes: list[str] = field(default_factory=list)

    def run(self, tests: list[str], seconds: float, *code: str) -> dict[str, Json]:
        return self.runner.run(tests, seconds, *code) if self.runner and tests else {}


def control(runners: Sequence[Runner], sight: Sight, test: str, seconds: float) -> Control:
    """Runs nothing again that takes over a quarter of the `seconds`."""
    for runner in runners if test else ():
        if (outcome := runner.run([test], seconds / 4).get(test)) is None:
            continue
        errors = (each["error"] for each in sight.failures if each.get("thread") == test)
        if outcome and outcome["type"] not in {str(each.get("type")).rpartition(".")[2] for each in errors}:
            sight.unseen.append(CONFINED)
            break
        failed, alone = _repeated(runner, [test], seconds / 4)
        if 0 < (failed := failed + bool(outcome)) <= REPEATS:
            return Control(notes=[f"It fails only at times: in {failed} of {REPEATS + 1} runs alone."])
        if failed:
            return alone
        if earlier := _spoiler(runner, [run["test"] for run in sight.runs], test, time.monotonic() + seconds):
            failed, after = _repeated(runner, [earlier, test], seconds / 4)
            after.notes.append(f"It passes alone, and fails after {earlier}.")
        return after if earlier and failed == REPEATS else Control(notes=["Run alone, it passes."])
    return Control()


def is_same(one: Json, other: Json) -> bool:
    return len({re.sub(r"0x\w+", "", json.dumps(each)) for each in (one, other)}) == 1


def _repeated(runner: Runner, tests: list[str], seconds: float) -> tuple[int, Control]:
    """With how often the last did not pass."""
    began = time.monotonic()
    first, *others = outcomes = [runner.run(tests, seconds).get(tests[-1]) for _ in range(REPEATS)]
    failure = first if first and all(is_same(first, each or {}) for each in others) else {}
    return REPEATS - outcomes.count({}), Control(runner, tests, failure, time.monotonic() - began)


def _spoiler(runner: Runner, names: list[str], test: str, deadline: float) -> str:
    """If it fails after one of the earlier tests, this is the one. It is found by halving."""
    earlier = names[: names.index(test)] if test in names else []
    while len(earlier) > 1 and (left := deadline - time.monotonic()) > 0:
        half = len(earlier) // 2
        earlier = earlier[half:] if runner.run([*earlier[half:], test], left).get(test) else earlier[:half]
    return earlier[0] if len(earlier) == 1 else ""
