"""The review proper: ask, screen, investigate. A stage's steps are laid out from the results before it."""

import asyncio

from reflexbox.errors import Code, Problem
from reflexbox.files.trees import check_name
from reflexbox.models.reviews import SEVERITIES, Finding, Reproduction
from reflexbox.orchestrator.changes import states
from reflexbox.orchestrator.reviews.record import ReviewRecord
from reflexbox.orchestrator.reviews.reproducer import Reproducer
from reflexbox.orchestrator.reviews.scheduler import Scheduler
from reflexbox.orchestrator.reviews.tables import StepRow
from reflexbox.orchestrator.runs.pipelines import WORKING
from reflexbox.orchestrator.sessions.session import Session
from reflexbox.orchestrator.text.rendering import some

MAX_REPRODUCTION_CHARACTERS = 200_000


async def review(scheduler: Scheduler) -> None:
    record = scheduler.record
    places = ((f"{part.file}:{part.first}-{part.last}", part) for part in record.plan.parts)
    record.lay_out("ask", ((at, at, {"file": part.file, "lines": [part.first, part.last]}) for at, part in places))
    await scheduler.work("ask")

    asked = [step for step in record.steps(StepRow.stage == "ask") if step.result and step.result["questions"]]
    record.lay_out("screen", ((s.id, s.subject, {**s.given, **(s.result or {}), "ask": s.id}) for s in asked))
    await scheduler.work("screen")

    # The worst suspicions go first, in case the budget ends before the list does.
    kept = sorted((pair for pair in record.questions() if pair[1].kept), key=lambda p: SEVERITIES.index(p[1].severity))
    record.lay_out("investigate", ((key, f"{item.file}:{item.line}", item.model_dump()) for key, item in kept))

    async def equip(step: StepRow, reproducer: Reproducer) -> Session | None:
        if reproducer.obstacle or record.row.agent == "client":
            return None
        return await reproducer.fork(await record.session.vault.tree(record.row.reviewed), WORKING)

    await scheduler.work("investigate", equip)


async def texts_in(fork: Session, names: list[str]) -> dict[str, str]:
    files = (await states.capture(fork, map(check_name, names))).files
    if missing := [name for name in names if name not in files]:
        raise Problem(Code.NOT_FOUND, f"There is no file {some(missing)} to keep.")
    contents = await asyncio.to_thread(list, fork.vault.contents_of(files, names))
    return {name: content.data.decode(errors="replace") for name, content in contents}


async def try_out(record: ReviewRecord, reproducer: Reproducer, finding: Finding, reproduction: Reproduction) -> None:
    """Label the finding by what its reproduction does on the files as they were reviewed."""
    project = await record.session.vault.tree(record.row.reviewed)
    if existing := [name for name in map(check_name, reproduction.files) if name in project]:
        raise Problem(Code.INVALID, f"A reproduction may only add files, and {some(existing)} is the project's own.")
    if sum(map(len, reproduction.files.values())) > MAX_REPRODUCTION_CHARACTERS:
        raise Problem(Code.TOO_LARGE, f"A reproduction may have {MAX_REPRODUCTION_CHARACTERS:,} characters.")
    replay = await reproducer.replay(project, reproduction)
    finding.label = "reproduced" if replay.reproduced else "unreproduced"
    finding.reproduction, finding.outcome, finding.reason = reproduction, replay.outcome, replay.reason
