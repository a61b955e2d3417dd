"""Runs a reproduction on the baseline and on the changed workspace, each in a fresh fork."""

from pathlib import PurePosixPath

from reflexbox.files.trees import check_name, folders_of, readable
from reflexbox.models.changes import Proof
from reflexbox.orchestrator.changes import diffs, states
from reflexbox.orchestrator.changes.merging import differing
from reflexbox.orchestrator.launching.forks import Forks
from reflexbox.orchestrator.launching.launcher import Launcher
from reflexbox.orchestrator.proofs import records
from reflexbox.orchestrator.proofs.sides import Sides
from reflexbox.orchestrator.proofs.verdicts import Trial
from reflexbox.orchestrator.sessions.session import Session
from reflexbox.orchestrator.store.database import Database
from reflexbox.orchestrator.store.vault import BASELINE
from reflexbox.orchestrator.text.rendering import clip, some


async def prove(
    db: Database,
    launcher: Launcher,
    forks: Forks,
    session: Session,
    command: str,
    keep: list[str],
    expect: str | None,
    seconds: float,
) -> Proof:
    keep = [check_name(PurePosixPath(session.relative(path)).as_posix()) for path in keep]
    unsynced = (await launcher.sync(session)).conflicts
    vault = session.vault
    tried = await states.capture(session, keep, pin=True)  # a reproduction may be an ignored file
    now = await states.capture(session, pin=True) if keep else tried
    old = await states.marked(vault, BASELINE) if vault.mark(BASELINE) else now.files
    kept = {name: file for name, file in tried.files.items() if {name, *folders_of(name)} & {*keep}}
    trial = Trial(command, expect, old | kept, tried.files)
    baseline = await states.pin(vault, old)
    before = after = None
    if missing := sorted({*keep} - {path for name in kept for path in (name, *folders_of(name))}):
        verdict, reason = "NOT REPRODUCED", f"The workspace has no {some(missing)}, so there is nothing to run."
    else:
        session.progress(f"Running the proof in fresh forks: {command[:100]}")
        sides = Sides(forks, session)
        before, after = await sides.in_turn(trial.baseline, trial.changed, lambda side: side.run(command, seconds))
        verdict, reason = trial.judge(before, after)
        if after.not_installed:
            reason += f" The dependencies were not installed: {clip(after.not_installed, 1000)}"
            await launcher.install(session)  # a question for a person went with the fork, so ask it here
    if unsynced:
        reason += f" The user's own edits to {some(unsynced)} clash with the sandbox's, and were left out."

    return records.record(
        db,
        session,
        verdict=verdict,
        reason=reason,
        command=command,
        keep=keep,
        expect=expect,
        before=before and before.model_dump(),
        after=after and after.model_dump(),
        baseline=baseline,
        state=now.state,
        files=list(map(readable, differing(old, tried.files))),
        patch=await diffs.patch(vault, baseline, tried.state),
        stale=(await states.capture(session)).state != now.state,
    )
