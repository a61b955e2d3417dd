"""A digest as `models/diagnosis.py` has it, and the digests that need no measuring."""

from reflexbox.sandbox.diagnosis.digests import Digest, fails
from reflexbox.sandbox.diagnosis.project import Project
from reflexbox.sandbox.diagnosis.sight import Json


def told(symptom: str, digest: Digest, unseen: list[str], project: Project) -> Json:
    def masked(text: str) -> str:
        return str(project.tidy({"message": text})["message"])

    return {
        "symptom": symptom,
        "finding": masked(digest.finding),
        "suspects": digest.suspects,
        "notes": list(map(masked, digest.notes)),
        "unseen": list(map(masked, dict.fromkeys(unseen)))[:10],
    }


def why_failed(reports: list[Json], project: Project) -> Json | None:
    """Only what adds to the traceback that a command has printed."""
    digest = fails.failures(reports, project)
    digest.suspects = [each for each in digest.suspects if each["locals"]]
    return told("fails", digest, [], project) if digest.suspects else None


def why_refused(report: Json | None, printed: list[str], since: float, project: Project) -> Json | None:
    """Of a request that was sent at `since`: its crash, or else what the app has printed."""
    if not report:
        digest = Digest("No crash was captured. Meanwhile the app printed:", notes=printed)
        return told("fails", digest, [], project) if printed else None
    digest = fails.failures([report], project)
    if report.get("example_at", since) < since:
        digest.notes.append("The values are those of the same crash a moment earlier.")
    return told("fails", digest, [], project)
