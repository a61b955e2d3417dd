"""The review proper: ask, screen, investigate. A stage's steps are laid out from the results before it."""

import asyncio

from reflexbox.errors import Code, Problem
from reflexbox.models.reviews import SEVERITIES, Finding, Reproduction
from reflexbox.orchestrator.changes import snapshots
from reflexbox.orchestrator.rendering import some
from reflexbox.orchestrator.reviews.bench import WORKING, Bench
from reflexbox.orchestrator.reviews.crew import Crew
from reflexbox.orchestrator.reviews.ledger import Ledger
from reflexbox.orchestrator.reviews.tables import StepRow
from reflexbox.orchestrator.sessions.session import Session
from reflexbox.wire.files import check_name

MAX_REPRODUCTION_CHARACTERS = 200_000


async def review(crew: Crew) -> None:
    ledger = crew.ledger
    places = ((f"{part.file}:{part.first}-{part.last}", part) for part in ledger.plan.parts)
    ledger.lay_out("ask", ((at, at, {"file": part.file, "lines": [part.first, part.last]}) for at, part in places))
    await crew.work("ask")

    asked = [step for step in ledger.steps(StepRow.stage == "ask") if step.result and step.result["questions"]]
    ledger.lay_out("screen", ((s.id, s.subject, {**s.given, **(s.result or {}), "ask": s.id}) for s in asked))
    await crew.work("screen")

    # The worst suspicions go first, in case the budget ends before the list does.
    kept = sorted((pair for pair in ledger.questions() if pair[1].kept), key=lambda p: SEVERITIES.index(p[1].severity))
    ledger.lay_out("investigate", ((key, f"{item.file}:{item.line}", item.model_dump()) for key, item in kept))

    async def equip(step: StepRow, bench: Bench) -> Session | None:
        if bench.obstacle or ledger.row.agent == "client":
            return None
        return await bench.fork(await ledger.session.vault.tree(ledger.row.reviewed), WORKING)

    await crew.work("investigate", equip)


async def texts_in(fork: Session, names: list[str]) -> dict[str, str]:
    async with fork.vault.lock:
        files = (await snapshots.take(fork, also=map(check_name, names))).files
    if missing := [name for name in names if name not in files]:
        raise Problem(Code.NOT_FOUND, f"There is no file {some(missing)} to keep.")
    contents = await asyncio.to_thread(list, fork.vault.contents({name: files[name] for name in names}))
    return {name: content.data.decode(errors="replace") for name, content in contents}


async def try_out(ledger: Ledger, bench: Bench, finding: Finding, reproduction: Reproduction) -> None:
    """Label the finding by what its reproduction does on the files as they were reviewed."""
    project = await ledger.session.vault.tree(ledger.row.reviewed)
    if existing := [name for name in map(check_name, reproduction.files) if name in project]:
        raise Problem(Code.INVALID, f"A reproduction may only add files, and {some(existing)} is the project's own.")
    if sum(map(len, reproduction.files.values())) > MAX_REPRODUCTION_CHARACTERS:
        raise Problem(Code.TOO_LARGE, f"A reproduction may have {MAX_REPRODUCTION_CHARACTERS:,} characters.")
    replay = await bench.replay(project, reproduction)
    finding.label = "reproduced" if replay.reproduced else "unreproduced"
    finding.reproduction, finding.outcome, finding.reason = reproduction, replay.outcome, replay.reason
