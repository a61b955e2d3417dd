"""Reading the plan, and mending it."""

import asyncio
import hashlib
import json
import time
from dataclasses import replace
from typing import Annotated

from reflexbox.errors import Code, Problem
from reflexbox.models.sessions import Env, Text
from reflexbox.models.tools import Reply
from reflexbox.orchestrator.launching import mending
from reflexbox.orchestrator.launching.mending import KIND
from reflexbox.orchestrator.policy import terms
from reflexbox.orchestrator.sessions import approvals, calls
from reflexbox.orchestrator.sessions.session import Session
from reflexbox.orchestrator.text import rendering
from reflexbox.orchestrator.tools.process import outcome
from reflexbox.orchestrator.tools.toolbox import Call, doc, tool
from reflexbox.plan import own, showing
from reflexbox.plan.model import Plan

QUESTION = "Change the plan, and start the app again? A setup command runs with the project's files and the internet."
Command = Annotated[Text, doc("Run by bash, at the project's root.", max_length=4000)]


async def current(session: Session) -> Plan:
    """With the Python that the wheels chose, which the files alone do not tell."""
    # Any other sandbox gets its services at the next start.
    launch = session.to_plan(equipped=session.row.runtime == "local")
    plan = await session.wake_and_ask(calls.plan_read(launch=launch))
    present = {each.language: each.version for each in (session.toolchain, *session.toolchain.others)}
    tools = [
        replace(each, version=version, source="the wheels of the pinned packages", choices=[])
        if (version := present.get(each.language)) in each.choices[1:]
        else each
        for each in plan.tools
    ]
    return replace(plan, tools=tools)


@tool("view")
async def get_plan(call: Call) -> Reply:
    """How the project is set up, started and tested, with the file and line that says so, and what was left out."""
    plan = await current(call.session)
    return Reply(text="\n".join(rendering.fitting(showing.whole(plan))), data=plan)


@tool("control", "shell")
async def change_plan(
    call: Call,
    reason: Annotated[Text, doc("What failed, for the person who decides.", min_length=1, max_length=500)],
    toolchain: Annotated[list[Text] | None, doc('As in ["python@3.11", "node"].', max_length=5)] = None,
    packages: Annotated[list[Text] | None, doc("Debian packages to add.", max_length=50)] = None,
    setup: Annotated[
        Command | None, doc("Installs the dependencies, with the network, in place of the plan's way.")
    ] = None,
    prepare: Annotated[list[Command] | None, doc("All the steps before each start.", max_length=20)] = None,
    command: Annotated[Command | None, doc("Starts the app.")] = None,
    test: Annotated[Command | None, doc("Runs the tests.")] = None,
    env: Annotated[Env | None, doc("Variables to add. No secrets.")] = None,
    wait: Annotated[int, doc("Milliseconds to wait for the answer.", ge=0, le=600_000)] = 60_000,
) -> Reply:
    """Mend a plan that does not bring the project up. It waits for a person's yes, and then starts the app again."""
    session = call.session
    given = {"toolchain": toolchain, "packages": packages, "setup": setup, "prepare": prepare, "command": command}
    change = {name: value for name, value in (given | {"test": test, "env": env}).items() if value is not None}
    if not change:
        raise Problem(Code.INVALID, "Give at least one thing to change. get_plan shows the plan.")
    own.check(toolchain or [], packages or [], env or {})
    if not session.row.owner.admin:
        terms.check(call.parts.policy, packages=packages or [])
    subject = hashlib.sha256(json.dumps(change, sort_keys=True).encode()).hexdigest()
    if not approvals.answer(call.parts.db, session, KIND, subject):
        approvals.withdraw(call.parts.db, session, KIND)
    detail = json.dumps({"reason": reason} | change, indent=2, ensure_ascii=False)
    if approvals.ask(call.parts.db, session, KIND, subject, QUESTION, detail) == "approved":
        await mending.apply(call.parts.launcher, session, change)
    deadline = time.monotonic() + wait / 1000
    while (
        state := approvals.answer(call.parts.db, session, KIND, subject)
    ) == "pending" and time.monotonic() < deadline:
        await asyncio.sleep(0.2)
    if state == "pending":
        return Reply(text="This waits for a person's yes: `reflexbox approve`. The app starts again once they give it.")
    if state != "approved":
        raise Problem(Code.DENIED, "A person said no to this change, or another has taken its place.")
    await call.parts.launcher.settled(session)
    reply = await outcome(call, session.app.first_line - 1, 0)
    kept = (
        f"The plan is changed for this session. A person keeps it with `reflexbox plan --session {session.id} --save`."
    )
    return Reply(text=f"{kept}\n{reply.text}", data=reply.data)
