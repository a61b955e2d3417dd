"""What a model is told for one step, whether it is our own agent or an MCP client."""

from importlib.resources import files

from reflexbox.models.fixes import Report
from reflexbox.orchestrator.fixes.record import FixRecord
from reflexbox.orchestrator.fixes.tables import FixStepRow
from reflexbox.orchestrator.text import crashes
from reflexbox.orchestrator.text.rendering import clip

ANGLES = [
    "",
    "Others are trying the obvious place. Look first at where the bad value or state comes from.",
    "Others are trying the obvious place. Look first at what the failing code's callers expect of it.",
]
"""So that attempts which race do not all make the same fix."""


def brief(record: FixRecord, step: FixStepRow, room: int) -> tuple[str, dict[str, str]]:
    """The task, and the evidence by its source. The report's words are never part of the task."""
    row, shown = record.row, record.reproduction
    way = "in_fork" if row.agent == "builtin" else "by_edits"
    texts = [files(__package__).joinpath(f"prompts/{name}.md").read_text("utf-8").strip() for name in (step.stage, way)]
    evidence = {"report": clip(described(record.report), room // 2 if shown else room)}
    evidence["the project's test command"] = row.suite or "None is known."
    if shown:
        failure = "\n".join(filter(None, [shown.outcome.output, shown.outcome.app_log]))
        evidence["reproduction"] = f"{shown.command}\nIts files: {', '.join(shown.files)}\n{clip(failure, room // 2)}"
    if step.tried:
        evidence["tried already"] = clip("\n".join(f"{each['what']}: {each['why_not']}" for each in step.tried), 1000)
    return "\n\n".join(filter(None, [*texts, ANGLES[(step.number - 1) % len(ANGLES)]])), evidence


def described(report: Report) -> str:
    rows = [report.title]
    if request := report.request:
        rows += [f"The request: {request.method} {request.url}", *(f"  {k}: {v}" for k, v in request.headers.items())]
        rows += [f"  {request.body}"] if request.body else []
    rows += [f"Failed: {test}" for test in report.tests]
    for error in report.errors:
        rows += crashes.error_rows(error)
    return "\n".join([*rows, *(["As it was reported:", report.text] if report.text != report.title else [])]).strip()
