"""Whether tests did worse after a change. One that is skipped, or is not run any more, has not passed."""

import re
from collections import Counter
from collections.abc import Collection, Iterable

from reflexbox.models.changes import SuiteCheck
from reflexbox.orchestrator.proofs.results import Results, at_home
from reflexbox.orchestrator.text.rendering import clip, some

EXCERPT_BYTES = 4000
MAX_NAMES = 200
STOPS_EARLY = re.compile(r"! stopping after \d+ fail|\A.*( --?failfast\b| --bail\b|unittest\b.* -f\b)")
FUNCTION = re.compile(r"\S+?::[^\s\[]+|Test\w*(?=/)|test\w* \(\S+\)")
"""The start of a case's name, under pytest, Go and unittest."""


def evasion(before: Results, after: Results) -> str | None:
    """Why a reproduction that now exits with 0 has not passed all the same."""
    if not before.understood:
        return None
    missing = sorted(before.nameable - after.passed.keys())
    if after.tally.skipped > before.tally.skipped and after.tally.total <= before.tally.total:
        return f"With the changes {some(missing) or 'a test'} is skipped, which is not a pass."
    if not after.tally.passed or after.tally.total < before.tally.total or (missing and after.passed):
        return f"With the changes the command exits with 0, but {some(missing) or 'a test'} is not run to its end."
    return None


def renamed_cases(before: Results, after: Results, rewritten: Collection[str]) -> set[str]:
    """Newly failing cases of the `rewritten` functions. A case is often named after the value that it expects."""
    functions = _functions(rewritten)
    return {name for name in after.failed - before.failed if name not in rewritten and _function(name) in functions}


def replaced(cases: set[str], before: Results, own: Results) -> set[str]:
    """Those whose function, in a run of the change's `own` tests, breaks nowhere and passes as many cases as it did."""
    worse = _functions(own.failed - before.failed) + (_functions(before.passed) - _functions(own.passed))
    return {name for name in cases if own.understood and _function(name) not in worse}


def _function(name: str) -> str:
    return found[0] if (found := FUNCTION.match(name)) else name


def _functions(names: Iterable[str]) -> Counter[str]:
    return Counter(map(_function, names))


def behind_a_panic(before: Results, after: Results) -> list[str]:
    """Go's tests that fail now, and that the baseline never came to."""
    functions = {_function(name) for name in _newly_failed(before, after)[1]} - before.failed.keys()
    return sorted(name for name in functions if re.fullmatch(r"(Test|Example)\w*", name))[:MAX_NAMES]


def _newly_failed(before: Results, after: Results) -> tuple[set[str], set[str]]:
    """Those that broke, and those that the baseline never got as far as. Namesakes are told apart by their homes."""
    newly = {*after.failed - before.failed}
    names_all = before.understood and before.passed.total() >= before.tally.passed
    unreached = (newly & after.nameable) - {*before.passed, *before.failed} if names_all else set()
    shared = {name for name, count in before.passed.items() if count + before.failed[name] > 1}
    namesakes = {test for test in after.homes - before.homes if test[0] in shared}
    return (newly - unreached - {name for name, _ in namesakes}) | set(map(at_home, namesakes)), unreached


def compare(command: str, before: Results, after: Results, rewritten: Collection[str] = ()) -> SuiteCheck:
    """The `rewritten` tests may break: their new versions fail on the baseline and pass with the change."""
    newly, unreached = _newly_failed(before, after)
    excused = sorted(name for name in newly if name in rewritten)
    broken = sorted(name for name in newly if name not in rewritten)
    lost = sorted((before.passed - after.passed).keys() - {*excused})
    old, new = before.outcome.exit_code, after.outcome.exit_code
    fewer = after.tally.passed + len(excused) < before.tally.passed
    skips = after.tally.skipped > before.tally.skipped and (lost or after.tally.total <= before.tally.total)
    worse, doubt = None, None
    if is_cut := bool(new and not broken and STOPS_EARLY.search(f"{command}\n{after.outcome.output[-1000:]}")):
        doubt = "They stop at a failure, so the rest were not run. Give a `suite` that goes on."
    elif after.tally.failed and not after.failed:
        doubt = "Their output does not name those that fail, so only the counts were compared."
    if new is None and old is not None:
        worse = "they now time out"
    elif broken:
        worse = f"{some(broken, 5)} broke"
    elif new and old == 0 and not excused:
        worse = "they passed before, and now fail"
    elif before.understood and not after.understood:
        worse = "they no longer run"
    elif new is not None and not is_cut and (fewer or skips):
        broken, worse = lost, f"{some(lost, 5) or 'a test'} passed before, and is now skipped, failing or not run"
    return SuiteCheck(
        command=command,
        before=before.tally,
        after=after.tally,
        passes=new == 0 and not after.tally.failed,
        ran=new == 0 or (new is not None and not is_cut and bool(after.tally.passed or after.nameable or excused)),
        worse=worse and f"The project's tests get worse: {worse}.",
        broken=broken[:MAX_NAMES],
        rewritten=excused[:MAX_NAMES],
        unreached=sorted(unreached)[:MAX_NAMES] or None,
        doubt=doubt,
        output=clip(after.outcome.output, EXCERPT_BYTES) if new != 0 else "",
    )
