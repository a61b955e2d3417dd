"""A digest as `models/diagnosis.py` has it, and the digests that come unasked."""

import re

from reflexbox.sandbox.crashes.commands import Reports
from reflexbox.sandbox.crashes.tidying import errors_in
from reflexbox.sandbox.diagnosis.digests import Digest, fails, overdue, stuck
from reflexbox.sandbox.diagnosis.looks import gocover, goroutines, programs
from reflexbox.sandbox.diagnosis.looks.replays import AGAIN, Replays
from reflexbox.sandbox.diagnosis.project import Project
from reflexbox.sandbox.diagnosis.routes import ANOTHERS, EXACT, UNKNOWN, Routes
from reflexbox.sandbox.diagnosis.sight import Json, Sight
from reflexbox.sandbox.processes import capture

PLAIN_TEST = re.compile(
    r"(?P<run>\s*(cd [^;&|<>`$]+&& *)?(\w+=[^\s;&|<>`$]* +)*(go|cargo) test\b([^;&|<>`$\n'\"]|'[^']*'|\"[^\"`$]*\")*?)"
    r"( +2>&1)?(?P<pipe> *\| *(tail|head|grep|tee)\b.*)?\s*"
)
"""A command that can be run again for its build alone."""
SOME_FAILED = re.compile(r"(?m)^(FAIL\b(?!.*\[(build|setup) failed)|test result: FAILED|error: test failed)")
TIMED_OUT = "panic: test timed out after"
BUILD_SECONDS, UNPIPED_SECONDS = 20, 10
SERVING = ("MainThread", "AnyIO", "asyncio_")
"""The threads of Python's that may work for a request, though their stacks do not show it."""
ASK = "give `diagnose` this request as a `curl` command, with the symptom `fails`."
UNTOLD = f"If Python, Node or Go code handled the error, {ASK}"


def told(symptom: str, digest: Digest, unseen: list[str], project: Project) -> Json:
    return {
        "symptom": symptom,
        "finding": project.masked_text(digest.finding),
        "suspects": digest.suspects,
        "notes": list(map(project.masked_text, digest.notes)),
        "unseen": list(map(project.masked_text, dict.fromkeys(unseen)))[:10],
    }


def why_failed(reports: list[Json], project: Project) -> Json | None:
    """Only what adds to the traceback that a command has printed."""
    digest = fails.failures(reports, project)
    valued = [each for each in digest.suspects if each["locals"]]
    digest.suspects = [*digest.suspects[:1], *(each for each in digest.suspects[1:] if each in valued)]
    return told("fails", digest, [], project) if valued else None


def why_the_app_failed(crash: Json, project: Project) -> Json:
    """While a command ran, which may well have been its client."""
    digest = fails.failures([crash], project)
    digest.finding = f"Meanwhile the app had crash {crash['id']}. {digest.finding}"
    return told("fails", digest, [], project)


async def why_test_failed(command: str, output: str, project: Project, env: dict[str, str]) -> Json | None:
    """Go and Rust keep nothing of a failure, so the first test that failed is run again, alone."""
    if TIMED_OUT in output:
        return _why_timed_out(output, project)
    if not (plain := PLAIN_TEST.fullmatch(command)):
        return None
    if plain["pipe"] and SOME_FAILED.search(output) and not programs.failed_tests(output):
        _, *printed = await capture(["bash", "-c", plain["run"]], cwd=project.cwd, env=env, seconds=UNPIPED_SECONDS)
        output = b"\n".join(printed).decode(errors="replace")
        if TIMED_OUT in output:
            return _why_timed_out(output, project)
    if not (tests := programs.failed_tests(output)):
        return None
    reports = Reports()
    reports.read(output)
    sight = Sight(failures=gocover.failures(output, project.root) + reports.chosen(output, failed=True))
    has_place = bool(fails.failures(sight.failures, project).suspects)
    with Replays(project) as replays:
        keeping = programs.keeping(gocover.with_flags(env, *gocover.FLAGS), replays.folder, only=tests[0])
        await capture(["bash", "-c", plain["run"]], cwd=project.cwd, env=keeping, seconds=BUILD_SECONDS)
        await replays.add_locals(sight, tests[0])
    if overdue.fits(sight, project):
        return told("fails", overdue.digest(sight, project), [], project)
    found = why_failed(sight.failures, project)
    if not (found or has_place) and (digest := fails.failures(sight.failures, project)).suspects:
        found = told("fails", digest, [], project)
    return found and found | {"notes": [AGAIN]}


