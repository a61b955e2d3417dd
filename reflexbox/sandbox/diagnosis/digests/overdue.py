"""A test that gives up waiting has met a hang, and who was waiting then tells more than the lines that it ran."""

from dataclasses import replace

from reflexbox.sandbox.diagnosis.digests import Digest, fails, stuck
from reflexbox.sandbox.diagnosis.project import Project
from reflexbox.sandbox.diagnosis.sight import Sight


def fits(sight: Sight, project: Project) -> bool:
    return bool(sight.failures) and any(project.own(each["frames"]) for each in sight.waiters)


def digest(sight: Sight, project: Project) -> Digest:
    failure = fails.failures(sight.failures, project)
    hang = stuck.digest(replace(sight, runs=[run for run in sight.runs if run.get("failed")][:1]), project)
    return Digest(f"{failure.finding} It had given up waiting. {hang.finding}", hang.suspects, hang.notes)
