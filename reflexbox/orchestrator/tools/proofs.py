"""Proof that a change fixes a bug."""

from typing import Annotated

from reflexbox.models.changes import Quantity
from reflexbox.models.sessions import Text
from reflexbox.models.tools import Reply
from reflexbox.orchestrator.proofs import proving, wording
from reflexbox.orchestrator.proofs.prover import Claim
from reflexbox.orchestrator.store.vault import FIRST_DATA, UNMIGRATED
from reflexbox.orchestrator.text.rendering import some
from reflexbox.orchestrator.tools.toolbox import Call, doc, tool


def _has_new_data(call: Call) -> bool:
    return call.session.vault.mark(UNMIGRATED) not in (None, call.session.vault.mark(FIRST_DATA))


@tool("control", "shell")
async def prove_fix(
    call: Call,
    command: Annotated[Text, doc("Run by bash. It must fail while the bug is there.", min_length=1, max_length=30_000)],
    keep: Annotated[
        list[Text] | Text | None, doc("The reproduction's new or edited files, which the baseline gets too.")
    ] = None,
    expect: Annotated[Text | None, doc("Text that the failure must show.", max_length=2000)] = None,
    timeout: Annotated[int, doc("Milliseconds for each run.", ge=1, le=3_600_000)] = 120_000,
    suite: Annotated[
        Text | None, doc("Runs the project's tests, which must do no worse.", min_length=1, max_length=30_000)
    ] = None,
    runs: Annotated[int | None, doc("For a flaky bug: runs on each side.", ge=1, le=1000)] = None,
    with_app: Annotated[bool, doc("Start the app on both sides, so that a request can show the bug.")] = False,
    measure: Annotated[Quantity | None, doc("Prove a gain instead. The command must then pass on both sides.")] = None,
) -> Reply:
    """Prove a fix: run a command on the project as the session began, and on the workspace as it is now.

    Each side gets a fresh sandbox. The reply starts with PROVEN, NOT REPRODUCED or NOT FIXED.
    """
    kept = [keep] if isinstance(keep, str) else keep or []
    claim = Claim(command, expect, timeout / 1000, suite, runs, with_app, measure)
    proof = await proving.prove(call.parts.db, call.parts.forks, call.session, claim, kept)
    rows = [f"{proof.verdict}: {proof.reason}", f"Changed since the baseline: {some(proof.files) or 'nothing'}."]
    if proof.before and proof.before.exit_code == 0 and proof.verdict == "NOT REPRODUCED" and _has_new_data(call):
        rows.append("Both sides began with the session's data, so with any that the fixed code has written here.")
    if proof.stale:
        rows.append("The workspace was edited while this ran, so the proof is stale already.")
    return Reply(text="\n".join([*rows, *wording.evidence(proof)]), data=proof)
