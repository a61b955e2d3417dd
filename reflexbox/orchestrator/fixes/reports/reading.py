"""Tells what kind of report a text is, and reads it."""

import json
import re
from xml.etree import ElementTree

from reflexbox.errors import Code, Problem
from reflexbox.models.crashes import Crash, Error
from reflexbox.models.fixes import Report
from reflexbox.models.sessions import storable
from reflexbox.orchestrator.fixes.reports import cleaning, sentry, stacks
from reflexbox.orchestrator.fixes.reports.placing import Places, chain_of
from reflexbox.orchestrator.proofs.results import failed_tests
from reflexbox.orchestrator.text.masking import each_text
from reflexbox.orchestrator.text.rendering import clip

MAX_ERRORS, MAX_TESTS = 5, 20
TEXT_BYTES = 8000
TROUBLE = re.compile(r"FAIL|ERROR|[Ee]rror\b|Exception|Traceback|panic|not ok|[✖✕●]|^E  ")
BEFORE, AFTER = 3, 12


def read(text: str, places: Places) -> Report:
    text = text.lstrip("\ufeff")
    if "\0" in text[:200]:
        raise Problem(Code.INVALID, "The report is not UTF-8 text. Save it as UTF-8 and try again.")
    if not text.strip():
        raise Problem(Code.INVALID, "The report is empty.")
    whole = re.sub(r"\A```\w*\s*\n|\n```\Z", "", text.strip())
    try:
        report = _as_junit(whole, places) or _as_sentry(whole) or _as_text(text, places)
    except RecursionError:
        raise Problem(Code.TOO_LARGE, "The report is nested too deeply.") from None
    return _finished(report, places)


def of_crash(crash: Crash) -> Report:
    return Report(kind="crash", title=crash.title, errors=[crash.error])


def _as_junit(text: str, places: Places) -> Report | None:
    if not re.match(r"(<\?[^>]*>\s*|<!--[^>]*>\s*)*<(testsuites?\b|!DOCTYPE testsuite)", text):
        return None
    if "<!ENTITY" in text:
        raise Problem(Code.INVALID, "The report's XML declares entities, which JUnit XML has no need of.")
    try:  # some runners leave colour codes in, which XML forbids
        root = ElementTree.fromstring(re.sub(r"[\0-\x08\x0b-\x1f]", "", storable("\n".join(cleaning.lines_of(text)))))
    except ElementTree.ParseError as error:
        raise Problem(Code.INVALID, f"The report is JUnit XML that cannot be read: {error}. Is it whole?") from None
    report, texts = Report(kind="junit", title=""), list[str]()
    for case in root.iter("testcase"):
        for failure in (each for each in case if each.tag in ("failure", "error") and len(texts) < MAX_TESTS):
            report.tests.append(" ".join(filter(None, [case.get("classname"), case.get("name")])))
            said = re.sub(r"#x1B\[[\d;]*m", "", f"{failure.get('message', '')}\n{failure.text or ''}")
            report.errors += _errors(cleaning.lines_of(said), places)
            texts.append(f"{report.tests[-1]}: {said.strip()}")
    if not texts:
        raise Problem(Code.INVALID, "The report is JUnit XML in which no test failed.")
    report.text = "\n\n".join(clip(each, TEXT_BYTES // min(len(texts), MAX_ERRORS)) for each in texts[:MAX_ERRORS])
    return report


def _as_sentry(text: str) -> Report | None:
    documents, position, decoder = list[object](), 0, json.JSONDecoder()
    while text.startswith(("{", "["), position) and len(documents) < 20:
        try:
            document, position = decoder.raw_decode(text, position)
        except ValueError as error:
            if not documents and re.match(r'\{\s*"', text) and '"stacktrace"' in text:
                raise Problem(Code.INVALID, f"The report is JSON that cannot be read: {error}. Is it whole?") from None
            break
        documents.append(document)
        position += len(re.split(r"\S", text[position : position + 100])[0])
    report = sentry.read(event) if (event := sentry.event_in(documents)) else None
    return report if report and (report.errors or (report.text and "event_id" in text.replace("ID", "_id"))) else None


def _as_text(text: str, places: Places) -> Report:
    lines = cleaning.lines_of(text)
    errors, bare = _errors(lines, places), cleaning.bare(lines)
    tests = failed_tests(bare)
    is_log = tests or any(error.frames for error in errors)
    return Report(kind="log" if is_log else "words", title="", errors=errors, tests=tests, text=_excerpt(bare))


def _errors(lines: list[str], places: Places) -> list[Error]:
    """Of the ways in which the lines may have been wrapped, the one that gives the most frames."""

    def worth(errors: list[Error]) -> tuple[int, int]:
        frames = [frame for error in errors for each in chain_of(error) for frame in each.frames]
        return sum(bool(places.find(frame.file)) for frame in frames), len(frames)

    readings = cleaning.readings(lines, stacks.BEGINS)
    return max((stacks.errors_in(cleaning.bare(each)) for each in readings), key=worth)


def _excerpt(lines: list[str]) -> str:
    """Of a long log, what stands around its troubles."""
    if len(text := "\n".join(lines).strip()) > TEXT_BYTES:
        hits = [number for number, line in enumerate(lines) if TROUBLE.search(line)] or [len(lines)]
        near = {each for hit in hits[:200] + hits[-200:] for each in range(max(0, hit - BEFORE), hit + AFTER)}
        rows = [("" if n - 1 in near else "[…]\n") + lines[n] for n in sorted(near) if n < len(lines)]
        text = "\n".join(rows)
    return clip(text, TEXT_BYTES)


def _finished(report: Report, places: Places) -> Report:
    """Errors in the project's own code go first, and each is there once."""
    distinct: dict[tuple[str, str], Error] = {}
    for error in sorted(report.errors, key=lambda error: -places.place(error)):
        distinct.setdefault((error.type, error.message), error)
    errors = [error for error in distinct.values() if error.frames or error.cause] or [*distinct.values()]
    report.errors, report.tests = errors[:MAX_ERRORS], report.tests[:MAX_TESTS]
    for error in report.errors:
        places.quote(error)
    titles = (
        [] if report.kind == "words" else [": ".join(filter(None, [e.type, e.message])) for e in errors] + report.tests
    )
    report.title = next(filter(None, [*titles, report.text, "A report"])).strip().partition("\n")[0][:200]
    return Report.model_validate(each_text(report.model_dump(), storable))
