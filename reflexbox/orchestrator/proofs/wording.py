"""A proof's checks in words, for a tool's reply, the command line and a pull request."""

from statistics import median

from reflexbox.models.changes import OWN_STEP, Checks, Measurement, Outcome, Proof, Quantity, Runs, SuiteCheck, Tally
from reflexbox.orchestrator.proofs import chance
from reflexbox.orchestrator.proofs.verdicts import Judgement
from reflexbox.orchestrator.text import cargo
from reflexbox.orchestrator.text.rendering import clip, some

DOUBTFUL = 0.05
EVIDENCE_BYTES = 9000
ONLY_THE_SUITE = "The command itself fails before and passes after."
NOT_EXCUSED = (
    "A rewritten test is excused only if the command runs it, under its old name, and it fails on the baseline."
)


def evidence(proof: Proof | Judgement) -> list[str]:
    """What a model needs to see beside the verdict."""
    checks, parts = proof.checks or Checks(), []
    if checks.altered:
        title = f"Altered tests, for a person to judge: {some([change.path for change in checks.altered])}"
        parts.append((title, "".join(change.diff for change in checks.altered)))
    if checks.suite and proof.verdict != "PROVEN":
        parts.append(("The project's tests with the changes", checks.suite.output))
    elif proof.before and proof.after:
        parts += [*outcome_parts("Before", proof.before), *outcome_parts("After", proof.after)]
    return shown(parts)


def outcome_parts(title: str, outcome: Outcome) -> list[tuple[str, str]]:
    ending = "timed out" if outcome.exit_code is None else f"exit code {outcome.exit_code}"
    log = [("The app's log", outcome.app_log)] if outcome.app_log and outcome.exit_code != 0 else []
    seen = [("What was seen of it", outcome.evidence)] if outcome.evidence else []
    return [(f"{title}: {ending}", outcome.output), *seen, *log]


def shown(parts: list[tuple[str, str]]) -> list[str]:
    room = EVIDENCE_BYTES // max(2, len(parts))
    return [f"[{title}]\n{clip(cargo.quieter(text)[0], room)}".rstrip() for title, text in parts]


def runs(counts: Runs) -> str:
    said = f"It failed {counts.failed_before} of {counts.before} runs before"
    said += f", and {counts.failed_after} of {counts.after} after."
    if 0 < counts.failed_before < counts.before and not counts.failed_after:
        luck = chance.luck(counts.before, counts.failed_before)
        if luck > DOUBTFUL:
            return f"{said} A change that does nothing has a {luck:.0%} chance of that, so more runs would be surer."
    return said


def suite(check: SuiteCheck) -> str:
    if check.worse:
        return check.worse
    if not check.ran and check.doubt:
        return f"The project's tests show nothing. {check.doubt}"
    if not check.ran:
        return "The project's tests could not be run on either side, so they show nothing."
    said = "The project's tests still pass" if check.passes else "The project's tests do no worse"
    if check.after.total:
        said += f" ({_tally(check.before)} before; {_tally(check.after)} after)"
    said += f", but for {some(check.rewritten)}, which the change rewrites." if check.rewritten else "."
    if check.unreached:
        said += f" These fail, and did not run on the baseline: {some(check.unreached, 5)}."
    return f"{said} {check.doubt}" if check.doubt else said


def measurement(measured: Measurement) -> str:
    old, new = median(measured.before), median(measured.after)
    before, after, noise = (_amount(measured.quantity, value) for value in (old, new, measured.noise))
    said = f"The median {measured.quantity} of {len(measured.before)} alternating runs went from {before} to {after}"
    if measured.beyond_noise:
        return f"{said}: {1 - new / old:.0%} less, and beyond the noise of {noise}."
    return f"{said}, which is no gain beyond the noise of {noise}."


def _amount(quantity: Quantity, value: float) -> str:
    return f"{value:.3f} s" if quantity == "time" else f"{value / 2**20:.1f} MB"


def _tally(tally: Tally) -> str:
    return ", ".join(f"{count} {word}" for word, count in tally if count) or "none ran"


def not_set_up(outcome: Outcome) -> str:
    """To follow a sentence."""
    if not (trouble := clip(outcome.not_installed or "", 1000)):
        return ""
    return trouble.removeprefix(OWN_STEP) if outcome.failed_a_step else f" Its sandbox was not fully set up: {trouble}"
