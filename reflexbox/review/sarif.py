"""A review as SARIF 2.1.0, for code scanning."""

from importlib.metadata import version
from typing import Any
from urllib.parse import quote

from reflexbox.models.reviews import Finding, Review

LEVELS = {"critical": "error", "high": "error", "medium": "warning", "low": "note"}


def sarif(review: Review) -> dict[str, Any]:
    """Refuted findings are left out: a code scanner would show each as an alert."""
    rules = sorted({finding.dimension for finding in review.standing})
    driver = {
        "name": "Reflexbox",
        "version": version("reflexbox"),
        "rules": [{"id": rule, "shortDescription": {"text": rule.replace("_", " ").capitalize()}} for rule in rules],
    }
    gaps = [
        {"level": "error", "message": _message(f"Missed ({gap.stage}): {gap.subject}. {gap.reason}")}
        for gap in review.missed
    ]
    run = {
        "tool": {"driver": driver},
        "invocations": [{"executionSuccessful": review.state == "complete", "toolExecutionNotifications": gaps}],
        "results": [_result(finding, rules.index(finding.dimension)) for finding in review.standing],
    }
    return {"version": "2.1.0", "runs": [run]}


def _result(finding: Finding, rule: int) -> dict[str, Any]:
    place = {
        "artifactLocation": {"uri": quote(finding.file), "uriBaseId": "%SRCROOT%"},
        "region": {"startLine": finding.line, "snippet": {"text": finding.code}},
    }
    return {
        "ruleId": finding.dimension,
        "ruleIndex": rule,
        "level": LEVELS[finding.severity],
        "message": _message(f"{finding.title} ({finding.label})\n\n{finding.explanation}"),
        "locations": [{"physicalLocation": place}],
        "partialFingerprints": {"reflexboxFinding/v1": finding.id},
        "properties": {"severity": finding.severity, "label": finding.label},
    }


def _message(text: str) -> dict[str, str]:
    """In a message, braces are placeholders and brackets make links."""
    return {"text": text.translate(str.maketrans({"{": "{{", "}": "}}", "[": r"\[", "]": r"\]"}))}
