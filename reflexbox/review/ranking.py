"""Findings' ids, their order, and which of them are one."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable
from difflib import SequenceMatcher

from reflexbox.models.reviews import LABELS, SEVERITIES, Finding

NEARBY_LINES = 5
ALIKE = 0.8


def finding_id(file: str, lines: list[str], line: int) -> str:
    """A model words a finding anew each time, and lines move. The line's own text is what lasts."""
    texts = ["".join(text.split()) for text in lines[:line]]
    return hashlib.sha256(f"{file}\0{texts[-1]}\0{texts.count(texts[-1])}".encode()).hexdigest()[:8]


def ranked(findings: Iterable[Finding]) -> list[Finding]:
    """Of duplicates, the one with the best evidence stands for all."""
    by_file: dict[str, list[Finding]] = defaultdict(list)
    for finding in sorted(findings, key=lambda f: (LABELS.index(f.label), SEVERITIES.index(f.severity), f.line)):
        same = next((other for other in by_file[finding.file] if _same(finding, other)), None)
        if not same:
            by_file[finding.file].append(finding.model_copy(update={"duplicates": []}))
        elif finding.label != "refuted" or same.label == "refuted":
            same.duplicates.append(finding.title)
    return sorted(
        (finding for group in by_file.values() for finding in group),
        key=lambda f: (f.label == "refuted", SEVERITIES.index(f.severity), LABELS.index(f.label), f.file, f.line),
    )


def _same(one: Finding, other: Finding) -> bool:
    if one.id == other.id:
        return True
    if abs(one.line - other.line) > NEARBY_LINES or (one.label == "refuted") != (other.label == "refuted"):
        return False
    return SequenceMatcher(None, one.title.lower(), other.title.lower()).ratio() >= ALIKE