def _why_timed_out(output: str, project: Project) -> Json | None:
    found = goroutines.from_dump(output)
    waiters = [goroutines.as_waiter(each, project) | {"pid": 0} for each in found]
    files = (frame["file"] for each in found for frame in project.own(each["frames"]))
    folders = {(project.root / file).parent for file in files}
    project.narrow(str(file) for folder in folders for file in folder.glob("*.go"))
    digest = stuck.digest(Sight(waiters=waiters), project)
    return told("stuck", digest, goroutines.unseen(waiters, project), project) if digest.suspects else None


class Refusal:
    """A request that failed."""

    def __init__(self, target: str, since: float, project: Project, *, was_answered: bool) -> None:
        """It was sent at `since`."""
        self._routes, self._project, self._was_answered = Routes([target], project), project, was_answered
        self._since = since

    def crash_among(self, reports: list[Json]) -> Json | None:
        """Of those that fit it equally well, the first."""
        best = max(reports, key=self._fit, default=None)
        return best if best and self._fit(best) != ANOTHERS else None

    def _fit(self, report: Json) -> int:
        if self._was_answered and (report.get("language"), report.get("origin")) == ("go", "logged"):
            return ANOTHERS  # `net/http` hangs up on the request whose panic it logs
        frames = (frame for error in errors_in(report["error"]) for frame in error.get("frames") or ())
        own, requests = self._project.own(list(frames)), report.get("requests") or [report.get("request")]
        fit = max(self._routes.fit(own, each) for each in set(requests))
        if report.get("language") == "node" and fit == EXACT:  # which only says what 5xx came after it
            fit = self._routes.fit(own)
        if report.get("origin") in ("uncaught", "rejection"):  # which may end the app
            return max(fit, UNKNOWN)
        is_in_a_thread = report.get("language") == "python" and not report["thread"].startswith(SERVING)
        is_a_job = fit == UNKNOWN and is_in_a_thread and report.get("first_at", self._since) < self._since
        return ANOTHERS if is_a_job and not any(requests) else fit

    def told(self, reports: list[Json], printed: list[str]) -> Json:
        """Its crash, or else what the app has printed."""
        if report := self.crash_among(reports):
            digest = fails.failures([report], self._project)
            if report.get("language") == "go" and not any(each["locals"] for each in digest.suspects):
                digest.notes.append(f"For its values, {ASK}")
            if report.get("language") == "python" and report["origin"] == "logged" and self._fit(report) == UNKNOWN:
                digest.finding += " Nothing ties that to this request, so it may be of other work."
            if self._routes.of_path(report.get("request")) == ANOTHERS:
                digest.notes.append("The message and values are those of the same crash in another request.")
            elif report.get("example_at", self._since) < self._since:
                digest.notes.append("The message and values are those of the same crash a moment earlier.")
        elif reports:
            other = f"Meanwhile, in what seems to be other work: {fails.failures(reports[:1], self._project).finding}"
            digest = Digest(f"No crash of this request was captured. {UNTOLD}", notes=[other])
        else:
            finding = f"No crash was captured. {UNTOLD}"
            digest = Digest(f"{finding} Meanwhile the app printed:" if printed else finding, notes=printed)
        return told("fails", digest, [], self._project)
