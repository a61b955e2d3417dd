"""One call that measures a program and says what is wrong with it."""

import re
from typing import Annotated

from reflexbox.errors import Code, Problem
from reflexbox.models.diagnosis import Symptom
from reflexbox.models.sessions import Text
from reflexbox.models.tools import Reply
from reflexbox.orchestrator.changes import uncommitted
from reflexbox.orchestrator.changes.syncing import sync
from reflexbox.orchestrator.sessions import calls
from reflexbox.orchestrator.text import diagnosis
from reflexbox.orchestrator.tools.guarding import guard_actions
from reflexbox.orchestrator.tools.toolbox import Call, doc, tool
from reflexbox.orchestrator.tools.waiting import until_open

ON_THE_APP = {"stuck": 0.5, "slow": 5, "growing": 10, "fails": 0}
ON_A_COMMAND = {"stuck": 5, "slow": 30, "growing": 30, "fails": 120}
"""The seconds to watch for, unless told."""
CURL = re.compile(r"(?:for [^;]*; do )?curl [^;&|]*\b(?:localhost|127\.0\.0\.1):(\d{1,5})\b")
PORT_SECONDS = 30
SPARE_SECONDS = 400
"""For a command to compile in, and for the look at its end."""


@tool("control", in_reviews="running")
async def diagnose(
    call: Call,
    symptom: Symptom,
    command: Annotated[
        Text | None,
        doc("Run and measure this: tests, a script, or a curl of the app. Needs shell.", min_length=1, max_length=4000),
    ] = None,
    passing: Annotated[
        Text | None, doc("For `fails`: a like command that works, to compare with.", min_length=1, max_length=4000)
    ] = None,
    seconds: Annotated[float | None, doc("How long to watch. A command is then killed.", ge=0, le=600)] = None,
) -> Reply:
    """Measure the running app, or a command, and get the lines to blame, ranked, with values. Use it before guessing.

    stuck: who waits for whom, and deadlocks. slow: time by line, and repeated queries. growing: what keeps memory.
    fails: locals, swallowed exceptions, and the lines that only failing tests ran or that were just edited.
    """
    if passing and not (command and symptom == "fails"):
        raise Problem(Code.INVALID, "`passing` goes with the symptom `fails`, beside the `command` that fails.")
    if command:
        call.need("shell", "A diagnosis of a command")
    if seconds is None:
        seconds = (ON_A_COMMAND if command else ON_THE_APP)[symptom]
    if command and not call.by_agent:  # a person means their own copy, as it is now
        await sync(call.session)
    if symptom == "fails":
        await uncommitted.tell(call.session)
    if asks := CURL.match(command or ""):
        await until_open(call, int(asks[1]), PORT_SECONDS)
    request = calls.diagnosis_run(
        symptom=symptom,
        command=command,
        passing=passing,
        actions=guard_actions()[0],
        env=call.session.command_env,
        seconds=seconds,
        wait=2 * (seconds + SPARE_SECONDS),
    )
    found = await call.ask(request)
    return Reply(text=diagnosis.whole(found), data=found)
