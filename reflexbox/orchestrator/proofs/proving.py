"""Proves the workspace as it is against the baseline, and records that."""

from pathlib import PurePosixPath

from reflexbox.files.trees import Tree, check_name, folders_of, readable
from reflexbox.models.changes import Proof
from reflexbox.orchestrator.changes import diffs, states
from reflexbox.orchestrator.changes.merging import differing
from reflexbox.orchestrator.launching.forks import Forks
from reflexbox.orchestrator.proofs import records, testfiles
from reflexbox.orchestrator.proofs.prover import Claim, Prover
from reflexbox.orchestrator.proofs.sides import Sides
from reflexbox.orchestrator.proofs.verdicts import Judgement
from reflexbox.orchestrator.proofs.wording import not_set_up
from reflexbox.orchestrator.sessions.session import Session
from reflexbox.orchestrator.store.database import Database
from reflexbox.orchestrator.store.vault import BASELINE
from reflexbox.orchestrator.text.rendering import some


async def prove(db: Database, forks: Forks, session: Session, claim: Claim, keep: list[str]) -> Proof:
    keep = [check_name(PurePosixPath(session.relative(path)).as_posix()) for path in keep]
    unsynced = (await forks.launcher.sync(session)).conflicts
    vault = session.vault
    tried = await states.capture(session, keep, pin=True)  # a reproduction may be an ignored file
    now = await states.capture(session, pin=True) if keep else tried
    old = await states.marked(vault, BASELINE) if vault.mark(BASELINE) else now.files
    await states.pin(vault, old)
    kept = {name: file for name, file in tried.files.items() if {name, *folders_of(name)} & {*keep}}
    # Rust keeps a test in the file that gets the fix.
    inline = {name: old[name] for name in kept if name.endswith(".rs") and name in old}
    tested = await testfiles.with_tests_of(vault, inline, {name: kept[name] for name in inline})
    kept |= {name: file for name, file in tested.items() if claim.strict or file != old[name]}
    if missing := sorted({*keep} - {path for name in kept for path in (name, *folders_of(name))}):
        found = Judgement("NOT REPRODUCED", f"The workspace has no {some(missing)}, so there is nothing to run.")
    else:
        found = await Prover(Sides(forks, session)).judge(claim, old, kept, tried.files)
    if found.after and found.after.not_installed:
        found.reason += not_set_up(found.after)
        await forks.launcher.install(session)  # a question for a person went with the fork, so ask it here
    if unsynced:
        found.reason += f" The user's own edits to {some(unsynced)} clash with the sandbox's, and were left out."
    return await record(db, session, claim, keep, found, old, tried.files, now.state)


async def record(
    db: Database, session: Session, claim: Claim, keep: list[str], found: Judgement, old: Tree, new: Tree, state: str
) -> Proof:
    """It is stale while the workspace is in another `state`."""
    baseline = await states.pin(session.vault, old)
    return records.record(
        db,
        session,
        verdict=found.verdict,
        reason=found.reason,
        command=claim.command,
        keep=keep,
        expect=claim.expect,
        before=found.before and found.before.model_dump(),
        after=found.after and found.after.model_dump(),
        checks=found.checks.model_dump() if claim.strict else None,
        baseline=baseline,
        state=state,
        files=list(map(readable, differing(old, new))),
        patch=await diffs.patch(session.vault, baseline, await states.pin(session.vault, new)),
        stale=(await states.capture(session)).state != state,
    )
