"""A review as text, and as the files of its folder."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from reflexbox.models.reviews import LABELS, Finding, Plan, Review
from reflexbox.review.planning import tally
from reflexbox.review.sarif import sarif


def plan_lines(plan: Plan) -> list[str]:
    profile = plan.profile
    return [
        f"Project: {profile.type}; {', '.join(profile.languages + profile.frameworks) or 'no known language'}",
        f"Dimensions: {', '.join(profile.dimensions)}",
        f"Files: {len(plan.files)}. Skipped: {tally(plan.skipped)}",
        *(f"Too large to review: {name}" for name in plan.too_large),
        *profile.warnings,
    ]


def estimate_line(plan: Plan) -> str:
    return f"Estimated cost: ${plan.estimate.low_usd:.2f} to ${plan.estimate.high_usd:.2f}"


def headline(review: Review) -> str:
    counts = Counter(finding.label for finding in review.findings)
    found = ", ".join(f"{counts[label]} {label}" for label in LABELS)
    return f"Review {review.id} is {review.state}: {found}. Cost: ${review.cost_usd:.2f}. {review.error or ''}".strip()


def finding_line(finding: Finding) -> str:
    fix = f" [fix {finding.fix.status}]" if finding.fix else ""
    where = f"{finding.file}:{finding.line}"
    return f"{finding.id}  {finding.severity:<8}  {finding.label:<12}  {where}  {finding.title}{fix}"


def missed_lines(review: Review) -> list[str]:
    return [f"Missed ({gap.stage}): {gap.subject}. {gap.reason}" for gap in review.missed]


def folder(review: Review) -> dict[str, str]:
    """The contents of `.reflect/sessions/ID/`, by path."""
    data = review.model_dump(mode="json")
    plan = data.pop("plan")
    questions, findings = defaultdict(list), defaultdict(list)
    for question in data.pop("questions"):
        questions[question["file"]].append(question)
    for finding in review.findings:
        findings[finding.file].append(finding)
    return {
        "project-profile.json": _json(plan.pop("profile")),
        **{f"analyses/{finding['id']}.json": _json(finding) for finding in data.pop("findings")},
        **{f"questions/{file}.json": _json(asked) for file, asked in questions.items()},
        **{
            f"reports/{file}.md": _file_report(review, file, findings[file]) for file in {*review.plan.files, *findings}
        },
        "manifest.json": _json(data | plan),
        "reports/summary.md": "\n".join(_summary(review)) + "\n",
        "reports/review.json": _json(review.model_dump(mode="json")),
        "reports/review.sarif": _json(sarif(review)),
    }


def _json(value: Any) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False) + "\n"


def _text(text: str) -> str:
    """The model's words may be steered by the code that it read, so they make no link, image or tag."""
    return re.sub(r"([\\<\[\]|`])", r"\\\1", text)


def _fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text.rstrip()}\n{fence}"


def _summary(review: Review) -> Iterator[str]:
    yield f"# Code review\n\n{_text(headline(review))}\n"
    yield from (f"- {_text(line)}" for line in plan_lines(review.plan))
    if review.findings:
        yield "\n| Id | Severity | Label | Place | Finding | Fix |\n|---|---|---|---|---|---|"
    for item in review.findings:
        place = f"[{_text(item.file)}:{item.line}]({quote(item.file)}.md)"
        cells = (item.id, item.severity, item.label, place, _text(item.title), item.fix.status if item.fix else "")
        yield f"| {' | '.join(cells)} |"
    if review.missed:
        yield "\n## Missed\n"
        yield from (f"- {_text(line)}" for line in missed_lines(review))


def _file_report(review: Review, file: str, findings: list[Finding]) -> str:
    nothing = "No findings." if review.state == "complete" else f"No findings so far: the review is {review.state}."
    blocks = [block for finding in findings for block in _finding(finding)] or [nothing]
    return "\n\n".join([f"# {_text(file)}", *blocks]) + "\n"


def _finding(finding: Finding) -> Iterator[str]:
    yield f"## {_text(finding.title)}"
    yield f"`{finding.id}`, line {finding.line}: {finding.severity}, {finding.dimension}, **{finding.label}**"
    yield from (_fenced(finding.code), _text(finding.explanation), _text(finding.reason))
    if finding.suggestion:
        yield f"Suggestion: {_text(finding.suggestion)}"
    if finding.duplicates:
        yield f"Also reported as: {_text('; '.join(finding.duplicates))}"
    if reproduction := finding.reproduction:
        yield f"### Reproduction\n\nRun it again with `reflexbox review replay {finding.id}`."
        yield from (f"{_text(name)}:\n\n{_fenced(text)}" for name, text in reproduction.files.items())
        yield _fenced(f"$ {reproduction.command}\n{finding.outcome.output if finding.outcome else ''}")
    if fix := finding.fix:
        yield f"### Fix: {fix.status}\n\n{_text(f'{fix.summary} {fix.reason}'.strip())}"
